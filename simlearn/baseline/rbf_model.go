package baseline

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

type rbfModel struct {
	meta    rbfMeta
	center  []float64  // taken from scaled rows
	vectors *mat.Dense // the support vectors, centred
	classes []int      // of each
	alpha   *mat.Dense // each one's multiplier against each class
	biases  []float64  // for the first class of each pair
}

type rbfMeta struct {
	solving.Meta
	TieOrder []int   `json:"tie_order"`
	Gamma    float64 `json:"gamma"`
}

// pairs go by the order of ties, so that the classes' names play no part.
func (m *rbfModel) pairs() (pairs [][2]int) {
	for at, first := range m.meta.TieOrder {
		for _, second := range m.meta.TieOrder[at+1:] {
			pairs = append(pairs, [2]int{first, second})
		}
	}
	return pairs
}

func (m *rbfModel) keepSupport(t *solving.Training, alpha *mat.Dense) {
	var rows []int
	for i, class := range t.Y {
		if floats.Max(alpha.RawRowView(i)) > 0 {
			rows, m.classes = append(rows, i), append(m.classes, class)
		}
	}
	m.vectors, m.alpha = frame.Select(t.Centred, rows), frame.Select(alpha, rows)
}

func (m *rbfModel) Info() simlearn.Info { return m.meta.Describe() }

func (m *rbfModel) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

func (m *rbfModel) Objective() float64 { return m.meta.Objective }

func (m *rbfModel) Stop() simlearn.Stop { return m.meta.Stop }

func (m *rbfModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.ClassScores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(frame.Winners(scores, m.meta.TieOrder)), nil
}

func (m *rbfModel) centred(rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.Input(rows)
	if err != nil {
		return nil, err
	}
	return solving.Subtract(x, m.center), nil
}

// ClassScores gives each class its margin against its strongest rival.
func (m *rbfModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.centred(rows)
	if err != nil {
		return nil, err
	}
	return m.scoresOfCentred(ctx, x)
}

func (m *rbfModel) scoresOfCentred(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	count, features := x.Dims()
	scores, pairs := mat.NewDense(count, len(m.meta.Classes), nil), m.pairs()
	err := parallel.Ranges(ctx, count, 48+1<<19/len(m.classes), func(from, to int) error {
		k, err := solving.Gaussians(ctx, x.Slice(from, to, 0, features).(*mat.Dense), m.vectors, m.meta.Gamma)
		for i := from; i < to && err == nil; i++ {
			m.score(scores.RawRowView(i), k.RawRowView(i-from), pairs)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

func (m *rbfModel) score(scores, similarities []float64, pairs [][2]int) {
	against := mat.NewDense(len(scores), len(scores), nil) // what each class's vectors say against each other class
	for j, class := range m.classes {
		floats.AddScaled(against.RawRowView(class), similarities[j], m.alpha.RawRowView(j))
	}
	wins := make([]float64, len(scores))
	floats.AddConst(math.Inf(1), scores)
	for p, pair := range pairs {
		first, second := pair[0], pair[1]
		margin := against.At(first, second) - against.At(second, first) + m.biases[p]
		scores[first], scores[second] = min(scores[first], margin), min(scores[second], -margin)
		if margin >= 0 {
			wins[first]++
		} else {
			wins[second]++
		}
	}
	frame.Favour(scores, frame.Winners(mat.NewDense(1, len(wins), wins), m.meta.TieOrder)[0])
	floats.Scale(frame.HingeSharpness, scores)
}

// Support measures each class against the winner, so the winner's lead over one is their pair's margin, less its bias.
func (m *rbfModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	x, err := m.centred(row)
	if err != nil {
		return s, err
	}
	all, err := m.centred(train)
	if err != nil {
		return s, err
	}
	k, err := solving.Gaussians(ctx, x, m.vectors, m.meta.Gamma)
	if err != nil {
		return s, err
	}
	scores := make([]float64, len(m.meta.Classes))
	m.score(scores, k.RawRowView(0), m.pairs())
	winner := floats.MaxIdx(scores)
	s.Votes = mat.NewDense(len(m.classes), len(scores), nil)
	for j, class := range m.classes {
		if class == winner {
			floats.ScaleTo(s.Votes.RawRowView(j), -k.At(0, j), m.alpha.RawRowView(j))
		} else {
			s.Votes.Set(j, class, k.At(0, j)*m.alpha.At(j, winner))
		}
	}
	s.Rows, err = nearest.Find(ctx, m.vectors, all)
	return s, err
}

const rbfKind = "rbf-svm model"

func init() { registry.AddModel[rbfModel](rbfKind) }

func (m *rbfModel) MarshalBinary() ([]byte, error) {
	var w archive.Writer
	w.Floats("center", m.center, len(m.center))
	w.Matrix("vectors", m.vectors)
	w.Ints("classes", m.classes, 1)
	w.Matrix("alpha", m.alpha)
	w.Floats("biases", m.biases, 1)
	return w.Finish(rbfKind, m.meta)
}

func (m *rbfModel) UnmarshalBinary(content []byte) error {
	r := archive.Open(content)
	r.Meta(rbfKind, &m.meta)
	r.Require(m.meta.IsSound() && m.meta.IsTieOrder(m.meta.TieOrder), "its features, classes and scaling disagree")
	r.Require(m.meta.Gamma > 0, "its gamma is not above 0")
	features, classes := len(m.meta.Features), len(m.meta.Classes)
	m.center, m.classes = r.Floats("center", 1, features), r.Ints("classes", archive.Any, 1, 0, classes)
	m.vectors, m.alpha = r.Matrix("vectors", len(m.classes), features), r.Matrix("alpha", len(m.classes), classes)
	m.biases = r.Floats("biases", classes*(classes-1)/2, 1)
	return r.Err()
}
