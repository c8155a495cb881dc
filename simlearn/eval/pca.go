package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

// PCA returns a learner that projects the rows on their first principal components, and then fits the given one.
// The components come from the training rows alone, as [dataset.FitPCA] finds them. The model, a [*PCAModel],
// carries them, and so takes raw rows.
//
// The learner keeps its name, settings and grid, and gains the setting "pca". To step on components, see [dataset.Split.PCA].
func PCA(components int, learner simlearn.Learner) simlearn.Learner {
	switch l := learner.(type) {
	case nil:
		return nil
	case tuned:
		return tuned{PCA(components, l.base), l.axes}
	case reduced:
		return reduced{min(components, l.Components), l.base}
	}
	return reduced{components, learner}
}

const pcaSetting = "pca"

// reduced is a learner after a PCA.
type reduced struct {
	Components int `json:"pca"`
	base       simlearn.Learner
}

// unreduced undoes [PCA] on a learner that is not tuned, and passes any other through with 0 components.
func unreduced(learner simlearn.Learner) (base simlearn.Learner, components int) {
	if r, isReduced := learner.(reduced); isReduced {
		return r.base, r.Components
	}
	return learner, 0
}

func componentsOf(learner simlearn.Learner) int {
	base, _ := untuned(learner)
	_, components := unreduced(base)
	return components
}

func (r reduced) Name() string { return r.base.Name() }

func (r reduced) Grid() []simlearn.Axis { return ownGrid(r.base) }

func (r reduced) Check() error {
	err := check.Between(pcaSetting, r.Components, 1, math.MaxInt)
	if settings, checks := r.base.(simlearn.Checker); checks {
		err = cmp.Or(err, settings.Check())
	}
	return err
}

// projection is a PCA, and its training rows on it.
type projection struct {
	pca   *dataset.PCA
	train *dataset.Data
}

func (r reduced) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := cmp.Or(r.Check(), train.Check()); err != nil {
		return nil, err
	}
	type key struct {
		data       grid.Identity
		components int
	}
	g := grid.Of(ctx)
	p, err := grid.Once(g, key{g.Identify(train), r.Components}, func() (projection, error) { return r.project(ctx, train) })
	if err == nil && !isOurs(r.base) { // a user's learner may change its rows, which a grid shares
		p.train, err = p.pca.Apply(ctx, train)
	}
	if err != nil {
		return nil, err
	}
	inner, err := r.base.Fit(ctx, p.train)
	if err != nil {
		return nil, err
	}
	return newPCAModel(r.Name(), p.pca, train, inner), nil
}

func (r reduced) project(ctx context.Context, train *dataset.Data) (p projection, err error) {
	const task = "finding principal components"
	simlearn.Report(ctx, simlearn.Progress{Task: task, Total: 1})
	p.pca, err = dataset.FitPCA(ctx, train, r.Components)
	if err != nil {
		return p, err
	}
	p.train, err = p.pca.Apply(ctx, train)
	simlearn.Report(ctx, simlearn.Progress{Task: task, Done: 1, Total: 1})
	return p, err
}

// combinerOf returns what combines the models of a learner's grid, if anything does.
func combinerOf(learner simlearn.Learner) (c simlearn.Combiner, combines bool) {
	base, components := unreduced(learner)
	c, combines = base.(simlearn.Combiner)
	if combines && components != 0 {
		c = reducedCombiner{c}
	}
	return c, combines
}

// reducedCombiner combines models that lie behind one PCA. Of models behind several, the best is kept.
type reducedCombiner struct{ base simlearn.Combiner }

func (c reducedCombiner) Combine(models []simlearn.Model, accuracies []float64) (simlearn.Model, error) {
	combined := *models[0].(*PCAModel)
	if slices.ContainsFunc(models, func(m simlearn.Model) bool { return m.(*PCAModel).pca != combined.pca }) {
		return nil, nil
	}
	inners := make([]simlearn.Model, len(models))
	for i, m := range models {
		inners[i] = m.(*PCAModel).inner
	}
	inner, err := c.base.Combine(inners, accuracies)
	if inner == nil || err != nil {
		return nil, err
	}
	combined.inner = inner
	return &combined, nil
}

// sharedComponents returns the number of components that every learner has, or 0 if they differ.
func sharedComponents(learners []simlearn.Learner) int {
	if len(learners) == 0 || slices.ContainsFunc(learners, func(l simlearn.Learner) bool { return componentsOf(l) != componentsOf(learners[0]) }) {
		return 0
	}
	return componentsOf(learners[0])
}

func pcaNote(components int) string {
	return fmt.Sprintf("%s to %d components, fitted on each split's training rows", doubt.AfterPCA, components)
}
