package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Suggestions is the unlabeled rows to label next, the most useful first.
type Suggestions struct {
	Rows        []int // in the data, from 0
	IDs         []string
	Lines       []int
	Labels      []string // what the model takes them for now
	Confidences []float64
}

// Suggest picks count of the unlabeled rows of data, or all if there are no more. It takes the 5·count rows
// whose two likeliest classes are nearest to a tie, and of those the ones that stand best for the rest.
func Suggest(ctx context.Context, model simlearn.Model, data *dataset.Data, count int) (*Suggestions, error) {
	if err := cmp.Or(data.Check(), check.Between("the number of rows to suggest", count, 1, math.MaxInt)); err != nil {
		return nil, err
	}
	var open []int
	for row, class := range data.Y {
		if class == dataset.Unlabeled {
			open = append(open, row)
		}
	}
	if open == nil {
		return nil, fmt.Errorf("every row of %s has a label; give rows that have none", data.Name)
	}
	unlabeled, err := data.Rows(open)
	if err != nil {
		return nil, err
	}
	p, err := Predict(ctx, model, unlabeled)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseAmong(ctx, unlabeled, p, min(count, len(open)))
	if err != nil {
		return nil, err
	}
	s := &Suggestions{}
	for _, at := range chosen {
		s.Rows, s.IDs, s.Lines = append(s.Rows, open[at]), append(s.IDs, p.IDs[at]), append(s.Lines, p.Lines[at])
		s.Labels, s.Confidences = append(s.Labels, p.Labels[at]), append(s.Confidences, p.Confidences[at])
	}
	return s, nil
}

func chooseAmong(ctx context.Context, rows *dataset.Data, p *Predictions, count int) ([]int, error) {
	const poolFactor, mostCompared = 5, 2000
	leads, doubtful := make([]float64, len(rows.Y)), make([]int, len(rows.Y))
	for i := range leads {
		sorted := append([]float64{0}, p.Probabilities.RawRowView(i)...) // the 0 is the runner-up of a lone class
		slices.Sort(sorted)
		leads[i], doubtful[i] = p.Confidences[i]-sorted[len(sorted)-2], i
	}
	// Votes tie often, and a file's order is seldom chance.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(doubtful), func(i, j int) { doubtful[i], doubtful[j] = doubtful[j], doubtful[i] })
	slices.SortStableFunc(doubtful, func(a, b int) int { return cmp.Compare(leads[a], leads[b]) })
	if 2*count > mostCompared {
		return doubtful[:count], nil
	}
	doubtful = doubtful[:min(len(doubtful), mostCompared, poolFactor*count)]
	products, err := productsAmong(ctx, rows, doubtful)
	if err != nil {
		return nil, err
	}
	places, err := medoids(ctx, products, count)
	for at, place := range places {
		places[at] = doubtful[place]
	}
	return places, err
}

// productsAmong returns the dot products of some rows' z-scores, the cosines of sparse rows, or the similarities of objects.
func productsAmong(ctx context.Context, data *dataset.Data, rows []int) (*mat.Dense, error) {
	some := compare.Pick(data, rows).(*dataset.Data)
	switch {
	case data.Kind() == dataset.KindSimilarities: // new rows are known only by their similarities to others
		some.X = mat.DenseCopyOf(some)
		data = some
	case objects.Are(data.Kind()):
		kernel, err := compare.Kernel{Measure: compare.MeasureOf(data.Kind())}.Bounded(ctx, some, 1)
		if err != nil {
			return nil, err
		}
		return kernel.Similarities(ctx, some, some)
	case data.X == nil:
		return search.Kernel{Measure: simlearn.Cosine}.Similarities(ctx, some, some)
	}
	scaler, err := dataset.FitScaler(dataset.ScaleStandard, data)
	if err != nil {
		return nil, err
	}
	x, err := scaler.Apply(some.X)
	if err != nil {
		return nil, err
	}
	return linalg.Gram(ctx, x.T())
}

// medoids adds, one at a time, the row that most shortens the distances from all rows to their nearest chosen one.
// It overwrites the rows' dot products.
func medoids(ctx context.Context, products *mat.Dense, count int) (chosen []int, err error) {
	distances, squares := products, make([]float64, products.RawMatrix().Rows)
	for i := range squares {
		squares[i] = distances.At(i, i)
	}
	distances.Apply(func(i, j int, product float64) float64 { return math.Sqrt(max(0, squares[i]+squares[j]-2*product)) }, distances)
	nearest, isChosen := slices.Repeat([]float64{mat.Max(distances)}, len(squares)), make([]bool, len(squares))
	for range count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		best, bestGain := 0, -1.0
		for i := range nearest {
			gain := 0.0
			for j, distance := range distances.RawRowView(i) {
				if distance < nearest[j] {
					gain += nearest[j] - distance
				}
			}
			if gain > bestGain && !isChosen[i] {
				best, bestGain = i, gain
			}
		}
		chosen, isChosen[best] = append(chosen, best), true
		for j, distance := range distances.RawRowView(best) {
			nearest[j] = min(nearest[j], distance)
		}
	}
	return chosen, nil
}
