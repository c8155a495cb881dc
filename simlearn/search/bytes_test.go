package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func kernelsWithBytes() []*kernels {
	return slices.DeleteFunc(usableKernels(), func(k *kernels) bool { return k.bytes.wide.scan == nil })
}

// A search could not show bounds that are too loose, and seldom shows one that is slightly too tight.
func TestBytesBoundEachScoreFromBothSides(t *testing.T) {
	for seed := range Cases(200) {
		random := rand.New(rand.NewPCG(seed, 6))
		features, lanes := OneOf(random, 1, 3, 4, 9, 100, 787), OneOf(random, 1, 2, wideLanes)
		rows := Gaussian(random, blockRows+lanes, features)
		if seed%3 == 0 { // every byte is at an end of its range, where a 16-bit sum could saturate
			rows.Apply(func(i, _ int, value float64) float64 { return float64(i%2*2-1) + 1e-3*value }, rows)
		}
		corpus := simlearn.Corpus{Rows: rowsBetween(rows, 0, blockRows), Measure: OneOf(random, simlearn.Cosine, simlearn.Euclidean)}
		for _, k := range kernelsWithBytes() {
			x := Must(tuned{kernels: k, alwaysBytes: true}.Index(t.Context(), corpus)).(*index)
			team, z, y := x.newTeam(), x.newPoint(), x.newPoint()
			team.reset(lanes, simlearn.AllRows, 0)
			for i := range lanes {
				team.lanes[i].query.Set(rows.RawRowView(blockRows+i), exact.Matrix{})
				team.aim(i, 1, math.Inf(-1))
			}
			team.kernel.scan(&team.filter, x.points, x.pointFeatures(), 1)
			for i := range lanes {
				query := &team.lanes[i].query
				zz := x.place(z, query.X, query.Square)
				for row := range blockRows {
					yy := x.place(y, x.RawRowView(row), x.Squares[row])
					excess := float64(team.values[i][row]) - (2*floats.Dot(z, y) - yy)
					if excess < -x.slack*zz || excess > 0.1*(zz+yy)+1e-20 || team.leastScore(i, 0, row) > x.Score(query, row) {
						t.Fatalf("seed %d, %s, lane %d, row %d: the value exceeds the truth by %g, and the score %g has the lower bound %g",
							seed, k.name, i, row, excess, x.Score(query, row), team.leastScore(i, 0, row))
					}
				}
			}
		}
	}
}

// nearSubspace returns wide rows that vary mostly along a few directions, as images do.
func nearSubspace(random *rand.Rand, rows, features, directions int, noise float64) *mat.Dense {
	var x mat.Dense
	x.Mul(Gaussian(random, rows, directions), Gaussian(random, directions, features))
	x.Apply(func(_, _ int, value float64) float64 { return 3 + value + noise*random.NormFloat64() }, &x)
	return &x
}

func TestBytesAreChosenFromTheData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	for name, c := range map[string]struct {
		rows *mat.Dense
		want bool
	}{
		"wide": {Gaussian(random, 1500, 200), true}, "like images": {nearSubspace(random, 1500, 200, 12, 1), true},
		"narrow": {Gaussian(random, 1500, 40), false}, "a plane": {nearSubspace(random, 1500, 200, 2, 0), false},
	} {
		x := Must(CPU().Index(t.Context(), simlearn.Corpus{Rows: c.rows, Measure: simlearn.Euclidean})).(*index)
		if want := c.want && len(kernelsWithBytes()) > 0; x.inBytes != want {
			t.Errorf("%s: inBytes is %v", name, x.inBytes)
		}
	}
}

func TestWideRowsGiveTheReferencesNeighborsAndUpdates(t *testing.T) {
	for seed := range Cases(10) {
		random := rand.New(rand.NewPCG(seed, 8))
		const count = 300
		features := OneOf(random, 97, 130)
		corpus := simlearn.Corpus{Rows: nearSubspace(random, count, features, 6, 2), Measure: OneOf(random, simlearn.Cosine, simlearn.Cosine, simlearn.Jaccard)}
		for row := range count {
			if row%3 == 2 { // the cosines of a row and its multiple differ by rounding, so only the reference's can decide
				floats.ScaleTo(corpus.Rows.RawRowView(row), OneOf(random, 1.0, 3, 7), corpus.Rows.RawRowView(row-1))
			}
			corpus.Classes = append(corpus.Classes, floats.MaxIdx(corpus.Rows.RawRowView(row)[:3]))
		}
		fast, reference := Must(CPU().Index(t.Context(), corpus)), Must(Reference().Index(t.Context(), corpus))
		query := simlearn.Query{K: OneOf(random, 1, 3), Scope: simlearn.SameClass, A: Gaussian(random, features, features)}
		found := Must(reference.Search(t.Context(), query))
		if !reflect.DeepEqual(Must(fast.Search(t.Context(), query)), found) {
			t.Fatalf("seed %d: the neighbours differ", seed)
		}
		stretch := simlearn.Stretch{
			A: OneOf(random, query.A, mat.Matrix(mat.NewDense(features, features, nil))), Rate: 1,
			Form: OneOf(random, simlearn.Symmetric, simlearn.Full), Rows: random.Perm(count),
		}
		for _, list := range found {
			stretch.Targets = append(stretch.Targets, rowsOf(list))
		}
		want := Must(reference.Train(t.Context(), stretch))
		if !reflect.DeepEqual(Must(fast.Train(t.Context(), stretch)), want) || len(want.Updates) < 20 {
			t.Fatalf("seed %d: the log differs from the reference's, which has %d updates", seed, len(want.Updates))
		}
	}
}
