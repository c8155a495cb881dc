package baseline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/search"
)

// SLLCModel is a fitted SLLC classifier. Each problem's A has rank one and is not
// symmetric, so its score is linear in the row. Ties fall as in a [LinearModel].
type SLLCModel struct {
	linear      LinearModel
	left, right *mat.Dense // problem p has A = left_p·right_pᵀ
	center      []float64  // taken from scaled rows before they are compared
}

// Info describes the model.
func (m *SLLCModel) Info() simlearn.Info { return m.linear.Info() }

// Objective returns the objective that A minimises, summed over the problems.
func (m *SLLCModel) Objective() float64 { return m.linear.Objective() }

// Stop says why the fit ended.
func (m *SLLCModel) Stop() simlearn.Stop { return m.linear.Stop() }

// Scores returns Σ_j α_j K(x, u_j) for each raw row, with a column for each problem.
// With two classes, a positive score means the second.
func (m *SLLCModel) Scores(rows mat.Matrix) (simlearn.NamedMatrix, error) {
	return m.linear.Scores(rows)
}

// Predict returns a class name for each raw row.
func (m *SLLCModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.linear.Predict(ctx, rows)
}

// ClassScores makes the model a [simlearn.ScoringModel].
func (m *SLLCModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	return m.linear.ClassScores(ctx, rows)
}

// SetCalibration changes that of the probabilities.
func (m *SLLCModel) SetCalibration(c simlearn.Calibration) { m.linear.SetCalibration(c) }

// A returns the learned matrix. With more than two classes each has its own, one below the other.
func (m *SLLCModel) A() simlearn.NamedMatrix {
	if m.left == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	count, d := m.left.Dims()
	a, names := mat.NewDense(count*d, d, nil), make([]string, count*d)
	for row := range names {
		floats.ScaleTo(a.RawRowView(row), m.left.At(row/d, row%d), m.right.RawRowView(row/d))
		if names[row] = m.linear.meta.Features[row%d]; count > 1 {
			names[row] = m.linear.meta.Classes[row/d] + ": " + names[row]
		}
	}
	return simlearn.NamedMatrix{Matrix: a, Title: "A", RowNames: names, ColumnNames: slices.Clone(m.linear.meta.Features)}
}

// Similarities returns the learned x_iᵀAy_j for raw rows. With more than two
// classes each has an A of its own: see [SLLCModel.ForClass].
func (m *SLLCModel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if meta := m.linear.meta; len(meta.Classes) > 2 {
		return nil, fmt.Errorf("%s learned a similarity for each of its %d classes; choose one with ForClass", meta.Method, len(meta.Classes))
	}
	return rankOne{m, 0}.Similarities(ctx, x, y)
}

// ForClass returns the similarity on raw rows that was learned to set a class against
// the rest. Two classes share one.
func (m *SLLCModel) ForClass(class string) (simlearn.Similarity, error) {
	classes := m.linear.meta.Classes
	switch index := (&dataset.Data{Classes: classes}).ClassIndex(class); {
	case m.left == nil:
		return nil, frame.ErrNotFitted
	case index < 0:
		return nil, fmt.Errorf("the model has no class %q; its classes are %s", class, strings.Join(classes, ", "))
	default:
		return rankOne{m, min(index, m.linear.meta.Problems()-1)}, nil
	}
}

// Space makes the model a [simlearn.SearchModel]. With more than two classes, it is the mean of their similarities.
func (m *SLLCModel) Space() simlearn.Space {
	s := simlearn.Space{Measure: simlearn.Bilinear}
	s.Scale = func(_ context.Context, rows mat.Matrix) (*mat.Dense, error) { return m.linear.meta.Input(rows) }
	if m.left == nil { // Scale then says that the model is empty
		return s
	}
	// A row becomes its products with the left factors and then the right ones, and A pairs those up.
	problems, _ := m.left.Dims()
	factors, a := new(mat.Dense), mat.NewDense(2*problems, 2*problems, nil)
	factors.Stack(m.left, m.right)
	for p := range problems {
		a.Set(p, problems+p, 1/float64(problems))
	}
	s.A = a
	s.Map = func(ctx context.Context, scaled *mat.Dense) (*mat.Dense, error) {
		return solving.Mapped(ctx, solving.Subtract(scaled, m.center), m.linear.meta.Multiplier(factors))
	}
	return s
}

// rankOne is the similarity of one problem.
type rankOne struct {
	*SLLCModel
	problem int
}

func (r rankOne) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	left, err := r.along(ctx, x, r.left)
	if err != nil {
		return nil, err
	}
	right, err := r.along(ctx, y, r.right)
	if err != nil {
		return nil, err
	}
	return search.Kernel{Measure: simlearn.Bilinear}.Similarities(ctx, left, right)
}

// along returns a column of each raw row's product with the problem's factor.
func (r rankOne) along(ctx context.Context, rows mat.Matrix, factors *mat.Dense) (*mat.Dense, error) {
	scaled, err := r.linear.meta.Input(rows)
	if err != nil {
		return nil, err
	}
	factor := r.linear.meta.Multiplier(frame.Select(factors, []int{r.problem}))
	return linalg.Mapped(ctx, factor, solving.Subtract(scaled, r.center))
}

const sllcKind = "sllc model"

func init() { registry.AddModel[SLLCModel](sllcKind) }

// MarshalBinary returns the saved form.
func (m *SLLCModel) MarshalBinary() ([]byte, error) {
	if m.left == nil {
		return nil, frame.ErrNotFitted
	}
	w := m.linear.write()
	w.Matrix("left", m.left)
	w.Matrix("right", m.right)
	w.Floats("center", m.center, len(m.center))
	return w.Finish(sllcKind, m.linear.meta)
}

// UnmarshalBinary reads the saved form.
func (m *SLLCModel) UnmarshalBinary(content []byte) error {
	r := archive.Open(content)
	read := SLLCModel{linear: readLinear(r, sllcKind)}
	count, d := read.linear.meta.Problems(), len(read.linear.meta.Features)
	read.left, read.right = r.Matrix("left", count, d), r.Matrix("right", count, d)
	if read.center = r.Floats("center", 1, d); r.Err() == nil {
		*m = read
	}
	return r.Err()
}
