package baseline

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// PoissonSettings is Poisson learning (Calder, Cook, Thorpe and Slepčev). On the neighbour graph of all rows,
// labeled or not, it repeats u ← D⁻¹(b + Wu), where b holds the centred one-hot labels. It stops once a
// walk from the labeled rows has mixed. A new row takes the weighted mean of its neighbours' u.
type PoissonSettings struct {
	Label     string        `json:"label"` // for tables and legends; "poisson" if empty
	K         int           `json:"k"`     // the graph joins each row to this many nearest
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
}

// Poisson returns Poisson learning on z-scores, with 10 neighbours.
func Poisson() PoissonSettings {
	return PoissonSettings{K: 10, Scale: dataset.ScaleStandard, MaxRounds: 1000}
}

// Name returns the label.
func (s PoissonSettings) Name() string { return cmp.Or(s.Label, "poisson") }

// Grid returns the default tuning grid.
func (s PoissonSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{{Setting: "k", Values: []any{10, 5, 20, 40}}}
}

// Check reports the first invalid setting.
func (s PoissonSettings) Check() error {
	return cmp.Or(check.Between("k", s.K, 1, 1000), solving.CheckIterative(s.Scale, s.MaxRounds, 0))
}

// Fit returns a [simlearn.SupportedModel].
func (s PoissonSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0.
func (s PoissonSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type poisson struct {
	// State has a row for each training row: u, and last the chance that the walk is there, over its degree.
	State struct{ Values *mat.Dense }

	train   *frame.Training
	rows    graph.Rows
	graph   *graph.Graph
	sources *mat.Dense // b, for the labeled rows
	mixed   []float64  // the last column, once the walk has mixed
}

// Begin makes the settings a [fit.Method].
func (s PoissonSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	t, err := frame.Prepare(s.Name(), train, s.Scale)
	if err == nil {
		err = t.CheckScores(4, len(train.Y))
	}
	if err != nil {
		return nil, err
	}
	t.NoteFewNeighbors(s.K, len(train.Y))
	a := &poisson{train: t, rows: graph.Of(t.All, s.K), sources: poissonSources(t)}
	a.graph, err = a.rows.Graph(ctx)
	if err != nil {
		return nil, err
	}
	if unreached := a.graph.Unreached(t.Rows); unreached > 0 {
		t.Notes = append(t.Notes, doubt.UnreachedRows.Note(unreached))
	}
	a.State.Values = mat.NewDense(len(train.Y), len(t.Classes)+1, nil)
	pieces, count := a.graph.Pieces()
	chances, volumes := make([]float64, count), make([]float64, count)
	for _, row := range t.Rows {
		chances[pieces[row]] += 1 / float64(len(t.Rows))
		a.State.Values.Set(row, len(t.Classes), 1/float64(len(t.Rows))/a.graph.Degrees[row])
	}
	for row, piece := range pieces {
		volumes[piece] += a.graph.Degrees[row]
	}
	for _, piece := range pieces {
		a.mixed = append(a.mixed, chances[piece]/volumes[piece])
	}
	return a, nil
}

func poissonSources(t *frame.Training) *mat.Dense {
	shares := make([]float64, len(t.Classes))
	for class, size := range t.Sizes {
		shares[class] = float64(size) * t.Weight(class)
	}
	floats.Scale(1/solving.Sum(shares), shares)
	sources := mat.NewDense(len(t.Y), len(t.Classes), nil)
	for i, class := range t.Y {
		row := floats.ScaleTo(sources.RawRowView(i), -t.Weight(class), shares)
		row[class] += t.Weight(class)
	}
	return sources
}

func (a *poisson) Step(ctx context.Context, step int) (simlearn.Stop, error) {
	const leastRounds = 50 // as in the authors' program
	count, columns := a.State.Values.Dims()
	next, degrees := mat.NewDense(count, columns, nil), a.graph.Degrees
	if err := a.graph.AddWalk(ctx, next, 0, 1, a.State.Values); err != nil {
		return "", err
	}
	for i, row := range a.train.Rows {
		floats.AddScaled(next.RawRowView(row)[:columns-1], 1/degrees[row], a.sources.RawRowView(i))
	}
	a.State.Values = next
	for row, mixed := range a.mixed {
		if step < leastRounds || degrees[row]*math.Abs(next.At(row, columns-1)-mixed) > 1/float64(count) {
			return "", nil
		}
	}
	return simlearn.Mixed, nil
}

func (a *poisson) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	count, columns := a.State.Values.Dims()
	m := &poissonModel{meta: poissonMeta{a.train.Frame, a.train.TieOrder(), a.rows.K}, rows: a.rows}
	m.meta.Backend = usage.Name(ctx, search.BackendOf(ctx))
	m.u = mat.DenseCopyOf(a.State.Values.Slice(0, count, 0, columns-1))
	// Its size grows with the rounds, and would set that of the probabilities.
	if size := mat.Norm(m.u, 2) / math.Sqrt(float64(count*(columns-1))); size > 0 {
		m.u.Scale(1/size, m.u)
	}
	return m, nil
}
