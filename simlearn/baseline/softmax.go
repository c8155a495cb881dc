package baseline

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// softmaxLoss is the logistic objective as a function of the rows (w, b), one for each score.
// It keeps the scores of the latest point, so a search along a line takes two products however many steps it tries.
type softmaxLoss struct {
	x       mat.Matrix // with a last column of ones
	columns mat.Matrix // its transpose, as a product is fastest with the large factor on the left
	y       []int
	weights []float64 // by class, or nil
	c       float64
	classes int
	width   int // of x

	*latest
	rates *mat.Dense // how fast the scores change along the line
	parts []solving.Part
}

// latest is what the loss keeps of the latest point.
type latest struct {
	Value      float64
	Step, Gain float64 // that led there
	Scores     *mat.Dense
	Residuals  *mat.Dense // the slope of each row's loss in its scores
}

func newSoftmaxLoss(t *solving.Training, c float64, state *latest) *softmaxLoss {
	n, count := len(t.Y), t.Problems()
	l := &softmaxLoss{y: t.Y, weights: t.Weights, c: c, latest: state, classes: len(t.Classes), parts: solving.NewParts(n, 960, 2)}
	l.width = len(t.Features) + 1
	if t.Sparse != nil {
		l.x = t.Sparse.WithOnes()
		l.columns = l.x.T()
	} else {
		l.x, _ = solving.Shared(t, "with ones", func() (*mat.Dense, error) { return withOnes(t), nil })
		l.columns, _ = solving.Shared(t, "columns", func() (*mat.Dense, error) { return mat.DenseCopyOf(l.x.T()), nil })
	}
	l.rates = mat.NewDense(n, count, nil)
	*state = latest{Step: 1, Scores: mat.NewDense(n, count, nil), Residuals: mat.NewDense(n, count, nil)}
	return l
}

// shaped views a solver's variables as rows (w, b).
func (l *softmaxLoss) shaped(values []float64) *mat.Dense {
	return mat.NewDense(l.Scores.RawMatrix().Cols, l.width, values)
}

// dotOfWeights leaves out the biases, which have no penalty.
func (l *softmaxLoss) dotOfWeights(u, v []float64) (total float64) {
	width := l.width
	for from := 0; from < len(u); from += width {
		total += floats.Dot(u[from:][:width-1], v[from:][:width-1])
	}
	return total
}

func (l *softmaxLoss) at(ctx context.Context, w, gradient []float64) (float64, error) {
	if err := linalg.Mul(ctx, l.Scores, l.x, l.shaped(w).T()); err != nil {
		return 0, err
	}
	loss, _, _, err := l.along(ctx, 0)
	if err != nil {
		return 0, err
	}
	l.Value = loss + l.dotOfWeights(w, w)/2
	return l.Value, l.gradient(ctx, gradient, w)
}

// search is Newton's method along a line from the latest point, kept within a bracket.
func (l *softmaxLoss) search(ctx context.Context, here, next *lbfgs.Point, direction []float64, start float64) (moved bool, err error) {
	const trials, flatEnough = 60, 0.2
	if err := linalg.Mul(ctx, l.rates, l.x, l.shaped(direction).T()); err != nil {
		return false, err
	}
	ww, wd, dd := l.dotOfWeights(here.X, here.X), l.dotOfWeights(here.X, direction), l.dotOfWeights(direction, direction)
	short, long, step := 0.0, math.Inf(1), l.Step
	for trial := 0; trial < trials && -start*step > 0x1p-52*here.Value; trial++ {
		loss, slope, curvature, err := l.along(ctx, step)
		if err != nil {
			return false, err
		}
		next.Value = loss + ww/2 + step*(wd+step*dd/2)
		slope, curvature = slope+wd+step*dd, curvature+dd
		if next.Value < here.Value && (math.Abs(slope) <= -flatEnough*start || trial >= trials/2) {
			floats.AddScaledTo(next.X, here.X, step, direction)
			floats.AddScaled(l.Scores.RawMatrix().Data, step, l.rates.RawMatrix().Data)
			l.Gain = here.Value - next.Value
			l.Value, l.Step = next.Value, max(0.1, min(10, step))
			return true, l.gradient(ctx, next.Gradient, next.X)
		}
		if slope < 0 && next.Value < here.Value {
			short = step
		} else {
			long = step
		}
		step = min(4*step, step-slope/curvature)
		if !(short < step && step < long) {
			step = min(short+(long-short)/4, 4*short+l.Step)
		}
	}
	_, _, _, err = l.along(ctx, 0)
	return false, err
}

// along sets the residuals for a step along the line. It returns the loss there, and its derivatives in the step.
func (l *softmaxLoss) along(ctx context.Context, step float64) (loss, slope, curvature float64, err error) {
	var derivatives [2]float64
	loss, err = solving.AddParts(ctx, l.parts, derivatives[:], func(p *solving.Part) error {
		p.Value, p.Sums[0], p.Sums[1] = l.alongRows(p.From, p.To, step)
		return nil
	})
	return l.c * loss, l.c * derivatives[0], l.c * derivatives[1], err
}

func (l *softmaxLoss) alongRows(from, to int, step float64) (loss, slope, curvature float64) {
	count := l.Scores.RawMatrix().Cols
	starts, allRates, allResiduals := l.Scores.RawMatrix().Data, l.rates.RawMatrix().Data, l.Residuals.RawMatrix().Data
	held := l.classes - count // of two classes, the first has the score 0
	chances := make([]float64, l.classes)
	learned := chances[held:]
	var product float64 // Π (1 + rest) − 1, which saves a logarithm a row, and keeps a tiny loss precise
	for i := from; i < to; i++ {
		class, rates, residuals := l.y[i], allRates[i*count:][:count], allResiduals[i*count:][:count]
		chances[0] = 0
		for k, start := range starts[i*count:][:count] {
			learned[k] = start + step*rates[k]
		}
		behind, rest := relativeChances(chances, class)
		weight := 1.0
		if l.weights == nil {
			loss += behind
			product += rest + product*rest
		} else {
			weight = l.weights[class]
			loss += weight * (behind + math.Log1p(rest))
		}
		if product > 1e100 {
			loss, product = loss+math.Log1p(product), 0
		}
		// The moments of the rates are taken about that of the row's class, which then drops out.
		share, ownRate := 1/(1+rest), 0.0
		if class >= held {
			ownRate = rates[class-held]
		}
		mean := -float64(held) * chances[0] * share * ownRate
		square := -mean * ownRate
		for k, chance := range learned {
			residual, rate := chance*share, rates[k]-ownRate
			residuals[k] = weight * residual
			mean, square = mean+residual*rate, square+residual*rate*rate
		}
		slope, curvature = slope+weight*mean, curvature+weight*square-weight*mean*mean
		if class >= held {
			residuals[class-held] = -weight * (rest + (1 - chances[class])) * share
		}
	}
	return loss + math.Log1p(product), slope, curvature
}

// gradient is that at w, whose residuals are set.
func (l *softmaxLoss) gradient(ctx context.Context, dst, w []float64) error {
	transposed, err := linalg.Product(ctx, l.columns, l.Residuals)
	l.shaped(dst).Copy(transposed.T())
	floats.Scale(l.c, dst)
	width := l.width
	for from := 0; from < len(w); from += width {
		floats.Add(dst[from:][:width-1], w[from:][:width-1])
	}
	return err
}

// relativeChances replaces the scores by their chances under the softmax, over the best one's.
// It returns how far a class's score is behind the best, and the sum of all chances but the best.
func relativeChances(scores []float64, class int) (behind, rest float64) {
	top, peak := 0, scores[0]
	for k, score := range scores {
		if score > peak {
			top, peak = k, score
		}
	}
	behind = peak - scores[class]
	solving.Exponentiate(scores, peak)
	scores[top] = 0
	rest = solving.Sum(scores)
	scores[top] = 1
	return behind, rest
}
