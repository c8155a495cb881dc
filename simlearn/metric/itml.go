package metric

import (
	"cmp"
	"context"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// ITMLSettings is information-theoretic metric learning. Pairs of one class should lie within the
// 5th percentile of the squared distances between labeled rows, and pairs of two beyond the 95th.
// With r a pair's squared distance over its bound, it minimises
//
//	tr A − log det A − features + γ Σ_{pairs on the wrong side} (r − log r − 1).
//
// If the data has pairs or triplets, it takes those, and its bounds come from the distances between all rows.
type ITMLSettings struct {
	Label string  `json:"label"` // for tables and legends; "itml" if empty
	Gamma float64 `json:"gamma"` // the price of slack; smaller keeps A nearer to I
	// Pairs is how many of each kind to draw from the labels. 0 stands for 20·classes², up to 100,000.
	Pairs     int           `json:"pairs"`
	Seed      uint64        `json:"seed"` // for the draw
	K         int           `json:"k"`    // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this share of the objective.
	Tolerance float64 `json:"tolerance"`
}

// ITML returns ITML on z-scores with γ = 1, followed by 3NN.
func ITML() ITMLSettings {
	return ITMLSettings{Gamma: 1, Seed: 1, K: 3, Scale: dataset.ScaleStandard, MaxRounds: 1000, Tolerance: 1e-6}
}

// Name returns the label.
func (s ITMLSettings) Name() string { return cmp.Or(s.Label, "itml") }

// Grid returns the JSL paper's tuning grid, most regularised first.
func (s ITMLSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("gamma", 1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4)}
}

// Check reports the first invalid setting.
func (s ITMLSettings) Check() error {
	return cmp.Or(check.Positive("gamma", s.Gamma), checkPairs(s.Pairs), solving.CheckK(s.K), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance))
}

// Fit returns a [*Model].
func (s ITMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS, and the first also has the projections.
func (s ITMLSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// itml starts with Bregman projections, which are quick while the bounds can be met but need about γ
// sweeps where they cannot. It finishes by L-BFGS, in coordinates where their result is the identity.
type itml struct {
	State struct {
		Start   *mat.Dense
		Descent lbfgs.State
	}

	settings    ITMLSettings
	train       *solving.Training
	rows        span.Span
	constraints []constraint
	loss        *logDet // for the latest Start
}

// Begin makes the settings a [fit.Method].
func (s ITMLSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	_, t, err := solving.Prepare(ctx, solving.LinkedSettings{Settings: s}, train, s.Scale)
	if err != nil {
		return nil, err
	}
	rows, err := labeledSpan(ctx, t, "")
	if err != nil {
		return nil, err
	}
	count := pairCount(t, s.Pairs)
	constraints, err := solving.Shared(t, [3]any{"constraints", count, s.Seed}, func() ([]constraint, error) {
		return constraints(ctx, t, count, s.Seed)
	})
	return &itml{settings: s, train: t, rows: rows, constraints: constraints}, err
}

func (a *itml) problem(ctx context.Context, start *mat.Dense) lbfgs.Problem {
	objective := func(x, gradient []float64) (float64, error) {
		if a.loss == nil || a.loss.start != start {
			loss, err := newLogDet(ctx, a.rows.Coordinates, start, a.constraints, a.settings.Gamma)
			if err != nil {
				return 0, err
			}
			a.loss = loss
		}
		return a.loss.at(ctx, x, gradient)
	}
	return lbfgs.Problem{Func: objective, Tolerance: a.settings.Tolerance, Floor: 1e-6}
}

func (a *itml) identity() *mat.Dense { return linalg.Identity(a.rows.Coordinates.RawMatrix().Cols) }

func (a *itml) Step(ctx context.Context, step int) (_ simlearn.Stop, err error) {
	s := &a.State
	if step == 1 {
		report := func(share float64) { solving.ReportShare(ctx, share/2) }
		s.Start, err = project(ctx, a.rows.Coordinates, a.constraints, a.settings.Gamma, report)
		if err == nil {
			s.Descent, err = a.problem(ctx, s.Start).Begin(a.identity().RawMatrix().Data)
		}
	}
	if err != nil {
		return "", err
	}
	solving.ReportShare(ctx, (1+s.Descent.Share)/2)
	return solving.Descend(ctx, a.problem(ctx, s.Start), &s.Descent)
}

func (a *itml) Model(ctx context.Context, stop simlearn.Stop) (_ simlearn.Model, err error) {
	l, descent := a.identity(), a.State.Descent
	if start := a.State.Start; start == nil {
		descent, err = a.problem(ctx, l).Begin(l.RawMatrix().Data)
	} else {
		copy(l.RawMatrix().Data, descent.X)
		l, err = linalg.Product(ctx, l, start)
	}
	if err == nil {
		l, err = a.rows.Map(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, a.train.StoppedAt(ctx, stop), a.settings, a.settings.K, descent.Value, linalg.Dense{Dense: l})
}

// logDet is ITML's objective as a function of an upper triangular T, where L = T·start.
type logDet struct {
	*pairSum
	constraints []constraint
	gamma       float64
	start       *mat.Dense
	prior       *mat.Dense // start·startᵀ
}

func newLogDet(ctx context.Context, x, start *mat.Dense, constraints []constraint, gamma float64) (*logDet, error) {
	moved, err := linalg.Product(ctx, x, start.T())
	if err != nil {
		return nil, err
	}
	prior, err := linalg.Gram(ctx, start.T())
	return &logDet{newPairSum(moved, linalg.Dense{Dense: start}, 1024), constraints, gamma, start, prior}, err
}

func (o *logDet) at(ctx context.Context, variables, gradient []float64) (float64, error) {
	d := o.x.RawMatrix().Cols
	t := mat.NewDense(d, d, variables)
	if err := o.moveTo(ctx, variables); err != nil {
		return 0, err
	}
	value, err := o.gather(ctx, func(p *solving.Part) error { return o.addPart(ctx, p) })
	if err != nil {
		return 0, err
	}
	if err := o.gradient(ctx, gradient, variables); err != nil {
		return 0, err
	}
	toPrior, err := linalg.Product(ctx, t, o.prior)
	value += floats.Dot(toPrior.RawMatrix().Data, variables) // tr A
	floats.AddScaled(gradient, 2, toPrior.RawMatrix().Data)
	for j := range d {
		slopes, pivot := gradient[j*d:][:d], t.At(j, j)
		clear(slopes[:j])
		value -= 1 + 2*math.Log(pivot*o.start.At(j, j))
		slopes[j] -= 2 / pivot
	}
	return value, err
}

func (o *logDet) addPart(ctx context.Context, p *solving.Part) error {
	first := func(row int) int {
		return sort.Search(len(o.constraints), func(at int) bool { return o.constraints[at].i >= row })
	}
	for _, c := range o.constraints[first(p.From):first(p.To)] {
		if err := ctx.Err(); err != nil {
			return err
		}
		distance := exact.SquaredDistance(o.z.RawRowView(c.i), o.z.RawRowView(c.j))
		if excess := distance/c.bound - 1; c.sign*excess > 0 {
			p.Value += o.gamma * (excess - math.Log(distance/c.bound))
			o.add(p, c.i, c.j, o.gamma*excess/distance)
		}
	}
	return nil
}
