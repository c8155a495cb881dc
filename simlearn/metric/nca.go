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
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// NCASettings is neighbourhood components analysis. Row i picks another labeled row j with
// probability p_ij ∝ exp(−|Lx_i − Lx_j|²). From L = I, it descends on the expected number of errors,
//
//	Σ_i Σ_{j of another class} p_ij + λ‖L − I‖².
//
// With a rank, the map that it starts from takes the place of I.
type NCASettings struct {
	Label     string        `json:"label"`  // for tables and legends; "nca" if empty
	Lambda    float64       `json:"lambda"` // how firmly L is held to I; the original has 0
	K         int           `json:"k"`      // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this for each labeled row.
	Tolerance float64 `json:"tolerance"`
	// Rank, unless it is 0, is how many rows L has. It then starts from the principal components.
	Rank int `json:"rank,omitempty"`
}

// NCA returns plain NCA on z-scores, followed by 3NN.
func NCA() NCASettings {
	return NCASettings{K: 3, Scale: dataset.ScaleStandard, MaxRounds: 100, Tolerance: 1e-5}
}

// Name returns the label.
func (s NCASettings) Name() string { return cmp.Or(s.Label, "nca") }

// Grid returns the default tuning grid, most regularised first.
func (s NCASettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("lambda", 10, 1, 0.1, 0)}
}

// Check reports the first invalid setting.
func (s NCASettings) Check() error {
	return cmp.Or(
		solving.CheckWeight("lambda", s.Lambda), solving.CheckK(s.K), checkRank(s.Rank),
		solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s NCASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s NCASettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type nca struct {
	Descent lbfgs.State

	settings NCASettings
	train    *solving.Training
	rows     span.Span
	loss     *softErrors
}

// Begin makes the settings a [fit.Method].
func (s NCASettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	_, t, err := solving.Prepare(ctx, s, train, s.Scale)
	if err != nil {
		return nil, err
	}
	rows, l, err := s.start(ctx, t)
	if err != nil {
		return nil, err
	}
	t.NoteSmallClasses(1, "no neighbour can get it right")
	a := &nca{settings: s, train: t, rows: rows, loss: newSoftErrors(rows.Coordinates, l, t.Y, s.Lambda)}
	a.Descent, err = a.problem(ctx).Begin(solving.Entries(l))
	return a, err
}

func (a *nca) problem(ctx context.Context) lbfgs.Problem {
	return lbfgs.Problem{
		Func:      func(x, gradient []float64) (float64, error) { return a.loss.at(ctx, x, gradient) },
		Tolerance: a.settings.Tolerance, Floor: float64(len(a.train.Y)),
	}
}

func (a *nca) Step(ctx context.Context, _ int) (simlearn.Stop, error) {
	return solving.Descend(ctx, a.problem(ctx), &a.Descent)
}

func (a *nca) Model(ctx context.Context, stop simlearn.Stop) (_ simlearn.Model, err error) {
	t := a.train.StoppedAt(ctx, stop)
	l := solving.WithEntries(a.loss.shape, slices.Clone(a.Descent.X)).(linalg.Dense)
	if a.settings.Rank > 0 {
		l, err = bestFirst(ctx, t, l.Dense)
	} else {
		l.Dense, err = a.rows.Map(ctx, l.Dense)
	}
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, t, a.settings, a.settings.K, a.Descent.Value, l)
}

// start returns the rows to learn on, and the first L for them.
func (s NCASettings) start(ctx context.Context, t *solving.Training) (rows span.Span, l linalg.Dense, err error) {
	if s.Rank > 0 {
		l, z, err := principalAxes(ctx, t, t.Centred, s.Rank)
		if err == nil {
			floats.Scale(softScale(z), solving.Entries(l))
		}
		return span.Span{Coordinates: t.Centred}, l, err
	}
	rows, err = labeledSpan(ctx, t, "set rank=64")
	if err == nil {
		l.Dense = linalg.Identity(rows.Coordinates.RawMatrix().Cols)
	}
	return rows, l, err
}

// softScale gives centred rows a variance of 1 for each column, and at most 32 in all.
// Much farther apart, each row picks only its nearest, and the objective has little slope.
func softScale(z *mat.Dense) float64 {
	rows, columns := z.Dims()
	variance := floats.Dot(z.RawMatrix().Data, z.RawMatrix().Data) / float64(rows)
	if variance < 1e-30 {
		return 1
	}
	return math.Sqrt(float64(min(columns, 32)) / variance)
}

// softErrors is NCA's objective as a function of L.
type softErrors struct {
	*pairSum
	y      []int
	lambda float64
	start  []float64 // the entries that λ holds L to
	// The rows (2z, −1) and the columns (z, |z|²), whose products are |z_i|² − |z_i − z_j|².
	queries, others *mat.Dense
}

const (
	// softBlock is how many rows' distances to all others are held at once.
	softBlock = 48
	// A neighbour that is this much farther than the nearest has under 10⁻⁸ of its chance, and is left out.
	softReach = 18.5
	// A pair whose slope is smaller than this is left out of the gradient.
	softSlope = 1e-8
)

func newSoftErrors(x *mat.Dense, start linalg.Dense, y []int, lambda float64) *softErrors {
	outputs, _ := start.Dims()
	return &softErrors{
		pairSum: newPairSum(x, start, 128), y: y, lambda: lambda, start: slices.Clone(solving.Entries(start)),
		queries: mat.NewDense(len(y), outputs+1, nil), others: mat.NewDense(outputs+1, len(y), nil),
	}
}

func (e *softErrors) at(ctx context.Context, l, gradient []float64) (float64, error) {
	if err := e.moveTo(ctx, l); err != nil {
		return 0, err
	}
	last := e.z.RawMatrix().Cols
	e.others.Copy(e.z.T())
	for i := range e.y {
		z, query := e.z.RawRowView(i), e.queries.RawRowView(i)
		square := floats.Dot(z, z)
		if !(square <= exact.Largest) {
			return math.Inf(1), nil
		}
		floats.ScaleTo(query[:last], 2, z)
		query[last] = -1
		e.others.Set(last, i, square)
	}
	value, err := e.gather(ctx, func(p *solving.Part) error { return e.addPart(ctx, p) })
	if err != nil {
		return 0, err
	}
	err = e.gradient(ctx, gradient, l)
	for k, entry := range l {
		moved := entry - e.start[k]
		value += e.lambda * moved * moved
		gradient[k] += 2 * e.lambda * moved
	}
	return value, err
}

func (e *softErrors) addPart(ctx context.Context, p *solving.Part) error {
	n, width := e.queries.Dims()
	near, block := make([]int, 0, n), make([]float64, min(softBlock, n)*n)
	for from := p.From; from < p.To; from += softBlock {
		to := min(p.To, from+softBlock)
		scores := mat.NewDense(to-from, n, block[:(to-from)*n])
		if err := linalg.Mul(ctx, scores, e.queries.Slice(from, to, 0, width), e.others); err != nil {
			return err
		}
		for i := from; i < to; i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			e.addRow(p, i, scores.RawRowView(i-from), near)
		}
	}
	return nil
}

// addRow overwrites the scores, and uses near as scratch space.
func (e *softErrors) addRow(p *solving.Part, i int, scores []float64, near []int) {
	scores[i] = math.Inf(-1)
	floor := math.Inf(-1)
	for j, score := range scores {
		if score > floor {
			near = append(near, j)
			if score-softReach > floor {
				floor = math.Nextafter(score-softReach, floor) // below the best score, however large
			}
		}
	}
	kept := 0 // their scores move to the front
	for _, j := range near {
		if scores[j] > floor {
			near[kept], scores[kept] = j, min(scores[j]-floor, 2*softReach)
			kept++
		}
	}
	near, chances := near[:kept], scores[:kept]
	solving.Exponentiate(chances, 0)
	var right, wrong float64
	for at, j := range near {
		if e.y[j] == e.y[i] {
			right += chances[at]
		} else {
			wrong += chances[at]
		}
	}
	total := right + wrong
	p.Value += wrong / total
	if right == 0 || wrong == 0 {
		return
	}
	pull, push := wrong/total/total, -right/total/total
	for at, j := range near {
		slope := push * chances[at]
		if e.y[j] == e.y[i] {
			slope = pull * chances[at]
		}
		if math.Abs(slope) > softSlope {
			e.add(p, i, j, slope)
		}
	}
}
