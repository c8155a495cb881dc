package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	checks "github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Rule scores a scaled row x by Σ_j α_j K(x, u_j) + b, as JSL does.
// With the bilinear kernel, one landmark w and α = 1, that is the linear rule w·x + b.
type Rule struct {
	Kernel    search.Kernel
	Landmarks *mat.Dense // the u_j
	Alpha     []float64
	Bias      float64
}

// Problems returns the labels of each class against the rest, as +1 and −1 for the rows of X.
// Two classes are one problem, in which the second is +1.
func (t *Training) Problems() (signs [][]float64) {
	if t.inner == nil {
		return nil
	}
	for problem := range t.inner.Problems() {
		signs = append(signs, t.inner.Signs(problem))
	}
	return signs
}

// OneVsRest returns the classifier that has a rule for each of [Training.Problems], and copies them. The largest
// score wins, and of two classes a positive one means the second. A tie goes to the class that was labeled first.
func (t *Training) OneVsRest(ctx context.Context, rules []Rule) (simlearn.Model, error) {
	if t.inner == nil {
		return nil, errNotPrepared
	}
	m := &ruleModel{meta: ruleMeta{Frame: t.frame(ctx), TieOrder: t.inner.TieOrder()}, rules: rules}
	if err := m.check(); err != nil {
		return nil, err
	}
	m.rules = nil
	for _, rule := range rules {
		rule.Landmarks, rule.Alpha = mat.DenseCopyOf(rule.Landmarks), append([]float64(nil), rule.Alpha...)
		_, isDiagonal := rule.Kernel.A.(mat.Diagonal)
		if rule.Kernel.A != nil {
			rule.Kernel.A = exact.MatrixOf(rule.Kernel.A).Gonum()
		}
		m.rules = append(m.rules, rule)
		m.meta.Rules = append(m.meta.Rules, ruleNumbers{rule.Kernel.Measure, rule.Kernel.Variance, rule.Bias, rule.Kernel.A != nil, isDiagonal})
	}
	return m, nil
}

type ruleModel struct {
	meta  ruleMeta
	rules []Rule
}

type ruleMeta struct {
	frame.Frame
	TieOrder []int         `json:"tie_order"`
	Rules    []ruleNumbers `json:"rules"`
}

// ruleNumbers is all of a rule but its matrices.
type ruleNumbers struct {
	Measure  simlearn.Measure `json:"similarity"`
	Variance float64          `json:"variance"`
	Bias     float64          `json:"bias"`
	HasA     bool             `json:"has_a"`
	Diagonal bool             `json:"diagonal"`
}

func (m *ruleModel) check() error {
	if len(m.rules) != m.meta.Problems() {
		return fmt.Errorf("there are %d rules; %d classes need %d", len(m.rules), len(m.meta.Classes), m.meta.Problems())
	}
	for i, rule := range m.rules {
		if err := rule.check(len(m.meta.Features)); err != nil {
			return fmt.Errorf("rule %d: %w", i, err)
		}
	}
	return nil
}

func (r Rule) check(features int) error {
	if checks.IsEmpty(r.Landmarks) || len(r.Alpha) != r.Landmarks.RawMatrix().Rows {
		return fmt.Errorf("it has %d values of α; it needs one for each landmark, and at least one", len(r.Alpha))
	}
	if size := floats.Norm(r.Alpha, 1) + math.Abs(r.Bias); !(size <= math.MaxFloat64) {
		return fmt.Errorf("α and the bias sum to %v; take smaller steps, or scale the rows", size)
	}
	if err := checkMatrix("Landmarks", r.Landmarks, len(r.Alpha), features); err != nil {
		return err
	}
	return r.Kernel.Check(r.Landmarks.Slice(0, 1, 0, features), r.Landmarks) // one query, as they come a few at a time
}

func (m *ruleModel) Info() simlearn.Info { return m.meta.Describe() }

func (m *ruleModel) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

func (m *ruleModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.ClassScores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(frame.Winners(scores, m.meta.TieOrder)), nil
}

func (m *ruleModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.Input(rows)
	if err != nil {
		return nil, err
	}
	count, features := x.Dims()
	scores := mat.NewDense(count, len(m.rules), nil)
	for problem, rule := range m.rules {
		block := 1 + 1<<20/len(rule.Alpha) // rows whose similarities are held at once
		for from := 0; from < count; from += block {
			to := min(count, from+block)
			k, err := rule.Kernel.Similarities(ctx, x.Slice(from, to, 0, features), rule.Landmarks)
			if err != nil {
				return nil, err
			}
			for i := from; i < to; i++ {
				scores.Set(i, problem, floats.Dot(k.RawRowView(i-from), rule.Alpha)+rule.Bias)
			}
		}
	}
	return frame.ClassScores(scores, m.meta.TieOrder, frame.HingeSharpness), nil
}

const ruleKind = "kit one-vs-rest model"

func init() { registry.AddModel[ruleModel](ruleKind) }

func (m *ruleModel) MarshalBinary() ([]byte, error) {
	var w archive.Writer
	for i, rule := range m.rules {
		w.Matrix(fmt.Sprint("landmarks_", i), rule.Landmarks)
		w.Floats(fmt.Sprint("alpha_", i), rule.Alpha, 1)
		if a := exact.MatrixOf(rule.Kernel.A); a.Size > 0 {
			w.Floats(fmt.Sprint("a_", i), a.Values, a.Size)
		}
	}
	return w.Finish(ruleKind, m.meta)
}

func (m *ruleModel) UnmarshalBinary(content []byte) error {
	file := archive.Open(content)
	file.Meta(ruleKind, &m.meta)
	file.Require(m.meta.IsSound(), "its features, classes and scaling disagree")
	file.Require(m.meta.IsTieOrder(m.meta.TieOrder), "tie_order does not list each class once")
	features := len(m.meta.Features)
	for i, saved := range m.meta.Rules {
		rule := Rule{Kernel: search.Kernel{Measure: saved.Measure, Variance: saved.Variance}, Bias: saved.Bias}
		rule.Alpha = file.Floats(fmt.Sprint("alpha_", i), archive.Any, 1)
		rule.Landmarks = file.Matrix(fmt.Sprint("landmarks_", i), len(rule.Alpha), features)
		if saved.HasA {
			rule.Kernel.A = nearest.ReadSquare(file, fmt.Sprint("a_", i), features, saved.Diagonal).Gonum()
		}
		m.rules = append(m.rules, rule)
	}
	if file.Err() == nil {
		file.Fail(m.check())
	}
	return file.Err()
}
