package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/layout"
)

// mostEmbedded is the most rows in a view: each pair is compared, and the matrix decomposed.
const mostEmbedded = 500

// BeforeAfter draws rows in two dimensions before and after learning. Before is the
// principal components of their z-scores, or for sparse rows and objects their plain similarity.
// After is those of a [simlearn.Transformer]'s
// output, or classical scaling of a [simlearn.Similarity], made symmetric. Where JSL has
// learned a similarity for each class, it is their mean.
//
// Two dimensions can mislead, so each title says how often a labeled row's nearest neighbour
// in the whole space is of its class. Of more than 500 rows, it takes a fixed sample, even across classes.
func BeforeAfter(ctx context.Context, model any, data *dataset.Data) *Figure {
	if isNilModel(model) {
		return &Figure{err: errNoModel}
	}
	numbers, err := embeddedSample(data)
	if err != nil {
		return failed("%w", err)
	}
	sample, err := data.Rows(numbers)
	if err != nil {
		return failed("%w", err)
	}
	after, err := learnedView(ctx, model, sample)
	if err != nil {
		return failed("%w", err)
	}
	before, err := plainView(ctx, data, sample)
	if err != nil {
		return failed("%w", err)
	}
	name := "after"
	if described, ok := model.(simlearn.DescribedModel); ok {
		name += " " + described.Info().Method
	}
	left, axes := embed("before", before, sample, numbers, nil)
	right, _ := embed(name, after, sample, numbers, axes)
	return Row(left, right).doubting(data.Warnings())
}

func plainView(ctx context.Context, data, sample *dataset.Data) (*mat.Dense, error) {
	if data.X == nil {
		return plainCloseness(ctx, sample)
	}
	scaler, err := dataset.FitScaler(dataset.ScaleStandard, data)
	if err != nil {
		return nil, err
	}
	scaled, err := scaler.Apply(sample)
	if err != nil {
		return nil, err
	}
	return layout.Closeness(scaled), nil
}

// embeddedSample takes rows from each class in turn, and from the unlabeled ones, so that no class goes missing.
func embeddedSample(data *dataset.Data) ([]int, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	if len(data.Y) < 3 {
		return nil, fmt.Errorf("%s has %d rows, and a view needs three", data.Name, len(data.Y))
	}
	rows, turn, seen := rand.New(rand.NewPCG(1, 1)).Perm(len(data.Y)), make([]int, len(data.Y)), map[int]int{}
	for _, row := range rows {
		seen[data.Y[row]]++
		turn[row] = seen[data.Y[row]]
	}
	slices.SortStableFunc(rows, func(a, b int) int { return turn[a] - turn[b] })
	rows = rows[:min(len(rows), mostEmbedded)]
	slices.Sort(rows)
	return rows, nil
}

// learnedView returns how alike the model finds each pair of rows.
func learnedView(ctx context.Context, model any, rows *dataset.Data) (alike *mat.Dense, err error) {
	if m, hasPCA := model.(*eval.PCAModel); hasPCA && m != nil {
		projected, err := m.Project(ctx, rows)
		if err != nil {
			return nil, err
		}
		return learnedView(ctx, m.Inner(), projected)
	}
	if f, isFunction := model.(func(x, y []float64) float64); isFunction {
		model = simlearn.SimilarityFunc(f)
	}
	err = fmt.Errorf("a %T neither transforms rows nor gives their similarities, so there is no view after learning", model)
	if t, ok := model.(simlearn.Transformer); ok {
		if alike, err = t.Transform(rows); err == nil && alike != nil && !alike.IsEmpty() {
			alike = layout.Closeness(alike)
		}
	}
	// A model may have both methods, and refuse to transform when its matrix is not PSD.
	if s, ok := model.(simlearn.Similarity); ok && err != nil {
		alike, err = s.Similarities(ctx, rows, rows)
	}
	if m, ok := model.(perClassModel); ok && err != nil && len(m.Info().Classes) > 2 {
		alike, err = meanOverClasses(ctx, m, rows)
	}
	if err != nil {
		return nil, err
	}
	if r, c := dimsOf(alike); r != len(rows.Y) || c != r || !isFinite(mat.Sum(alike)) {
		return nil, errors.New("the model did not give finite numbers for each row")
	}
	return alike, nil
}

// perClassModel has learned a similarity for each class, as JSL does with more than two.
type perClassModel interface {
	simlearn.DescribedModel
	ForClass(class string) (simlearn.Similarity, error)
}

func meanOverClasses(ctx context.Context, m perClassModel, rows *dataset.Data) (*mat.Dense, error) {
	classes, total := m.Info().Classes, mat.NewDense(len(rows.Y), len(rows.Y), nil)
	for _, class := range classes {
		similarity, err := m.ForClass(class)
		if err != nil {
			return nil, err
		}
		alike, err := similarity.Similarities(ctx, rows, rows)
		if err != nil {
			return nil, err
		}
		total.Add(total, alike)
	}
	total.Scale(1/float64(len(classes)), total)
	return total, nil
}

// embed draws one view, flipped to lie as much like another as it can, and returns its points.
func embed(name string, alike *mat.Dense, rows *dataset.Data, numbers []int, like *mat.Dense) (*Figure, *mat.Dense) {
	points, shares, err := layout.ClassicalScaling(alike)
	if err != nil {
		return failed("%w", err), nil
	}
	view := *rows
	view.X, view.Features = points, nil
	for side, share := range shares {
		if like != nil && mat.Dot(like.ColView(side), points.ColView(side)) < 0 {
			points.SetCol(side, floats.ScaleTo(make([]float64, len(rows.Y)), -1, mat.Col(nil, side, points)))
		}
		view.Features = append(view.Features, fmt.Sprintf("component %d (%.0f%%)", side+1, 100*share))
	}
	p, err := newPlane(context.Background(), &view)
	if err != nil {
		return failed("%w", err), nil
	}
	p.rowNumbers = numbers
	p.addRows()
	// About equal units on both sides, or a flattened cloud would look round.
	const aspect = 1.35
	reach := max(p.X.High-p.X.Low, aspect*(p.Y.High-p.Y.Low)) / 2
	x, y := (p.X.Low+p.X.High)/2, (p.Y.Low+p.Y.High)/2
	p.X.Cover(x-reach, x+reach)
	p.Y.Cover(y-reach/aspect, y+reach/aspect)
	if agreement := layout.NeighborAgreement(alike, rows.Y); !math.IsNaN(agreement) {
		name = fmt.Sprintf("%s: %.0f%% of neighbours agree", name, 100*agreement)
	}
	return p.figure(name), points
}
