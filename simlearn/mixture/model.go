package mixture

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Model is a weighted sum of classifiers, one on each candidate similarity.
// Equal scores go to the class whose first labeled row comes first.
type Model struct {
	meta       modelMeta
	labeled    []int              // the training row behind each α
	landmarks  sight              // the first of those, in each view
	graphs     map[int]graph.Rows // every training row, in each view that has a diffusion
	references mat.Matrix         // nil unless the rows are objects
}

type modelMeta struct {
	frame.Frame
	Settings Settings        `json:"settings"`
	TieOrder []int           `json:"tie_order"`
	Rows     int             `json:"training_rows"`
	Views    []view          `json:"views"`
	Parts    []part          `json:"candidates"`
	Objects  *compare.Kernel `json:"objects,omitempty"` // their similarity
}

func (m *Model) intake() intake { return intake{&m.meta.Frame, m.meta.Objects, m.references} }

// setLandmarks puts them in every view now, so that a prediction changes nothing.
func (m *Model) setLandmarks(ctx context.Context, scaled mat.Matrix) error {
	m.landmarks = look(m.meta.Views, scaled)
	for number := range m.meta.Views {
		if _, err := m.landmarks.rowsIn(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// Info describes the model.
func (m *Model) Info() simlearn.Info { return m.meta.Describe() }

// Candidates returns the similarities in the order in which they were weighed. Their weights sum to 1.
func (m *Model) Candidates() (candidates []Candidate) {
	for _, p := range m.meta.Parts {
		candidates = append(candidates, p.Candidate)
	}
	return candidates
}

// A returns the matrix of the latest round, on features that are scaled to their ranges, or on tf-idf.
// Its diagonal has a mean of 1. Before the first round it is the identity. Objects have none.
func (m *Model) A() simlearn.NamedMatrix {
	features := len(m.meta.Features)
	if features == 0 || m.references != nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	a := simlearn.NamedMatrix{Title: "A", RowNames: slices.Clone(m.meta.Features), ColumnNames: slices.Clone(m.meta.Features)}
	a.Matrix = mat.NewDiagDense(features, slices.Repeat([]float64{1}, features))
	if parts := m.meta.Parts; parts == nil || !parts[len(parts)-1].Learned {
		return a
	}
	ctx, last := context.Background(), m.meta.Views[len(m.meta.Views)-1]
	l := last.Map
	for from := last.From; from != input; from = m.meta.Views[from].From {
		if earlier := m.meta.Views[from].Map; earlier != nil {
			l, _ = linalg.Product(ctx, l, earlier) // fails only when its context ends
		}
	}
	if !m.meta.IsDense(mostNarrow) {
		a.Matrix = outerSquare(l)
		return a
	}
	square, _ := linalg.Gram(ctx, l)
	square.Scale(float64(features)/max(1e-100, square.Trace()), square)
	a.Matrix = square
	return a
}

// outerSquare is LᵀL, scaled as in [Model.A], and not formed.
func outerSquare(l *mat.Dense) *sparse.Outer {
	outer := sparse.NewOuter(sparse.FromDense(l), 0)
	weight := float64(outer.Rows.Columns) / max(1e-100, solving.Sum(outer.Rows.Squares()))
	for row := range outer.Terms {
		outer.Add(row, row, weight)
	}
	return outer
}

// Predict returns a class name for each raw row.
func (m *Model) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.ClassScores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(frame.Winners(scores, m.meta.TieOrder)), nil
}

// SetCalibration changes that of the probabilities.
func (m *Model) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

// ClassScores makes the model a [simlearn.ScoringModel].
func (m *Model) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.TakeAs(rows, mostNarrow)
	if err != nil {
		return nil, err
	}
	count, features := compare.Count(x), denseWidth(x)
	classes := len(m.meta.Classes)
	scores, chunk := mat.NewDense(count, classes, nil), max(512, 1<<21/max(features, mostLandmarks))
	for from := 0; from < count; from += chunk {
		simlearn.Report(ctx, simlearn.Progress{Task: "predicting", Done: from, Total: count})
		to := min(count, from+chunk)
		some, err := m.intake().place(ctx, compare.Span(x, from, to))
		if err != nil {
			return nil, err
		}
		seen := look(m.meta.Views, some)
		for _, p := range m.meta.Parts {
			own, err := m.scoresOf(ctx, p, seen)
			if err != nil {
				return nil, err
			}
			for i := from; i < to; i++ {
				floats.Add(own.RawRowView(i-from), p.Offsets)
				floats.AddScaled(scores.RawRowView(i), p.Weight, own.RawRowView(i-from))
			}
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "predicting", Done: count, Total: count})
	return frame.ClassScores(scores, m.meta.TieOrder, 1), nil
}

// scoresOf leaves out the offsets.
func (m *Model) scoresOf(ctx context.Context, p part, seen sight) (*mat.Dense, error) {
	x, err := seen.rowsIn(ctx, p.ViewNumber)
	if err != nil {
		return nil, err
	}
	if p.Similarity == diffusion {
		return m.graphs[p.ViewNumber].Extend(ctx, x.(*mat.Dense), p.Field)
	}
	return p.sums(ctx, x, m.landmarks.seen[p.ViewNumber])
}

// Support returns the labeled rows, each with what it adds through all the similarities. It makes the graphs again.
func (m *Model) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	scaled, err := m.intake().of(ctx, row)
	if err != nil {
		return s, err
	}
	if !m.wasFittedOn(ctx, train) {
		return s, nearest.ErrOtherRows
	}
	s = simlearn.Support{Rows: slices.Clone(m.labeled), Votes: mat.NewDense(len(m.labeled), len(m.meta.Classes), nil)}
	seen := look(m.meta.Views, scaled)
	for _, p := range m.meta.Parts {
		k, err := m.toLabeled(ctx, p, seen)
		if err != nil {
			return s, err
		}
		// α sums to about 0, so what all labeled rows have in common is no one's doing.
		floats.AddConst(-solving.Sum(k)/float64(len(k)), k)
		for j, similarity := range k {
			floats.AddScaled(s.Votes.RawRowView(j), p.Weight*similarity, p.Alpha.RawRowView(j))
		}
	}
	return s, nil
}

func (m *Model) wasFittedOn(ctx context.Context, train *dataset.Data) bool {
	own := m.landmarks.seen[input]
	rows, err := train.Rows(m.labeled[:compare.Count(own)])
	if err != nil || len(train.Y) != m.meta.Rows {
		return false
	}
	scaled, err := m.intake().of(ctx, rows)
	for i := 0; err == nil && i < compare.Count(own); i++ {
		if !compare.Same(scaled, i, own, i) {
			return false
		}
	}
	return err == nil
}

// toLabeled returns one row's similarity to each labeled row that has an α.
func (m *Model) toLabeled(ctx context.Context, p part, seen sight) ([]float64, error) {
	x, err := seen.rowsIn(ctx, p.ViewNumber)
	if err != nil {
		return nil, err
	}
	if p.Similarity != diffusion {
		k, err := p.between(ctx, x, m.landmarks.seen[p.ViewNumber])
		return k.RawRowView(0), err
	}
	mixes, err := m.graphs[p.ViewNumber].Mixes(ctx, x.(*mat.Dense))
	if err != nil {
		return nil, err
	}
	g, err := m.graphs[p.ViewNumber].Graph(ctx)
	if err != nil {
		return nil, err
	}
	spread, err := g.Diffuse(ctx, mixes[0].Rows, mat.NewDense(len(mixes[0].Rows), 1, mixes[0].Weights), p.Width)
	if err != nil {
		return nil, err
	}
	return frame.Select(spread, m.labeled).RawMatrix().Data, nil
}
