package metric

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
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// SDMLSettings is sparse determinant metric learning, of Qi, Tang, Zha, Chua and Zhang. With K the mean
// of (x − y)(x − y)ᵀ over the same pairs, less that over the different ones, it minimises
//
//	tr (I + ηK)A − log det A − features + sparsity·Σ_{i≠j} |A_ij|,
//
// which is a graphical lasso. Where I + ηK is not positive definite there may be no minimum,
// so η is given as a share of the value at which that begins.
type SDMLSettings struct {
	Label    string  `json:"label"`   // for tables and legends; "sdml" if empty
	Balance  float64 `json:"balance"` // that share, below 1; smaller keeps A nearer to I
	Sparsity float64 `json:"sparsity"`
	// Pairs is how many of each kind to draw from the labels. 0 stands for 20·classes², up to 100,000.
	Pairs     int           `json:"pairs"`
	Seed      uint64        `json:"seed"` // for the draw
	K         int           `json:"k"`    // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once no entry of A⁻¹ moves by more than this in a round.
	Tolerance float64 `json:"tolerance"`
}

// SDML returns SDML on z-scores with a balance of 0.9 and metric-learn's sparsity of 0.01, followed by 3NN.
func SDML() SDMLSettings {
	return SDMLSettings{Balance: 0.9, Sparsity: 0.01, Seed: 1, K: 3, Scale: dataset.ScaleStandard, MaxRounds: 100, Tolerance: 1e-5}
}

// Name returns the label.
func (s SDMLSettings) Name() string { return cmp.Or(s.Label, "sdml") }

// Grid returns the default tuning grid, most regularised first.
func (s SDMLSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("balance", 0.5, 0.9, 0.99), solving.Axis("sparsity", 0.01, 0.001)}
}

// Check reports the first invalid setting.
func (s SDMLSettings) Check() error {
	return cmp.Or(
		check.Between("balance", s.Balance, 0, 0.9999), solving.CheckWeight("sparsity", s.Sparsity), checkPairs(s.Pairs),
		solving.CheckK(s.K), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s SDMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is a sweep over the columns.
func (s SDMLSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// sdml is the block coordinate descent of Friedman, Hastie and Tibshirani.
// It keeps A⁻¹, and replaces a column at a time by way of a lasso.
type sdml struct {
	State struct {
		Inverse *mat.Dense
		Lassos  *mat.Dense // row j has the coefficients of column j's
	}

	settings SDMLSettings
	train    *solving.Training
	target   *mat.Dense // I + ηK
}

// Begin makes the settings a [fit.Method].
func (s SDMLSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	t, err := prepareLinked(ctx, s, train, s.Scale)
	if err != nil {
		return nil, err
	}
	const bytesForAPair = 40
	same, different, err := pairsOf(t, s.Pairs, randomOf(s.Seed), bytesForAPair)
	if err != nil {
		return nil, err
	}
	if err := checkBothKinds(t, same, different); err != nil {
		return nil, err
	}
	k, err := solving.Shared(t, [3]any{"sdml", s.Pairs, s.Seed}, func() (*mat.Dense, error) { return scaledContrast(ctx, t, same, different) })
	if err != nil {
		return nil, err
	}
	a := &sdml{settings: s, train: t, target: linalg.Identity(len(t.Features))}
	floats.AddScaled(a.target.RawMatrix().Data, s.Balance, k.RawMatrix().Data)
	a.State.Inverse, a.State.Lassos = mat.DenseCopyOf(a.target), mat.NewDense(len(t.Features), len(t.Features), nil)
	return a, nil
}

// scaledContrast returns K over the size of its lowest eigenvalue, or of its highest if none is negative.
func scaledContrast(ctx context.Context, t *solving.Training, same, different [][2]int) (*mat.Dense, error) {
	k, sameErr := meanScatter(ctx, t.Centred, same)
	apart, apartErr := meanScatter(ctx, t.Centred, different)
	if err := cmp.Or(sameErr, apartErr); err != nil {
		return nil, err
	}
	k.Sub(k, apart)
	values, _, err := linalg.TopEigen(ctx, k, 1) // the largest in size, which is nearly always the lowest
	if err == nil && values[0] > 0 {
		values, _, err = linalg.Eigen(ctx, k)
	}
	if err != nil {
		return nil, err
	}
	size := -floats.Min(values)
	if size <= 1e-12*values[0] {
		size = values[0]
	}
	if size > 0 {
		k.Scale(1/size, k)
	}
	return k, nil
}

func (a *sdml) Step(ctx context.Context, _ int) (simlearn.Stop, error) {
	w, moved := a.State.Inverse, 0.0
	size, _ := w.Dims()
	column := make([]float64, size)
	for j := range size {
		if err := a.lasso(ctx, j, column); err != nil {
			return "", err
		}
		column[j] = w.At(j, j)
		moved = max(moved, floats.Distance(column, w.RawRowView(j), math.Inf(1)))
		w.SetRow(j, column)
		w.SetCol(j, column)
		simlearn.Report(ctx, simlearn.Progress{Done: j + 1, Total: size})
	}
	if moved <= a.settings.Tolerance {
		return simlearn.Converged, nil
	}
	return "", nil
}

// lasso minimises ½βᵀWβ − βᵀ·target_j + sparsity·|β|₁, with β_j at 0, a coordinate at a time. It leaves Wβ in column.
func (a *sdml) lasso(ctx context.Context, j int, column []float64) error {
	const mostPasses = 1000
	w, beta, target := a.State.Inverse, a.State.Lassos.RawRowView(j), a.target.RawRowView(j)
	clear(column)
	for i, value := range beta {
		if value != 0 {
			floats.AddScaled(column, value, w.RawRowView(i))
		}
	}
	for pass, moved := 0, math.Inf(1); pass < mostPasses && moved > a.settings.Tolerance/10; pass++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		moved = 0
		for i, before := range beta {
			line := w.RawRowView(i)
			pull := target[i] - column[i] + float64(line[i]*before)
			after := math.Copysign(max(0, math.Abs(pull)-a.settings.Sparsity), pull) / line[i]
			if i != j && after != before {
				floats.AddScaled(column, after-before, line)
				beta[i], moved = after, max(moved, math.Abs(after-before)*line[i])
			}
		}
	}
	return nil
}

func (a *sdml) Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error) {
	t := a.train.StoppedAt(ctx, stop)
	l, ok, err := linalg.Cholesky(ctx, a.sparseMatrix())
	if err == nil && !ok { // early lassos need not agree, but the inverse is always positive definite
		l, err = whitener(ctx, t, mat.DenseCopyOf(a.State.Inverse), 0)
	}
	if err != nil {
		return nil, err
	}
	matrix, err := linalg.Gram(ctx, l)
	if err != nil {
		return nil, err
	}
	entries := matrix.RawMatrix().Data
	objective := floats.Dot(entries, a.target.RawMatrix().Data) + a.settings.Sparsity*(floats.Norm(entries, 1)-mat.Trace(matrix))
	for j := range t.Features {
		objective -= 1 + 2*math.Log(l.At(j, j))
	}
	return metricModel(ctx, t, a.settings, a.settings.K, objective, linalg.Dense{Dense: l})
}

// sparseMatrix returns A as the lassos give it, with its exact zeros.
func (a *sdml) sparseMatrix() *mat.Dense {
	w, matrix := a.State.Inverse, mat.DenseCopyOf(a.State.Lassos)
	for j := range w.RawMatrix().Rows {
		line := matrix.RawRowView(j)
		pivot := 1 / (w.At(j, j) - floats.Dot(line, w.RawRowView(j)))
		floats.Scale(-pivot/2, line)
		line[j] = pivot / 2
	}
	var symmetric mat.Dense
	symmetric.Add(matrix, matrix.T())
	return &symmetric
}
