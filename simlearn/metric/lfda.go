package metric

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/search"
)

// LFDASettings is local Fisher discriminant analysis, of Sugiyama. It is Fisher's, but two rows of a class
// count as much as their affinity exp(−|x − y|²/σ_x σ_y), so that a class may keep several clusters.
// σ is a row's distance to a near one of its class. The rows of L are the generalised eigenvectors of the local
// scatters between and within the classes, each times the root of its eigenvalue. Its objective is minus their sum.
type LFDASettings struct {
	Label  string        `json:"label"`   // for tables and legends; "lfda" if empty
	ScaleK int           `json:"scale_k"` // σ is the distance to the neighbour with this rank
	Ridge  float64       `json:"ridge"`   // added to the scatter within, as a share of its mean eigenvalue
	K      int           `json:"k"`       // the neighbours that vote
	Scale  dataset.Scale `json:"scale"`
	Rank   int           `json:"rank"` // the rows of L, or 0 for all
}

// LFDA returns LFDA on z-scores with the paper's 7th neighbour and a ridge of 0.1, followed by 3NN.
func LFDA() LFDASettings {
	return LFDASettings{ScaleK: 7, Ridge: 0.1, K: 3, Scale: dataset.ScaleStandard}
}

// Name returns the label.
func (s LFDASettings) Name() string { return cmp.Or(s.Label, "lfda") }

// Grid returns the default tuning grid, most regularised first.
func (s LFDASettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("ridge", 30, 10, 3, 1, 0.1, 0.001)}
}

// Check reports the first invalid setting.
func (s LFDASettings) Check() error {
	return cmp.Or(
		check.Between("scale_k", s.ScaleK, 1, 1000), solving.CheckWeight("ridge", s.Ridge),
		solving.CheckK(s.K), frame.CheckScale(s.Scale), checkRank(s.Rank),
	)
}

// Fit returns a [*Model].
func (s LFDASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, s, train, s.Scale, s.fit)
}

func (s LFDASettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if err := t.CheckSquare(5, ""); err != nil {
		return nil, err
	}
	report := t.Reporter(ctx, 2)
	report(0)
	t.NoteSmallClasses(1, "it shows no variation within a class")
	local, err := solving.Shared(t, [2]any{"local scatters", s.ScaleK}, func() (scatters, error) { return localScatters(ctx, t, s.ScaleK) })
	if err != nil {
		return nil, err
	}
	report(1)
	w, err := whitener(ctx, t, mat.DenseCopyOf(local.within), ridgeOf(t, mat.Trace(local.within), s.Ridge))
	if err != nil {
		return nil, err
	}
	values, l, err := discriminants(ctx, local.between, w, cmp.Or(possibleRank(t, s.Rank), len(t.Features)))
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		floats.Scale(math.Sqrt(max(0, value)), l.RawRowView(i))
	}
	t.Stop = simlearn.ClosedForm
	turned, err := ranked(ctx, t, l, s.Rank)
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, t, s, s.K, -solving.Sum(values), turned)
}

type scatters struct{ between, within *mat.Dense }

// localScatters returns ½ Σ_ij w_ij (x_i − x_j)(x_i − x_j)ᵀ. With a the affinity, a pair of a class of m among n rows weighs
// a/m within and a(1/n − 1/m) between. Any other pair weighs 1/n between; those are all pairs less the ones of a class.
func localScatters(ctx context.Context, t *solving.Training, k int) (s scatters, err error) {
	scales, err := localScales(ctx, t, k)
	if err != nil {
		return s, err
	}
	// Each scatter is XᵀV, where v_i = Σ_j w_ij (x_i − x_j).
	classes, count := rowsByClass(t), float64(len(t.Y))
	rows := slices.Concat(classes...)
	x := frame.Select(t.Centred, rows)
	toBetween, toWithin := centredWithin(t.Centred, [][]int{rows}), centredWithin(t.Centred, classes)
	first := 0
	for _, members := range classes {
		size := float64(len(members))
		pulls, err := affinePulls(ctx, frame.Select(t.Centred, members), members, scales)
		if err != nil {
			return s, err
		}
		for i := range members {
			floats.AddScaled(toBetween.RawRowView(first+i), -size/count, toWithin.RawRowView(first+i))
			floats.AddScaled(toBetween.RawRowView(first+i), 1/count-1/size, pulls.RawRowView(i))
			floats.ScaleTo(toWithin.RawRowView(first+i), 1/size, pulls.RawRowView(i))
		}
		first += len(members)
	}
	symmetric := func(v *mat.Dense) *mat.Dense {
		scatter := mat.NewDense(len(t.Features), len(t.Features), nil)
		err = cmp.Or(err, linalg.MulAddUpper(ctx, scatter, x.T(), v))
		linalg.Mirror(scatter)
		return scatter
	}
	s = scatters{symmetric(toBetween), symmetric(toWithin)}
	return s, err
}

// localScales returns each row's distance to its k-th nearest of its class, or to the farthest if it has fewer.
func localScales(ctx context.Context, t *solving.Training, k int) ([]float64, error) {
	lists, err := ownNeighbours(ctx, t.Centred, t.Y, k, simlearn.SameClass)
	scales := make([]float64, len(lists))
	for row, list := range lists {
		if len(list) > 0 {
			scales[row] = math.Sqrt(-list[len(list)-1].Score)
		}
	}
	return scales, err
}

// affinePulls returns Σ_j a_ij (x_i − x_j) for the rows of one class, a band of them at a time. A row with no scale has no affinity.
func affinePulls(ctx context.Context, x *mat.Dense, members []int, scales []float64) (*mat.Dense, error) {
	const band = 256
	count, features := x.Dims()
	pulls := mat.NewDense(count, features, nil)
	for top := 0; top < count; top += band {
		rows := x.Slice(top, min(count, top+band), 0, features).(*mat.Dense)
		affinities, err := search.Kernel{Measure: simlearn.Euclidean}.Similarities(ctx, rows, x)
		if err != nil {
			return nil, err
		}
		for i := range rows.RawMatrix().Rows {
			line := affinities.RawRowView(i)
			for j, score := range line {
				line[j] = 0
				if scale := scales[members[top+i]] * scales[members[j]]; scale > 0 && j != top+i {
					line[j] = -exact.Exp(score / scale)
				}
			}
			line[top+i] = -solving.Sum(line)
		}
		if err := linalg.Mul(ctx, pulls.Slice(top, min(count, top+band), 0, features).(*mat.Dense), affinities, x); err != nil {
			return nil, err
		}
	}
	return pulls, nil
}
