package sila

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// GCosLASettings is gCosLA, of Qamar and Gaussier, as a learner. Start from [GCosLA].
//
// It learns the cosine under a PSD matrix, s(x, y) = xᵀAy / √(xᵀAx · yᵀAy), and a threshold b. Each row
// is paired with its k nearest rows of its class, which should score at least b + γ, and its k nearest
// of other classes, which should score at most b − γ. A pair that fails projects (A, b) on a half-space
// in which it would pass, and then A on the PSD cone. Prediction uses the mean of the matrices.
type GCosLASettings struct {
	Label string  `json:"label"` // for tables and legends
	K     int     `json:"k"`
	Rule  Rule    `json:"rule"`
	Gamma float64 `json:"gamma"` // the margin
	// Slack shortens each step, for classes that no A separates. With 0 a step is the exact projection.
	Slack  float64       `json:"slack"`
	Epochs int           `json:"epochs"`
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

// Fit runs every epoch and returns a [*PSDModel].
func (s GCosLASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	t, err := prepareDense("gCosLA", s.Name(), train, s.Scale, 0)
	if err != nil {
		return nil, err
	}
	noteSmallClasses(t, s.K)
	ctx, stop := pace.Watch(ctx, s.Name(), len(t.Features), pace.PCA)
	defer stop()
	pairs, err := nearPairs(ctx, t, s.K)
	if err != nil {
		return nil, err
	}
	units := unitRows(t.Labeled)
	state := thresholded{a: exact.ScaledIdentity(1, len(t.Features), simlearn.Symmetric)}
	for _, p := range pairs {
		state.b += exact.Dot(units.RawRowView(p.row), units.RawRowView(p.other)) / float64(len(pairs))
	}
	mean, steps, updates := newMean(state.a), s.Epochs*len(pairs), 0
	pairsBetweenReports := max(1, min(256, 1<<18/len(state.a.Values)))
	simlearn.Report(ctx, simlearn.Progress{Task: t.Method + " pairs", Total: steps})
	for epoch := range s.Epochs {
		for i, at := range randomOf(s.Seed, epoch).Perm(len(pairs)) {
			p, step := pairs[at], epoch*len(pairs)+i
			if state.project(units.RawRowView(p.row), units.RawRowView(p.other), p.sign, s.Gamma, s.Slack) {
				_, err = clip(ctx, state.a, 0)
				mean.change(step, state.a)
				updates++
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if step%pairsBetweenReports == 0 || step == steps-1 {
				simlearn.Report(ctx, simlearn.Progress{Task: t.Method + " pairs", Done: step + 1, Total: steps})
			}
		}
	}
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: s, Updates: updates}, K: s.K, Rule: s.Rule, UnderA: true, Title: meanTitle}
	return asModel(newPSDModel(ctx, meta, t, mean.over(steps)))
}

// nearPairs pairs each row with its k nearest of the same class and of other classes, under the plain cosine.
func nearPairs(ctx context.Context, t *frame.Training, k int) (pairs []pair, err error) {
	ctx, record := track(ctx, t, false)
	defer record()
	var same, others [][]int
	err = withIndex(ctx, t.Labeled, t.Y, func(index simlearn.Index) error {
		return cmp.Or(
			findInAdvance(ctx, index, t, "finding targets", &same, k, simlearn.SameClass, nil),
			findInAdvance(ctx, index, t, "finding impostors", &others, k, simlearn.OtherClasses, nil),
		)
	})
	for row := 0; row < len(t.Y) && err == nil; row++ {
		for _, other := range same[row] {
			pairs = append(pairs, pair{row, other, +1})
		}
		for _, other := range others[row] {
			pairs = append(pairs, pair{row, other, -1})
		}
	}
	return pairs, err
}

// thresholded is gCosLA's state.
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
