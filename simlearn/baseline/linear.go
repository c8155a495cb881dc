package baseline

import (
	"context"
	"encoding/json"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// LinearModel is a fitted SVM or logistic regression. It scores a scaled row x by
// w·x + b for each class, and the largest score wins. Equal scores go to the class
// whose first labeled row comes first, so renaming the classes changes no tie.
type LinearModel struct {
	meta    linearMeta
	weights *mat.Dense // a row for each problem
	biases  []float64
}

type linearMeta struct {
	solving.Meta
	TieOrder []int `json:"tie_order"`
}

// linearModel makes a model of rows (w, b) that score centred rows.
func linearModel(ctx context.Context, t *solving.Training, s solving.Settings, objective float64, solution *mat.Dense) (*LinearModel, error) {
	count, d := solution.RawMatrix().Rows, len(t.Features)
	weights, biases := mat.DenseCopyOf(solution.Slice(0, count, 0, d)), make([]float64, count)
	for p := range biases {
		biases[p] = solution.At(p, d) - floats.Dot(weights.RawRowView(p), t.Mean)
	}
	if err := t.CheckFinite(objective, weights.RawMatrix().Data); err != nil {
		return nil, err
	}
	m := &LinearModel{meta: linearMeta{t.MetaOf(s, objective), t.TieOrder()}, weights: weights, biases: biases}
	if t.Stop == "" { // a run starts from weights of zero
		return m, nil
	}
	notes, err := t.DoubtAnswers(func(x mat.Matrix) (*mat.Dense, error) { return m.scoresOfScaled(ctx, x) })
	if err != nil {
		return nil, err
	}
	m.meta.Notes = append(m.meta.Notes, notes...)
	return m, nil
}

// withOnes returns the centred labeled rows, and a last column of ones for the bias.
func withOnes(t *solving.Training) *mat.Dense {
	n, d := t.Centred.Dims()
	x := mat.NewDense(n, d+1, nil)
	x.Copy(t.Centred)
	for i := range n {
		x.Set(i, d, 1)
	}
	return x
}

// Info describes the model.
func (m *LinearModel) Info() simlearn.Info { return m.meta.Describe() }

// Objective returns the method's objective on the training rows, summed over the problems.
func (m *LinearModel) Objective() float64 { return m.meta.Objective }

// Stop says why the fit ended.
func (m *LinearModel) Stop() simlearn.Stop { return m.meta.Stop }

// A returns the weights of the scaled features, with a row for each class, or one row for two classes.
func (m *LinearModel) A() simlearn.NamedMatrix {
	if m.weights == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	return simlearn.NamedMatrix{Matrix: mat.DenseCopyOf(m.weights), Title: "weights", RowNames: m.meta.ProblemNames(), ColumnNames: slices.Clone(m.meta.Features)}
}

// Biases returns b for each row of [LinearModel.A].
func (m *LinearModel) Biases() []float64 { return slices.Clone(m.biases) }

// Scores returns w·x + b for each raw row, with a column for each row of [LinearModel.A].
// With two classes, a positive score means the second.
func (m *LinearModel) Scores(rows mat.Matrix) (simlearn.NamedMatrix, error) {
	scores, err := m.scores(context.Background(), rows)
	if err != nil {
		return simlearn.NamedMatrix{}, err
	}
	return simlearn.NamedMatrix{Matrix: scores, Title: "scores", ColumnNames: m.meta.ProblemNames()}, nil
}

func (m *LinearModel) scores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.TakeAs(rows, solving.Narrow)
	if err != nil {
		return nil, err
	}
	return m.scoresOfScaled(ctx, x)
}

func (m *LinearModel) scoresOfScaled(ctx context.Context, x mat.Matrix) (scores *mat.Dense, err error) {
	if dense, isDense := x.(*mat.Dense); isDense {
		scores, err = linalg.Mapped(ctx, m.meta.Multiplier(m.weights), dense)
	} else {
		scores, err = linalg.Product(ctx, x, m.weights.T())
	}
	if err != nil {
		return nil, err
	}
	for i := range scores.RawMatrix().Rows {
		floats.Add(scores.RawRowView(i), m.biases)
	}
	return scores, nil
}

// Predict returns a class name for each raw row.
func (m *LinearModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.scores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(frame.Winners(scores, m.meta.TieOrder)), nil
}

// ClassScores makes the model a [simlearn.ScoringModel]. Those of logistic regression are its own log-odds.
func (m *LinearModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	scores, err := m.scores(ctx, rows)
	if err != nil {
		return nil, err
	}
	var settings LogisticSettings
	if json.Unmarshal(m.meta.Settings, &settings) == nil && settings.MaxRounds > 0 { // a file tells its method by its settings alone
		return frame.ClassScores(scores, m.meta.TieOrder, 1), nil
	}
	return frame.ClassScores(scores, m.meta.TieOrder, frame.HingeSharpness), nil
}

// SetCalibration changes that of the probabilities.
func (m *LinearModel) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

const linearKind = "linear model"

func init() { registry.AddModel[LinearModel](linearKind) }

// MarshalBinary returns the saved form.
func (m *LinearModel) MarshalBinary() ([]byte, error) {
	if m.weights == nil {
		return nil, frame.ErrNotFitted
	}
	return m.write().Finish(linearKind, m.meta)
}

func (m *LinearModel) write() *archive.Writer {
	var w archive.Writer
	w.Matrix("weights", m.weights)
	w.Floats("biases", m.biases, 1)
	return &w
}

// UnmarshalBinary reads the saved form.
func (m *LinearModel) UnmarshalBinary(content []byte) error {
	r := archive.Open(content)
	if read := readLinear(r, linearKind); r.Err() == nil {
		*m = read
	}
	return r.Err()
}

func readLinear(r *archive.Reader, kind string) (m LinearModel) {
	r.Meta(kind, &m.meta)
	r.Require(m.meta.IsSound() && !objects.Are(m.meta.Kind), "its features, classes and scaling disagree")
	r.Require(m.meta.IsTieOrder(m.meta.TieOrder), "tie_order does not list each class once")
	m.weights = r.Matrix("weights", m.meta.Problems(), len(m.meta.Features))
	m.biases = r.Floats("biases", m.meta.Problems(), 1)
	return m
}
