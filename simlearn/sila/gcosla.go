package sila

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
)

// GCosLASettings is gCosLA, of Qamar and Gaussier, as a learner. Start from [GCosLA].
//
// It learns the cosine under a PSD matrix, s(x, y) = xᵀAy / √(xᵀAx · yᵀAy), and a threshold b. Each row
// is paired with its k nearest rows of its class, which should score at least b + γ, and its k nearest
// of other classes, which should score at most b − γ. A pair that fails projects (A, b) on a half-space
// in which it would pass, and then A on the PSD cone. Prediction uses the mean of the matrices.
// If the data has pairs or triplets, it takes those in place of the near pairs.
type GCosLASettings struct {
	Label string  `json:"label"` // for tables and legends
	K     int     `json:"k"`
	Rule  Rule    `json:"rule"`
	Gamma float64 `json:"gamma"` // the margin
	// Slack shortens each step, for classes that no A separates. With 0 a step is the exact projection.
	Slack  float64       `json:"slack"`
	Epochs int           `json:"epochs" limit:"epoch"`
	Scale  dataset.Scale `json:"scale"`
	Seed   uint64        `json:"seed"`
}

// GCosLA returns "gcosla".
func GCosLA() GCosLASettings {
	return GCosLASettings{Label: "gcosla", K: 3, Rule: SkNN, Gamma: 0.01, Epochs: 3, Scale: dataset.ScaleStandard, Seed: 1}
}

// Name returns the label.
func (s GCosLASettings) Name() string { return cmp.Or(s.Label, "gcosla") }

// Grid returns the default tuning grid.
func (s GCosLASettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{
		{Setting: "scale", Values: []any{dataset.ScaleStandard, dataset.ScaleNone}},
		{Setting: "gamma", Values: []any{0.01, 0.1}},
		{Setting: "slack", Values: []any{0.0, 100.0, 1e5}},
	}
}

// Check reports the first invalid setting.
func (s GCosLASettings) Check() error {
	return cmp.Or(
		checkRule(s.K, s.Rule), check.Between("gamma", s.Gamma, 0, 1), check.Between("slack", s.Slack, 0, 1e30),
		check.Between("epochs", s.Epochs, 1, 1e6), frame.CheckScale(s.Scale),
	)
}

// pair is two rows and a sign. In gCosLA that is +1 if they are of one class, and −1 if not.
type pair struct {
	row, other int
	sign       float64
}

// Fit returns a [*PSDModel].
func (s GCosLASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an epoch.
func (s GCosLASettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type gcosla struct {
	State     averaged
	Threshold float64 // b

	settings GCosLASettings
	train    *frame.Training
	units    *mat.Dense
	pairs    []pair
}

// Begin makes the settings a [fit.Method].
func (s GCosLASettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	t, err := prepareLinked("gCosLA", s.Name(), train, s.Scale, 0)
	if err != nil {
		return nil, err
	}
	pairs, err := s.pairs(ctx, t)
	a := exact.ScaledIdentity(1, len(t.Features), simlearn.Symmetric)
	g := &gcosla{State: averaged{A: a, Mean: newMean(a)}, settings: s, train: t, units: unitRows(t.Taught()), pairs: pairs}
	for _, p := range pairs {
		g.Threshold += exact.Dot(g.units.RawRowView(p.row), g.units.RawRowView(p.other)) / float64(len(pairs))
	}
	return g, err
}

func (s GCosLASettings) pairs(ctx context.Context, t *frame.Training) (pairs []pair, err error) {
	if t.Linked == nil {
		noteSmallClasses(t, s.K)
		return nearPairs(ctx, t, s.K)
	}
	for _, p := range links.Pairs(t.Linked) {
		pairs = append(pairs, pair{p.A, p.B, map[bool]float64{true: 1, false: -1}[p.Same]})
	}
	return pairs, nil
}

func (g *gcosla) Step(ctx context.Context, epoch int) (_ simlearn.Stop, err error) {
	s, rule := &g.State, thresholded{g.State.A, g.Threshold}
	pairsBetweenReports := max(1, min(256, 1<<18/len(s.A.Values)))
	for i, at := range randomOf(g.settings.Seed, epoch-1).Perm(len(g.pairs)) {
		if i%pairsBetweenReports == 0 {
			simlearn.Report(ctx, simlearn.Progress{Done: i, Total: len(g.pairs)})
		}
		p := g.pairs[at]
		if rule.project(g.units.RawRowView(p.row), g.units.RawRowView(p.other), p.sign, g.settings.Gamma, g.settings.Slack) {
			_, err = clip(ctx, s.A, 0)
			s.changed(s.Seen)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		s.Seen++
	}
	g.Threshold = rule.b
	return "", nil
}

func (g *gcosla) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	s := g.settings
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: s, Updates: g.State.Updates}, K: s.K, Rule: s.Rule, UnderA: true, Title: meanTitle}
	m, err := newPSDModel(ctx, meta, finished(ctx, g.train), g.State.Mean.over(g.State.Seen))
	if err != nil {
		return nil, err
	}
	return withThreshold(ctx, g.train, m)
}

// nearPairs pairs each row with its k nearest of the same class and of other classes, under the plain cosine.
func nearPairs(ctx context.Context, t *frame.Training, k int) (pairs []pair, err error) {
	const bytesEach = 100 // for a pair of each kind
	if err := t.CheckImpostors(k, bytesEach); err != nil {
		return nil, err
	}
	var same, others [][]int
	err = withIndex(ctx, t.Labeled, t.Y, func(index simlearn.Index) error {
		return cmp.Or(
			findInAdvance(ctx, index, t, "finding targets", &same, k, simlearn.SameClass, nil),
			findInAdvance(ctx, index, t, "finding impostors", &others, k, simlearn.OtherClasses, nil),
		)
	})
	if err != nil {
		return nil, err
	}
	count := 0
	for row := range t.Y {
		count += len(same[row]) + len(others[row])
	}
	pairs = make([]pair, 0, count)
	for row := range t.Y {
		for _, other := range same[row] {
			pairs = append(pairs, pair{row, other, +1})
		}
		for _, other := range others[row] {
			pairs = append(pairs, pair{row, other, -1})
		}
	}
	return pairs, nil
}

// thresholded is what gCosLA judges a pair by.
type thresholded struct {
	a exact.Matrix
	b float64
}

// project does nothing if sign·(s(x, y) − b) ≥ γ. Otherwise it moves (A, b) the least distance that gives
// sign·(xᵀAy/N − b) = γ, and reports so. N stands in for √(xᵀAx · yᵀAy) and is held fixed, which makes the
// constraint linear: it is whichever of xᵀAx and yᵀAy errs on the safe side.
// With slack it minimises the squared distance plus the squared shortfall over slack.
func (t *thresholded) project(x, y []float64, sign, gamma, slack float64) bool {
	var xx, xy, yy float64
	for m := range x {
		line := t.a.Values[m*t.a.Size:][:len(x)]
		ax, ay := floats.Dot(line, x), floats.Dot(line, y)
		xx, xy, yy = xx+x[m]*ax, xy+x[m]*ay, yy+y[m]*ay
	}
	const vanished = 1e-100 // a row of zeros, or one that A maps to zero, scores 0 and has no direction to learn from
	if min(xx, yy) < vanished || sign*(xy/math.Sqrt(xx*yy)-t.b) >= gamma {
		return false
	}
	n := min(xx, yy)
	if sign*xy > 0 {
		n = max(xx, yy)
	}
	// The constraint's gradient is sign·(V, −1), with V = (xyᵀ + yxᵀ)/2N.
	overlap := exact.Dot(x, y)
	size := (exact.Dot(x, x)*exact.Dot(y, y) + overlap*overlap) / (2 * n * n)
	tau := sign * (gamma - sign*(xy/n-t.b)) / (size + 1 + slack)
	change := linalg.Pair{X: x, V: floats.ScaleTo(make([]float64, len(y)), tau/(2*n), y)}
	t.a.AddPairs(simlearn.Symmetric, []linalg.Pair{change}, exact.Matrix{})
	t.b -= tau
	return true
}
