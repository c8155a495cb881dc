package baseline

import (
	"cmp"
	"context"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// ITMLSettings is information-theoretic metric learning. Pairs of one class should lie within the
// 5th percentile of the squared distances between labeled rows, and pairs of two beyond the 95th.
// With r a pair's squared distance over its bound, it minimises
//
//	tr A − log det A − features + γ Σ_{pairs on the wrong side} (r − log r − 1).
type ITMLSettings struct {
	Label string  `json:"label"` // for tables and legends; "itml" if empty
	Gamma float64 `json:"gamma"` // the price of slack; smaller keeps A nearer to I
	// Pairs is how many to draw of each kind. 0 stands for 20·classes², up to 100,000.
	Pairs     int           `json:"pairs"`
	Seed      uint64        `json:"seed"` // for the draw
	K         int           `json:"k"`    // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds"`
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
	return []simlearn.Axis{axis("gamma", 1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4)}
}

// Check reports the first invalid setting.
func (s ITMLSettings) Check() error {
	return cmp.Or(check.Positive("gamma", s.Gamma), check.Between("pairs", s.Pairs, 0, 1e7), checkK(s.K), checkIterative(s.Scale, s.MaxRounds, s.Tolerance))
}

// Fit returns a [*MetricModel].
func (s ITMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fitWith(ctx, s, train, s.Scale, pace.PCA, s.fit)
}

func (s ITMLSettings) fit(ctx context.Context, t *training) (simlearn.Model, error) {
	rows, err := t.labeledSpan(ctx, "")
	if err != nil {
		return nil, err
	}
	count := cmp.Or(s.Pairs, min(20*len(t.Classes)*len(t.Classes), 100_000))
	constraints, err := shared(t, [3]any{"constraints", count, s.Seed}, func() ([]constraint, error) {
		return t.constraints(ctx, count, s.Seed)
	})
	if err != nil {
		return nil, err
	}
	l, result, err := s.solve(ctx, rows.Coordinates, constraints, t.reporter(ctx, thousandths))
	if err != nil {
		return nil, err
	}
	t.finish(result.Converged)
	l, err = rows.Map(ctx, l)
	if err != nil {
		return nil, err
	}
	return t.metricModel(ctx, s, s.K, result.Value, linalg.Dense{Dense: l})
}

// solve starts with Bregman projections, which are quick while the bounds can be met but need about γ
// sweeps where they cannot. It finishes by L-BFGS, in coordinates where the start is the identity.
func (s ITMLSettings) solve(ctx context.Context, x *mat.Dense, constraints []constraint, report func(int)) (*mat.Dense, lbfgs.Result, error) {
	const half = thousandths / 2
	start, err := project(ctx, x, constraints, s.Gamma, func(share float64) { report(int(share * half)) })
	if err != nil {
		return nil, lbfgs.Result{}, err
	}
	loss, err := newLogDet(ctx, x, start, constraints, s.Gamma)
	if err != nil {
		return nil, lbfgs.Result{}, err
	}
	step := linalg.Identity(x.RawMatrix().Cols)
	result, err := lbfgs.Problem{
		Func:      func(x, gradient []float64) (float64, error) { return loss.at(ctx, x, gradient) },
		Tolerance: s.Tolerance, Floor: 1e-6, Iterations: s.MaxRounds,
		Report: func(done int, share float64) { report(half + shareDone(done, s.MaxRounds, share)/2) },
	}.Minimize(ctx, step.RawMatrix().Data)
	if err != nil {
		return nil, result, err
	}
	l, err := linalg.Product(ctx, step, start)
	return l, result, err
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
	value, err := o.gather(ctx, func(p *part) error { return o.addPart(ctx, p) })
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

func (o *logDet) addPart(ctx context.Context, p *part) error {
	first := func(row int) int {
		return sort.Search(len(o.constraints), func(at int) bool { return o.constraints[at].i >= row })
	}
	for _, c := range o.constraints[first(p.from):first(p.to)] {
		if err := ctx.Err(); err != nil {
			return err
		}
		distance := exact.SquaredDistance(o.z.RawRowView(c.i), o.z.RawRowView(c.j))
		if excess := distance/c.bound - 1; c.sign*excess > 0 {
			p.value += o.gamma * (excess - math.Log(distance/c.bound))
			o.add(p, c.i, c.j, o.gamma*excess/distance)
		}
	}
	return nil
}
