package metric

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// SCMLSettings is sparse compositional metric learning, of Shi, Bellet and Sha, in its global form. A is Σ w_b·bbᵀ over
// a fixed basis of directions that discriminate locally. By regularised dual averaging, it minimises over w ≥ 0
//
//	mean max(0, 1 + d²(anchor, positive) − d²(anchor, negative)) + β Σ w_b.
//
// From labels, each row makes triplets of its k nearest targets and its 10 nearest impostors.
type SCMLSettings struct {
	Label  string        `json:"label"` // for tables and legends; "scml" if empty
	Beta   float64       `json:"beta"`  // larger uses fewer directions
	Bases  int           `json:"bases"` // the most directions to choose from
	Gamma  float64       `json:"gamma"` // a step is about 1/γ over the mean size of the slopes
	Seed   uint64        `json:"seed"`
	K      int           `json:"k"` // the targets, and the neighbours that vote
	Scale  dataset.Scale `json:"scale"`
	Epochs int           `json:"epochs" limit:"epoch"` // each has 500 steps on 10 random triplets
}

// SCML returns SCML on z-scores with the paper's 400 directions, β = 1e-5 and γ = 5.
func SCML() SCMLSettings {
	return SCMLSettings{Beta: 1e-5, Bases: 400, Gamma: 5, Seed: 1, K: 3, Scale: dataset.ScaleStandard, Epochs: 20}
}

// Name returns the label.
func (s SCMLSettings) Name() string { return cmp.Or(s.Label, "scml") }

// Grid returns the default tuning grid, most regularised first.
func (s SCMLSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("beta", 0.1, 1e-2, 1e-3, 1e-5)}
}

// Check reports the first invalid setting.
func (s SCMLSettings) Check() error {
	return cmp.Or(
		solving.CheckWeight("beta", s.Beta), check.Between("bases", s.Bases, 1, 1e5), check.Positive("gamma", s.Gamma),
		solving.CheckK(s.K), frame.CheckScale(s.Scale), check.Between("epochs", s.Epochs, 1, 1e6),
	)
}

// Fit returns a [*Model].
func (s SCMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an epoch.
func (s SCMLSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

const scmlSteps, scmlBatch = 500, 10

type scml struct {
	State struct {
		Weights         []float64
		Slopes, Squares []float64 // the sums of all steps' slopes, and of their squares
		Best            []float64 // the weights after the epoch with the lowest objective
		Lowest          float64
	}

	settings SCMLSettings
	train    *solving.Training
	triplets []dataset.Triplet
	compared comparisons
	basis    *mat.Dense
	along    *mat.Dense // each row's product with each direction
	mapped   []float64  // room for as many values, which each epoch uses again
	unit     float64    // the mean size of a triplet's slope along one
}

// Begin makes the settings a [fit.Method].
func (s SCMLSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	const impostors = 10
	t, err := prepareLinked(ctx, s, train, s.Scale)
	if err != nil {
		return nil, err
	}
	a := &scml{settings: s, train: t}
	a.triplets, err = tripletsOf(ctx, t, s.K, impostors)
	if err != nil {
		return nil, err
	}
	a.compared.addTriplets(a.triplets)
	if err := s.checkRoom(t); err != nil {
		return nil, err
	}
	a.basis, err = solving.Shared(t, [4]any{"basis", s.K, s.Bases, s.Seed}, func() (*mat.Dense, error) {
		return localBasis(ctx, t, a.triplets, s.Bases, randomOf(s.Seed))
	})
	if err != nil {
		return nil, err
	}
	a.along, err = solving.Mapped(ctx, t.Centred, linalg.Dense{Dense: a.basis})
	if err != nil {
		return nil, err
	}
	a.mapped = make([]float64, len(a.along.RawMatrix().Data))
	a.unit = a.meanSlope()
	state, size := &a.State, a.basis.RawMatrix().Rows
	state.Weights, state.Slopes, state.Squares = make([]float64, size), make([]float64, size), make([]float64, size)
	// Weights of 0 would be no distance at all, so the first to beat are equal ones.
	state.Best = slices.Repeat([]float64{1 / a.unit / float64(size)}, size)
	state.Lowest, err = a.objective(ctx, state.Best)
	return a, err
}

// checkRoom counts the basis and the rows along it, each twice.
func (s SCMLSettings) checkRoom(t *solving.Training) error {
	rows, features := t.Centred.Dims()
	what := fmt.Sprintf("placing %d rows along %d directions", rows, s.Bases)
	return memory.Check(2*8*float64(rows+features)*float64(s.Bases), what, "set fewer bases")
}

// meanSlope takes an even sample of the triplets. It gives 1 if they have no slope.
func (a *scml) meanSlope() float64 {
	const sample = 1000
	excess, total, count := make([]float64, a.basis.RawMatrix().Rows), 0.0, 0
	for i := 0; i < len(a.triplets); i += 1 + len(a.triplets)/sample {
		a.excess(excess, a.triplets[i])
		for _, slope := range excess {
			total += math.Abs(slope)
		}
		count += len(excess)
	}
	if total <= 1e-30*float64(count) {
		return 1
	}
	return total / float64(count)
}

// pace is how far a direction's weight moves for its summed slopes, given the sum of their squares.
func (a *scml) pace(squares float64) float64 {
	const floor = 1e-3
	return 1 / (a.settings.Gamma * a.unit * (floor*a.unit + math.Sqrt(squares)))
}

func (a *scml) Step(ctx context.Context, epoch int) (simlearn.Stop, error) {
	s, random := &a.State, rand.New(rand.NewPCG(a.settings.Seed, uint64(epoch)))
	slope, excess := make([]float64, len(s.Weights)), make([]float64, len(s.Weights))
	paces := make([]float64, len(s.Weights))
	for b, square := range s.Squares {
		paces[b] = a.pace(square)
	}
	for step := 1; step <= scmlSteps && len(a.triplets) > 0; step++ {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		hasSlope := false
		for range scmlBatch {
			a.excess(excess, a.triplets[random.IntN(len(a.triplets))])
			if floats.Dot(excess, s.Weights) > -1 {
				floats.AddScaled(slope, 1.0/scmlBatch, excess)
				hasSlope = true
			}
		}
		for b := 0; hasSlope && b < len(slope); b++ {
			s.Slopes[b] += slope[b]
			s.Squares[b] += float64(slope[b] * slope[b])
			slope[b], paces[b] = 0, a.pace(s.Squares[b])
		}
		penalty := float64((epoch-1)*scmlSteps+step) * a.settings.Beta
		for b, pace := range paces {
			s.Weights[b] = max(0, -s.Slopes[b]-penalty) * pace
		}
	}
	objective, err := a.objective(ctx, s.Weights)
	if objective < s.Lowest && floats.Max(s.Weights) > 0 {
		s.Best, s.Lowest = slices.Clone(s.Weights), objective
	}
	return "", err
}

// excess writes, for each direction, the squared distance to the positive less that to the negative.
func (a *scml) excess(excess []float64, t dataset.Triplet) {
	anchor := a.along.RawRowView(t.Anchor)[:len(excess)]
	positive, negative := a.along.RawRowView(t.Positive)[:len(excess)], a.along.RawRowView(t.Negative)[:len(excess)]
	for b, value := range anchor {
		excess[b] = (negative[b] - positive[b]) * (value + value - positive[b] - negative[b])
	}
}

// roots returns the directions that have a weight, and the root of each.
func roots(weights []float64) (used []int, roots []float64) {
	for b, weight := range weights {
		if weight > 0 {
			used, roots = append(used, b), append(roots, math.Sqrt(weight))
		}
	}
	return used, roots
}

func (a *scml) objective(ctx context.Context, weights []float64) (float64, error) {
	used, factors := roots(weights)
	rows, columns := a.along.RawMatrix().Rows, max(1, len(used))
	z := mat.NewDense(rows, columns, a.mapped[:rows*columns])
	z.Zero()
	for row := range rows {
		mapped, along := z.RawRowView(row), a.along.RawRowView(row)
		for at, b := range used {
			mapped[at] = factors[at] * along[b]
		}
	}
	distances, loss := make([]float64, len(a.compared.pairs)), 0.0
	err := squaredDistances(ctx, distances, z, a.compared.pairs)
	for _, claim := range a.compared.claims {
		loss += max(0, 1+distances[claim[0]]-distances[claim[1]])
	}
	return loss/float64(max(1, len(a.triplets))) + a.settings.Beta*solving.Sum(weights), err
}

func (a *scml) Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error) {
	t := a.train.StoppedAt(ctx, stop)
	used, factors := roots(a.State.Best)
	t.Notes = append(t.Notes, fmt.Sprintf("A is made of %d of the %d directions", len(used), len(a.State.Best)))
	l := frame.Select(a.basis, used)
	for at, factor := range factors {
		floats.Scale(factor, l.RawRowView(at))
	}
	l, err := atMostSquare(ctx, l)
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, t, a.settings, a.settings.K, a.State.Lowest, linalg.Dense{Dense: l})
}

// atMostSquare returns a map with the same LᵀL, and no more rows than columns.
func atMostSquare(ctx context.Context, l *mat.Dense) (*mat.Dense, error) {
	if rows, columns := l.Dims(); rows <= columns {
		return l, nil
	}
	a, err := linalg.Gram(ctx, l)
	if err != nil {
		return nil, err
	}
	values, vectors, err := linalg.Eigen(ctx, a)
	for i := 0; err == nil && i < len(values); i++ {
		floats.Scale(math.Sqrt(max(0, values[i])), vectors.RawRowView(i))
	}
	return vectors, err
}
