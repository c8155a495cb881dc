package nearest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/search"
)

// ClassScores returns the log of each class's share of the k votes, with one more vote spread over all classes.
// Where the SkNN rule or a tie decides, the winner is raised to the top.
func (c *Classifier) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	var scores []float64
	err := c.each(ctx, rows, func(nearest []simlearn.Neighbor, winner int) {
		votes, total := make([]float64, len(c.Classes)), 0.0
		for _, n := range nearest {
			class := c.Rows.Classes[n.Row]
			votes[class] += c.Weight(class)
			total += c.Weight(class)
		}
		for class, vote := range votes {
			votes[class] = math.Log(vote/total*float64(len(nearest)) + 1/float64(len(votes)))
		}
		frame.Favour(votes, winner)
		scores = append(scores, votes...)
	})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(scores)/len(c.Classes), len(c.Classes), scores), nil
}

// ErrOtherRows is for an explanation that is asked of a model with data that is not its own.
var ErrOtherRows = errors.New("these are not the rows that the model was fitted on; give its training data")

// Support returns the k nearest with a vote each, or under the SkNN rule each class's k nearest with their similarities.
func (c *Classifier) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	query, err := c.queries(ctx, row)
	if err = cmp.Or(err, c.checkClasses(), train.Check()); err != nil {
		return s, err
	}
	var labeled []int
	for row, class := range train.Y {
		if class != dataset.Unlabeled {
			labeled = append(labeled, row)
		}
	}
	if len(labeled) != len(c.Rows.Classes) {
		return s, ErrOtherRows
	}
	scope, k := simlearn.AllRows, min(c.K, len(labeled))
	if c.sums() {
		scope = simlearn.EachClass
	}
	lists, err := c.search(ctx, query, k, scope)
	if err != nil {
		return s, err
	}
	s = simlearn.Support{AreNeighbors: true, Votes: mat.NewDense(len(slices.Concat(lists...)), len(c.Classes), nil)}
	for _, list := range lists {
		for _, n := range list {
			class := c.Rows.Classes[n.Row]
			vote := c.Weight(class)
			if c.sums() {
				vote = n.Score * float64(k) / float64(len(list))
			}
			if !c.holds(ctx, n.Row, train, labeled[n.Row]) {
				return s, ErrOtherRows
			}
			s.Votes.Set(len(s.Rows), class, vote)
			s.Rows = append(s.Rows, labeled[n.Row])
		}
	}
	return s, nil
}

// holds reports whether the classifier's row at some place was made from a row of train.
func (c *Classifier) holds(ctx context.Context, place int, train *dataset.Data, row int) bool {
	one, err := train.Rows([]int{row})
	if err != nil || train.Y[row] != train.ClassIndex(c.Classes[c.Rows.Classes[place]]) {
		return false
	}
	mapped, err := c.queries(context.WithoutCancel(ctx), one)
	if c.isDense() {
		return err == nil && compare.Same(mapped, 0, c.Rows.Rows, place)
	}
	return err == nil && compare.Same(mapped, 0, c.Others, place)
}

// Find returns the place of each point among some rows, which must hold them all.
func Find(ctx context.Context, points, among mat.Matrix) (places []int, err error) {
	if dense, isDense := points.(*mat.Dense); isDense {
		return findDense(ctx, dense, among.(*mat.Dense))
	}
	for i := range compare.Count(points) {
		place := 0
		for place < compare.Count(among) && !compare.Same(points, i, among, place) {
			place++
		}
		if place == compare.Count(among) {
			return nil, ErrOtherRows
		}
		places = append(places, place)
	}
	return places, nil
}

func findDense(ctx context.Context, points, among *mat.Dense) (places []int, err error) {
	rows := Resident{Corpus: simlearn.Corpus{Rows: among, Measure: simlearn.Euclidean}}
	lists, err := rows.Search(ctx, search.BackendOf(ctx), simlearn.Query{Rows: points, K: 1})
	for i, list := range lists {
		if -list[0].Score > 1e-12*(1+exact.Dot(points.RawRowView(i), points.RawRowView(i))) {
			return nil, ErrOtherRows
		}
		places = append(places, list[0].Row)
	}
	return places, err
}
