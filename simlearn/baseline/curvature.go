package baseline

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

const (
	rowsPerAxis = 8 // in the sample that a block is made from
	mostUses    = 6 // of one guess
	// The curvature across the axes is uneven, so its mean is too little where it matters most.
	caution = 4
)

// curvature is a guess at the logistic Hessian, with a block for each score: the penalty plus C Σ p(1 − p) xxᵀ.
// A block is full along the main directions, and diagonal across them.
type curvature struct {
	*directions
	*guess
	loss *softmaxLoss
	// patience stretches a guess's life where rows are so few that a new one costs several steps.
	patience int
}

// guess is the part of a curvature that steps change.
type guess struct {
	Blocks []block
	Value  float64 // of the objective, when the guess was made
	Uses   int     // since then
}

type block struct {
	Factor *mat.Dense // along the directions
	Rest   float64    // the curvature across them, for a variance of 1
}

func newCurvature(loss *softmaxLoss, m *directions, state *guess) *curvature {
	state.Blocks = make([]block, loss.rates.RawMatrix().Cols)
	patience := 1
	if rows, size := m.rows.Dims(); m.axes == nil && rows < 200+2*size {
		patience = 3
	}
	return &curvature{directions: m, guess: state, loss: loss, patience: patience}
}

// solve multiplies each score's row by the inverse of its block. It first renews a guess that has grown stale.
func (c *curvature) solve(ctx context.Context, v *mat.Dense) error {
	if c.Uses == 0 || c.Uses == mostUses*c.patience || c.loss.Value < c.Value/float64(2*c.patience*c.patience) {
		if err := c.renew(ctx); err != nil {
			return err
		}
	}
	c.Uses++
	centreScores(v)
	defer centreScores(v)
	if c.axes == nil {
		c.solveAlong(v)
		return nil
	}
	return c.solveWide(ctx, v)
}

func (c *curvature) solveAlong(v *mat.Dense) {
	for k, b := range c.Blocks {
		if b.Factor != nil {
			linalg.SolveCholesky(b.Factor, v.RawRowView(k))
		}
	}
}

// solveWide splits v into its parts along the axes and across them, and solves for each.
func (c *curvature) solveWide(ctx context.Context, v *mat.Dense) error {
	units := linalg.Diagonal(c.units)
	if err := units.Apply(ctx, v, v); err != nil {
		return err
	}
	along, err := c.takeOutAxes(ctx, v)
	if err != nil {
		return err
	}
	c.solveAlong(along)
	for k, b := range c.Blocks {
		row := v.RawRowView(k)
		for j, unit := range units {
			row[j] /= unit*unit + b.Rest*c.variances[j]
		}
	}
	strayed, err := linalg.Product(ctx, v, c.axes.T())
	if err != nil {
		return err
	}
	along.Sub(along, strayed)
	if err := linalg.MulAdd(ctx, v, along, c.axes); err != nil {
		return err
	}
	return units.Apply(ctx, v, v)
}

// takeOutAxes removes the rows' parts along the axes, and returns their coordinates.
func (c *curvature) takeOutAxes(ctx context.Context, v *mat.Dense) (*mat.Dense, error) {
	along, err := linalg.Product(ctx, v, c.axes.T())
	if err != nil {
		return nil, err
	}
	var negated mat.Dense
	negated.Scale(-1, along)
	return along, linalg.MulAdd(ctx, v, &negated, c.axes)
}

// centreScores makes the rows sum to zero, as they do at the optimum.
// The loss is flat where all scores move alike, which no block can know.
func centreScores(v *mat.Dense) {
	count, width := v.Dims()
	if count == 1 {
		return
	}
	mean := make([]float64, width)
	for k := range count {
		floats.AddScaled(mean, 1/float64(count), v.RawRowView(k))
	}
	for k := range count {
		floats.Sub(v.RawRowView(k), mean)
	}
}

func (c *curvature) renew(ctx context.Context) error {
	isFirst := c.Uses == 0
	c.Value, c.Uses = c.loss.Value, 0
	if !isFirst {
		return parallel.For(ctx, len(c.Blocks), func(k int) error { return c.renewBlock(ctx, k) })
	}
	err := c.renewBlock(ctx, 0)
	for k := range c.Blocks { // all classes are as likely at the start
		c.Blocks[k] = c.Blocks[0]
	}
	return err
}

// renewBlock keeps the old factor if rounding has made the block singular.
func (c *curvature) renewBlock(ctx context.Context, k int) error {
	n, size := c.rows.Dims()
	weights := mat.Col(nil, k, c.loss.Residuals)
	for i, residual := range weights {
		weight := 1.0
		if c.loss.weights != nil {
			weight = c.loss.weights[c.loss.y[i]]
		}
		weights[i] = c.loss.c * math.Abs(residual) * (1 - math.Abs(residual)/weight)
	}
	if c.axes != nil {
		// While the objective falls fast, a row that has no curvature now may have some after the step.
		floats.AddConst(c.loss.Gain/float64(10*n*len(c.Blocks)), weights)
		variance := solving.Sum(c.variances[:len(c.units)-1]) * (1 - float64(size)/float64(len(c.units)))
		c.Blocks[k].Rest = max(1e-100, caution*floats.Dot(weights, c.across)/max(1e-100, variance))
	}
	block, sample := mat.DenseCopyOf(c.penalty), c.sample(weights, min(n, rowsPerAxis*max(size, 16)))
	if sample != nil {
		if err := linalg.MulAddUpper(ctx, block, sample.T(), sample); err != nil {
			return err
		}
	}
	for j := range size {
		block.Set(j, j, block.At(j, j)*(1+1e-10)+1e-100)
	}
	factor, ok, err := linalg.Cholesky(ctx, block)
	if ok {
		c.Blocks[k].Factor = factor
	}
	return err
}

// sample returns at most about count rows whose scatter is near Σ weight·xxᵀ, or nil for none. A row that
// has its share of the trace is taken as it is, and of the others one is taken for each share that they add up to.
func (c *curvature) sample(weights []float64, count int) *mat.Dense {
	size := c.rows.RawMatrix().Cols
	share := floats.Dot(weights, c.along) / float64(count)
	values := make([]float64, 0, (min(count, len(weights))+1)*size)
	owed := share / 2
	for i, weight := range weights {
		if trace := weight * c.along[i]; trace < share {
			owed += trace
			if owed < share {
				continue
			}
			owed -= share
			weight = share / c.along[i]
		}
		values = append(values, c.rows.RawRowView(i)...)
		floats.Scale(math.Sqrt(weight), values[len(values)-size:])
	}
	if len(values) == 0 {
		return nil
	}
	return mat.NewDense(len(values)/size, size, values)
}

// solveDiagonal is [curvature.solve] for sparse rows, by the Hessian's diagonal under the mean curvature of a row's scores.
func (l *softmaxLoss) solveDiagonal(_ context.Context, v *mat.Dense) error {
	x, count := l.x.(*sparse.Rows), l.Residuals.RawMatrix().Cols
	diagonal, total := solving.Ones(l.width), 0.0
	diagonal[l.width-1] = 1e-100 // the bias has no penalty
	for i, class := range l.y {
		weight, curvature := 1.0, 0.0
		if l.weights != nil {
			weight = l.weights[class]
		}
		for _, residual := range l.Residuals.RawRowView(i) {
			curvature += float64(l.c * math.Abs(residual) * (1 - math.Abs(residual)/weight) / float64(count))
		}
		total += curvature
		columns, values := x.Row(i)
		for at, j := range columns {
			diagonal[j] += float64(curvature * (values[at] - x.Blank[j]) * (values[at] + x.Blank[j]))
		}
	}
	for j, blank := range x.Blank {
		diagonal[j] += float64(total * blank * blank)
	}
	for k := range count {
		floats.Div(v.RawRowView(k), diagonal)
	}
	centreScores(v)
	return nil
}
