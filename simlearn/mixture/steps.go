package mixture

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// part is a candidate with its classifier, which scores a row x by Σ_j K(x, x_j)·Alpha_j + Offsets.
type part struct {
	Candidate
	ViewNumber int `json:"view_number"`
	// Width is the unit of a distance, or under diffusion the chance that a walk goes on.
	Width   float64    `json:"width"`
	Offsets []float64  `json:"offsets"`
	Alpha   *mat.Dense `json:"-"` // for the first labeled rows
	Field   *mat.Dense `json:"-"` // under diffusion, that sum for every training row
}

// fitted is a part with what only the fit needs.
type fitted struct {
	Part      part
	Evidence  float64    // −Inf if it tells no labeled rows apart
	Scores    *mat.Dense // of the panel
	Unreached int        // the rows that its graph joins to no label
}

type mixture struct {
	State struct {
		Fixed, Learned []fitted // those under A are of the latest round only
		A              view
	}

	settings Settings
	*training
}

// Begin makes the settings a [fit.Method].
func (s Settings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	if err := cmp.Or(s.Check(), train.Check()); err != nil {
		return nil, err
	}
	t, err := newTraining(ctx, s, train)
	return &mixture{settings: s, training: t}, err
}

// open fits the views, which a run at step 0 has no need of.
func (m *mixture) open(ctx context.Context) error {
	if m.catalogue != nil {
		return nil
	}
	c, err := m.newCatalogue(ctx)
	if err == nil {
		m.catalogue = c
	}
	return err
}

func (m *mixture) Step(ctx context.Context, step int) (_ simlearn.Stop, err error) {
	if err := m.open(ctx); err != nil {
		return "", err
	}
	plan, state := m.catalogue.plan, &m.State
	quiet := simlearn.WithProgress(ctx, nil)
	var next fitted
	switch late := step - len(plan); {
	case late <= 0:
		next, err = m.fitSlot(quiet, plan[step-1])
		state.Fixed = append(state.Fixed, next)
	case late%2 == 1:
		state.A, err = m.learnA(quiet, (late+1)/2)
		if err == nil {
			next, err = m.fitSlot(quiet, slot{m.learnedView(), gaussian})
		}
		state.Learned = []fitted{next}
	default:
		next, err = m.fitSlot(quiet, slot{m.learnedView(), diffusion})
		state.Learned = append(state.Learned, next)
	}
	steps := len(plan) + 2*m.settings.Rounds
	solving.ReportShare(ctx, float64(step)/float64(steps))
	if step == steps {
		return simlearn.AllCandidates, err
	}
	return "", err
}

// learnedView is the number of A's view, which comes after the fixed ones.
func (m *mixture) learnedView() int { return len(m.catalogue.views) }

func (m *mixture) panelIn(ctx context.Context, view int) (mat.Matrix, error) {
	if view != m.learnedView() {
		return m.catalogue.rowsIn(ctx, view)
	}
	base, err := m.catalogue.in(ctx, m.State.A.From)
	if err != nil {
		return nil, err
	}
	return m.State.A.apply(ctx, base)
}

func (m *mixture) views() []view {
	if m.State.A.Map == nil {
		return m.catalogue.views
	}
	return append(slices.Clip(m.catalogue.views), m.State.A)
}

func (m *mixture) fitSlot(ctx context.Context, s slot) (f fitted, err error) {
	f.Part = part{ViewNumber: s.view}
	f.Part.View, f.Part.Similarity, f.Part.Learned = m.views()[s.view].Name, s.similarity, s.view == m.learnedView()
	if s.similarity == diffusion {
		err = m.fitDiffusion(ctx, &f)
	} else {
		err = m.fitKernel(ctx, &f)
	}
	if err == nil {
		m.standardise(&f)
	}
	return f, err
}

// standardise takes most of the shift from the labeled rows' mean score to the panel's, which few labels leave
// to chance, and the rest of which may be a true excess of one class. It then brings the scores to a size of 1.
func (m *mixture) standardise(f *fitted) {
	const trust = 0.7
	classes := len(m.Classes)
	shift := meanOf(f.Scores)
	floats.Sub(shift, meanOf(f.Scores.Slice(0, m.landmarks, 0, classes).(*mat.Dense)))
	floats.AddScaled(f.Part.Offsets, -trust, shift)
	for i := range m.panel {
		floats.Add(f.Scores.RawRowView(i), f.Part.Offsets)
	}
	factor := inverseSize(f.Scores)
	floats.Scale(factor, f.Part.Offsets)
	for _, scaled := range []*mat.Dense{f.Scores, f.Part.Alpha, f.Part.Field} {
		if scaled != nil {
			floats.Scale(factor, scaled.RawMatrix().Data)
		}
	}
}

// inverseSize is one over the root mean square, or 0 if there is nothing but rounding.
func inverseSize(scores *mat.Dense) float64 {
	values := scores.RawMatrix().Data
	size := math.Sqrt(floats.Dot(values, values) / float64(len(values)))
	if size < 1e-12 {
		return 0
	}
	return 1 / size
}

// weighed returns the parts with their weights, and the panel's scores under them.
// The fixed ones share by their evidence. The labels cannot judge those that were learned from them, which share equally.
func (m *mixture) weighed() (parts []part, scores *mat.Dense) {
	const learnedShare, sharpness = 0.6, 14
	scores = mat.NewDense(len(m.panel), len(m.Classes), nil)
	add := func(f fitted, weight float64) {
		f.Part.Weight = weight
		parts = append(parts, f.Part)
		floats.AddScaled(scores.RawMatrix().Data, weight, f.Scores.RawMatrix().Data)
	}
	var odds []float64
	for _, f := range m.State.Fixed {
		odds = append(odds, max(-1e6, f.Evidence*sharpness/float64(m.judges)))
	}
	if odds == nil {
		return nil, scores
	}
	solving.Exponentiate(odds, floats.Max(odds))
	fixedShare := 1.0
	if m.State.Learned != nil {
		fixedShare -= learnedShare
	}
	for at, f := range m.State.Fixed {
		add(f, fixedShare*odds[at]/solving.Sum(odds))
	}
	for _, f := range m.State.Learned {
		add(f, learnedShare/float64(len(m.State.Learned)))
	}
	return parts, scores
}

func (m *mixture) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	model := &Model{graphs: map[int]graph.Rows{}, labeled: m.labeled, references: m.intake.references}
	model.meta = modelMeta{Frame: m.Frame, Settings: m.settings, TieOrder: m.TieOrder(), Rows: len(m.classes), Objects: m.intake.kernel}
	model.meta.Backend = usage.Name(ctx, search.BackendOf(ctx))
	model.meta.Parts, _ = m.weighed()
	if model.meta.Parts != nil {
		if err := m.open(ctx); err != nil {
			return nil, err
		}
		model.meta.Views = m.views()
	}
	var unreached []int
	for _, f := range slices.Concat(m.State.Fixed, m.State.Learned) {
		if f.Part.Field == nil {
			continue
		}
		points, err := m.everyRow(ctx, m.views(), f.Part.ViewNumber)
		if err != nil {
			return nil, err
		}
		model.graphs[f.Part.ViewNumber], unreached = graph.Of(points, m.k), append(unreached, f.Unreached)
	}
	if unreached != nil && slices.Min(unreached) > 0 {
		model.meta.Notes = append(slices.Clip(m.Notes), doubt.UnreachedRows.Note(slices.Min(unreached)))
	}
	places := make([]int, m.landmarks)
	for i := range places {
		places[i] = i
	}
	return model, model.setLandmarks(ctx, compare.Pick(m.scaled, places))
}
