package metric

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// linkedOracle is testdata/linked.json: some rows, and what other programs learned from them. Each case names its source.
type linkedOracle struct {
	X               [][]float64
	Y               []int
	Same, Different [][2]int
	Triplets        [][3]int
	Cases           map[string]struct {
		Source    string
		A         [][]float64
		Objective *float64
	}
}

func readLinked() (o linkedOracle, labels, pairs, triplets *dataset.Data) {
	Must(0, json.Unmarshal(Must(os.ReadFile("testdata/linked.json")), &o))
	pairs, triplets = Must(dataset.New[int](Dense(o.X), nil)), Must(dataset.New[int](Dense(o.X), nil))
	for i, p := range slices.Concat(o.Same, o.Different) {
		pairs.Pairs = append(pairs.Pairs, dataset.Pair{A: p[0], B: p[1], Same: i < len(o.Same)})
	}
	for _, t := range o.Triplets {
		triplets.Triplets = append(triplets.Triplets, dataset.Triplet{Anchor: t[0], Positive: t[1], Negative: t[2]})
	}
	return o, Must(dataset.New(Dense(o.X), o.Y)), pairs, triplets
}

func TestEachMethodFindsTheMatrixOfAnotherProgram(t *testing.T) {
	o, labels, pairs, triplets := readLinked()
	const raw, tight = dataset.ScaleNone, 1e-12
	mmc := func(form simlearn.Form) MMCSettings {
		return MMCSettings{Form: form, Ridge: 0.1, K: 3, Scale: raw, MaxRounds: 1000, Tolerance: tight}
	}
	lsml := LSMLSettings{Gamma: 100, K: 3, Scale: raw, MaxRounds: 1000, Tolerance: tight}
	sdml := SDMLSettings{Balance: 0.9, Sparsity: 0.1, K: 3, Scale: raw, MaxRounds: 1000, Tolerance: tight}
	rca := func(rank int) RCASettings {
		return RCASettings{Metric: simlearn.Euclidean, K: 3, Scale: raw, Rank: rank}
	}
	lmnn := LMNN()
	lmnn.Scale, lmnn.Tolerance, lmnn.Mu = raw, tight, 0.5
	cases := map[string]struct {
		learner simlearn.Learner
		data    *dataset.Data
		within  float64
	}{
		"mmc":                  {mmc(simlearn.Full), pairs, 1e-3},
		"mmc diagonal":         {mmc(simlearn.Diagonal), pairs, 1e-3},
		"lsml":                 {lsml, pairs, 1e-3},
		"lsml triplets":        {lsml, triplets, 1e-3},
		"seraph":               {SERAPHSettings{Lambda: 1, Eta: 1, K: 3, Scale: raw, MaxRounds: 1000, Tolerance: tight}, pairs, 1e-3},
		"lmnn triplets":        {lmnn, triplets, 1e-3},
		"sdml":                 {sdml, pairs, 1e-3},
		"sdml by metric-learn": {sdml, pairs, 1e-3},
		"rca":                  {rca(0), labels, 1e-8},
		"rca rank":             {rca(2), labels, 1e-8},
		"rca pairs":            {rca(0), pairs, 1e-8},
		"lfda":                 {LFDASettings{ScaleK: 7, K: 3, Scale: raw}, labels, 1e-8},
		"lfda rank":            {LFDASettings{ScaleK: 7, K: 3, Scale: raw, Rank: 2}, labels, 1e-8},
	}
	if len(cases) != len(o.Cases) {
		t.Fatalf("the oracle has %d cases", len(o.Cases))
	}
	for name, c := range cases {
		m, want := Must(c.learner.Fit(t.Context(), c.data)).(*Model), o.Cases[name]
		if off := gap(m.A(), Dense(want.A)); !(off <= c.within) {
			t.Errorf("%s: A is %.2g from that of %s", name, off, want.Source)
		}
		if want.Objective != nil && !(math.Abs(m.Objective()-*want.Objective) <= 1e-6*max(1, math.Abs(*want.Objective))) {
			t.Errorf("%s: the objective is %v, and %s has %v", name, m.Objective(), want.Source, *want.Objective)
		}
	}
}

// Over its basis, SCML is a linear program in the weights, the hinges and their slacks.
func TestSCMLNearsTheSimplexMethodsMinimum(t *testing.T) {
	o, _, _, data := readLinked()
	s := SCML()
	s.Scale, s.Bases, s.Beta = dataset.ScaleNone, 12, 0.01
	basis := Must(s.Begin(t.Context(), data)).(*scml).basis
	bases, count := basis.RawMatrix().Rows, len(o.Triplets)
	along := func(b, i, j int) float64 {
		var difference mat.VecDense
		difference.SubVec(data.X.RowView(i), data.X.RowView(j))
		return math.Pow(mat.Dot(basis.RowView(b), &difference), 2)
	}
	constraints := mat.NewDense(count, bases+2*count, nil)
	var hinges []int // the corner to start from: gonum's own search for one cycles here
	for i, triplet := range o.Triplets {
		hinges = append(hinges, bases+i)
		for b := range bases {
			constraints.Set(i, b, along(b, triplet[0], triplet[2])-along(b, triplet[0], triplet[1]))
		}
		constraints.Set(i, bases+i, 1)
		constraints.Set(i, bases+count+i, -1)
	}
	costs := slices.Concat(slices.Repeat([]float64{s.Beta}, bases), slices.Repeat([]float64{1 / float64(count)}, count), make([]float64, count))
	want, _, err := lp.Simplex(costs, constraints, slices.Repeat([]float64{1}, count), 1e-10, hinges)
	Must(0, err)
	if got := Must(s.Fit(t.Context(), data)).(*Model).Objective(); !(want-1e-9 <= got && got <= 1.02*want) {
		t.Errorf("the objective is %v, and the minimum %v", got, want)
	}
}

// The entropy is not convex, so no solver checks it.
func TestSERAPHsLossAndSlopesFollowItsFormula(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 3))
		s := SERAPHSettings{Mu: 2 * random.Float64(), Eta: 3 * random.Float64()}
		plainly := func(d []float64) float64 {
			p := func(at int) float64 { return 1 / (1 + math.Exp(d[at]-s.Eta)) }
			entropy := func(p float64) float64 { return -p*math.Log(p) - (1-p)*math.Log(1-p) }
			return -math.Log(p(0)) - math.Log(1-p(1)) - math.Log(1-p(2)) + s.Mu*3/2*(entropy(p(3))+entropy(p(4)))
		}
		distances, slopes := make([]float64, 5), make([]float64, 5)
		for at := range distances {
			distances[at] = 6 * random.Float64()
		}
		value := s.loss(1, 3, distances, slopes)
		for at, slope := range slopes {
			moved := slices.Clone(distances)
			moved[at] += 1e-7
			if want := (plainly(moved) - value) / 1e-7; !(math.Abs(slope-want) < 1e-5) {
				t.Errorf("seed %d: the slope in pair %d is %v, want %v", seed, at, slope, want)
			}
		}
	}
}

func TestPairsOfOneKindAreRefusedWhereTheyCannotDo(t *testing.T) {
	o, _, pairs, _ := readLinked()
	same, different := *pairs, *pairs
	same.Pairs, different.Pairs = pairs.Pairs[:len(o.Same)], pairs.Pairs[len(o.Same):]
	WantErrors(t, map[string]error{
		"mmc needs both same and different": ErrorOf(MMC().Fit(t.Context(), &same)),
		"scml learns from triplets":         ErrorOf(SCML().Fit(t.Context(), &same)),
		"rca learns from same pairs":        ErrorOf(RCA().Fit(t.Context(), &different)),
		"lsml, mmc, oasis":                  ErrorOf(LFDA().Fit(t.Context(), pairs)),
	})
	Must(RCA().Fit(t.Context(), &same))
	Must(ITML().Fit(t.Context(), &same))
	Must(ITML().Fit(t.Context(), &different))
}
