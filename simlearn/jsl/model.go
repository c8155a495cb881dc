package jsl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Model is a fitted JSL classifier. Equal scores go to the class whose first
// labeled row comes first, so renaming the classes changes no tie.
//
// Tuning can give a blend of several fits. Its scores and predictions come from all its
// [Model.Members], and its A, similarity and objective are those of the heaviest.
type Model struct {
	meta   modelMeta
	kernel kernel
	a      [][]float64 // by problem
	alpha  []weights

	shaper  shaper
	anchors mat.Matrix // scaled rows, which the shaper was fitted on
	members []Member   // of a blend, whose other fields are the first member's
}

type modelMeta struct {
	frame.Frame
	Settings  Settings        `json:"settings"`
	Objective float64         `json:"objective"`
	Stop      simlearn.Stop   `json:"stop"`
	TieOrder  []int           `json:"tie_order"`          // the classes by their first labeled row
	Variance  float64         `json:"variance,omitempty"` // σ² of the gaussian
	Offsets   []float64       `json:"offsets,omitempty"`  // by problem
	Objects   *compare.Kernel `json:"objects,omitempty"`  // their similarity
}

func (r *Run) model(step int) *Model {
	m := &Model{kernel: *r.kernel, shaper: r.train.shaper, anchors: r.train.anchors, meta: modelMeta{Frame: r.train.Frame, Settings: r.settings, Stop: r.stop(step), Variance: r.kernel.variance}}
	for _, s := range r.states[step] {
		m.a, m.alpha = append(m.a, s.a), append(m.alpha, s.alpha)
		m.meta.Objective += s.objective
	}
	m.meta.TieOrder = r.train.TieOrder()
	m.meta.Notes = slices.Clip(m.meta.Notes)
	if own, isOfObjects := r.kernel.objectKernel(); isOfObjects {
		m.meta.Objects = &own
		m.meta.Notes = append(m.meta.Notes, fmt.Sprintf("K is %s, to %d landmarks, and γ is %g", own.Formula(), len(r.landmarkRows), r.settings.Gamma))
	}
	if note := r.landmarksNote(); note != "" {
		m.meta.Notes = append(m.meta.Notes, note)
	}
	if m.meta.Stop == simlearn.MaxRounds {
		m.meta.Notes = append(m.meta.Notes, doubt.RunUnfinished.Note(simlearn.MaxRounds))
	}
	return m
}

// doubtOneClass notes a last model that tells no rows apart. A wrong row has a loss of 1 or more, so most fits need no look.
func (r *Run) doubtOneClass(ctx context.Context, m *Model, step int) error {
	loss := 0.0
	for _, s := range r.states[step] {
		loss += s.loss
	}
	if m.meta.Stop == "" || loss < float64(len(r.train.Y)-slices.Max(r.train.Sizes)) {
		return nil
	}
	scores, err := m.shapedScores(ctx, r.train.AnyLabeled)
	if err != nil {
		return err
	}
	if winners := m.winners(scores); slices.Min(winners) == slices.Max(winners) {
		m.meta.Notes = append(m.meta.Notes, doubt.OneClass.Note(r.train.Classes[winners[0]]))
	}
	return nil
}

// landmarksNote says why there are fewer landmarks than were asked for, if there are.
func (r *Run) landmarksNote() string {
	asked, got := r.settings.Landmarks.asked(&r.train.Training), len(r.landmarkRows)
	switch {
	case got == asked:
		return ""
	case got == r.settings.mostLandmarks(len(r.train.Y)):
		return fmt.Sprintf("the gaussian needs a matrix of labeled rows by landmarks, so %d of the %d landmarks were drawn at random; the mahalanobis similarity takes any number", got, asked)
	}
	return fmt.Sprintf("only %d of the %d landmarks are distinct rows", got, asked)
}

// Info describes the model.
func (m *Model) Info() simlearn.Info {
	info := m.meta.Describe()
	if m.meta.Stop == simlearn.ZeroLoss && len(m.members) == 0 { // a blend has the stop of its first member only
		info.Warnings = append(info.Warnings, doubt.ZeroLoss)
	}
	return info
}

// Objective returns the objective on the training rows, summed over the problems.
func (m *Model) Objective() float64 { return m.meta.Objective }

// Variance returns the gaussian's σ², in the units of the scaled rows, or 0 for another similarity.
func (m *Model) Variance() float64 { return m.meta.Variance }

// Stop says why the run ended. It is empty for a model taken from the middle of one.
func (m *Model) Stop() simlearn.Stop { return m.meta.Stop }

// A returns the diagonal of A, with a row for each problem. It is no measure of a
// feature's importance: under the bilinear similarity, cA and α/c score the same.
//
// A full A comes whole, d × d, with those of further problems below it.
// A similarity of the user's own or of objects has no A, and the matrix is empty. That of gesl is its edit costs.
func (m *Model) A() simlearn.NamedMatrix {
	if m.meta.Objects != nil && m.meta.Objects.Costs != nil {
		return costMatrix(m.meta.Objects.Costs)
	}
	if m.kernel.own != nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	if m.kernel.full {
		return m.fullA()
	}
	return m.perProblem("diagonal of A", m.columns(), func(c int) []float64 { return m.a[c] })
}

func (m *Model) columns() []string { return m.meta.Settings.Shape.columns(m.meta.Features) }

func (m *Model) fullA() simlearn.NamedMatrix {
	features := m.columns()
	names := slices.Clone(features)
	if len(m.a) > 1 {
		names = nil
		for _, class := range m.meta.Classes {
			for _, feature := range features {
				names = append(names, class+": "+feature)
			}
		}
	}
	return simlearn.NamedMatrix{Matrix: mat.NewDense(len(names), len(features), slices.Concat(m.a...)), Title: "A", RowNames: names, ColumnNames: slices.Clone(features)}
}

func (m *Model) perProblem(title string, columns []string, row func(problem int) []float64) simlearn.NamedMatrix {
	if len(m.a) == 0 {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	values := mat.NewDense(len(m.a), len(columns), nil)
	for c := range m.a {
		values.SetRow(c, row(c))
	}
	return simlearn.NamedMatrix{Matrix: values, Title: title, RowNames: m.meta.ProblemNames(), ColumnNames: columns}
}

// Scores returns f(x) for each raw row, with a column for each problem.
// With two classes, a positive score means the second.
func (m *Model) Scores(rows mat.Matrix) (simlearn.NamedMatrix, error) {
	scores, err := m.scores(context.Background(), rows)
	if err != nil {
		return simlearn.NamedMatrix{}, err
	}
	return simlearn.NamedMatrix{Matrix: scores, Title: "scores", ColumnNames: m.meta.ProblemNames()}, nil
}

func (m *Model) scores(ctx context.Context, rows mat.Matrix) (scores *mat.Dense, err error) {
	if m.members != nil {
		scores, err = m.blendedScores(ctx, rows)
	} else {
		scores, err = m.scoresOnce(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	return m.addOffsets(scores), nil
}

// shapedScores returns Σ_j α_j K_A(x, u_j) for shaped rows.
func (m *Model) shapedScores(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if m.kernel.isDense() && m.kernel.isWideGaussian() {
		return m.kernel.expandedScores(ctx, x.(*mat.Dense), m.a, m.alpha)
	}
	if m.kernel.own != nil && len(m.a) > 1 { // the problems share landmarks
		ctx = objects.Remember(ctx, nil)
	}
	scores := mat.NewDense(compare.Count(x), len(m.a), nil)
	for c, a := range m.a {
		column, err := m.kernel.scores(ctx, x, a, m.alpha[c])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		scores.SetCol(c, column)
	}
	return scores, nil
}

// Predict returns a class name for each raw row.
func (m *Model) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.scores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(m.winners(scores)), nil
}

func (m *Model) winners(scores *mat.Dense) []int { return frame.Winners(scores, m.meta.TieOrder) }
