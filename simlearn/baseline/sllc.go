package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/svm"
)

// SLLCSettings is similarity learning for linear classification. For each class against
// the rest, on centred rows, it learns the similarity xᵀAu that minimises
//
//	mean_i max(0, 1 − y_i mean_k(y_k x_iᵀAx_k) / γ) + β‖A‖²,
//
// and then, with every training row as a landmark u_j, the α that minimises
//
//	Σ_i max(0, 1 − y_i Σ_j α_j x_iᵀAu_j) + λ‖α‖₁.
type SLLCSettings struct {
	Label  string        `json:"label"`  // for tables and legends; "sllc" if empty
	Gamma  float64       `json:"gamma"`  // the margin
	Beta   float64       `json:"beta"`   // the price of A's size
	Lambda float64       `json:"lambda"` // the price of α's size
	Scale  dataset.Scale `json:"scale"`
}

// SLLC returns SLLC on rows scaled into the unit ball.
func SLLC() SLLCSettings {
	return SLLCSettings{Gamma: 0.1, Beta: 0.01, Lambda: 1e-3, Scale: dataset.ScaleBall}
}

// Name returns the label.
func (s SLLCSettings) Name() string { return cmp.Or(s.Label, "sllc") }

// Grid returns the JSL paper's tuning grid.
func (s SLLCSettings) Grid() []simlearn.Axis {
	small := []float64{1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7}
	return []simlearn.Axis{solving.Axis("gamma", small...), solving.Axis("beta", small...), solving.Axis("lambda", 1e-3, 1e-2, 0.1, 1, 10, 100)}
}

// Check reports the first invalid setting.
func (s SLLCSettings) Check() error {
	return cmp.Or(check.Positive("gamma", s.Gamma), check.Positive("beta", s.Beta), solving.CheckWeight("lambda", s.Lambda), frame.CheckScale(s.Scale))
}

// Fit returns an [*SLLCModel].
func (s SLLCSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, s, train, s.Scale, s.fit)
}

func (s SLLCSettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if err := t.CheckSquare(1, ""); err != nil {
		return nil, err
	}
	weighed, err := t.Repeated()
	if err != nil {
		return nil, err
	}
	if t.Weights != nil {
		t.Training, t.Centred = *weighed, solving.Subtract(weighed.Labeled, t.Mean)
	}
	count, d := t.Problems(), len(t.Features)
	m := &SLLCModel{left: mat.NewDense(count, d, nil), right: mat.NewDense(count, d, nil), center: t.Mean}
	solution, objectives, alphas := mat.NewDense(count, d+1, nil), make([]float64, count), make([]float64, count)
	rows, _ := solving.Shared(t, "sllc rows", func() (*svm.Rows, error) { return svm.New(t.Centred, nil), nil })
	err = eachProblem(ctx, t, func(p int, y []float64, report func(float64)) (bool, error) {
		vote, _ := solving.Shared(t, [2]any{"sllc vote", p}, func() (signedMean, error) { return signedMeanOf(t, y), nil })
		if vote.square == 0 {
			objectives[p] = 1
			return true, nil
		}
		// The loss sees A only through Am, so the smallest A is (γ/|m|²)·w·mᵀ, and w solves an SVM.
		// Beyond hardest, a larger C no longer moves w, and would only cost precision.
		hardest := 1e8 / floats.Dot(t.Spread, t.Spread)
		c := min(hardest, vote.square/(2*float64(len(y))*s.Beta*s.Gamma*s.Gamma))
		fit, err := solving.Shared(t, [3]any{"sllc direction", p, c}, func() (fit direction, err error) {
			fit.w, fit.converged, err = rows.Solve(ctx, y, c, report)
			if err == nil {
				fit.margins = margins(t.Centred, y, fit.w)
				slices.Sort(fit.margins)
			}
			return fit, err
		})
		if err != nil {
			return false, err
		}
		size := s.Gamma / vote.square
		floats.ScaleTo(m.left.RawRowView(p), size, fit.w)
		m.right.SetRow(p, vote.mean)
		objectives[p] = hinge.Loss(fit.margins)/float64(len(y)) + s.Beta*size*s.Gamma*floats.Dot(fit.w, fit.w)
		// Every landmark's similarity is a multiple of w·x, so α is spent on the largest.
		gain := bestGain(fit.margins, s.Lambda/(size*vote.reach))
		floats.ScaleTo(solution.RawRowView(p)[:d], gain, fit.w)
		alphas[p] = gain / (size * vote.reach)
		return fit.converged, nil
	})
	if err != nil {
		return nil, err
	}
	if idle := len(slices.DeleteFunc(alphas, func(alpha float64) bool { return alpha != 0 })); idle > 0 {
		t.Notes = append(t.Notes, doubt.ZeroAlpha.Note(idle, count))
	}
	linear, err := linearModel(ctx, t, s, solving.Sum(objectives), solution)
	if err != nil {
		return nil, err
	}
	m.linear = *linear
	return m, t.CheckFinite(0, m.left.RawMatrix().Data)
}

// direction is the solution of one SVM, with its margins in rising order.
type direction struct {
	w, margins []float64
	converged  bool
}

// signedMean is m = mean y_k x_k, with |m|², or 0 if that is rounding, and the largest |m·u| of a landmark.
type signedMean struct {
	mean          []float64
	square, reach float64
}

func signedMeanOf(t *solving.Training, y []float64) signedMean {
	m := signedMean{mean: make([]float64, len(t.Features))}
	for i, sign := range y {
		floats.AddScaled(m.mean, sign/float64(len(y)), t.Centred.RawRowView(i))
	}
	if m.square = floats.Dot(m.mean, m.mean); m.square <= 1e-26*floats.Dot(t.Spread, t.Spread) {
		return signedMean{}
	}
	landmark := make([]float64, len(t.Features))
	for j := range t.All.RawMatrix().Rows {
		m.reach = max(m.reach, math.Abs(floats.Dot(m.mean, floats.SubTo(landmark, t.All.RawRowView(j), t.Mean))))
	}
	return m
}

// bestGain returns the smallest g ≥ 0 that minimises Σ max(0, 1 − g·margin) + price·g, for margins in rising order.
// As g grows, the rows stop losing from the largest margin down.
func bestGain(margins []float64, price float64) (gain float64) {
	slope := price - solving.Sum(margins)
	for _, margin := range slices.Backward(margins) {
		if slope >= -1e-12*margin || margin <= 0 {
			break
		}
		gain, slope = 1/margin, slope+margin
	}
	return gain
}
