package eval

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// LabelingCurve measures what [Suggest] is worth. On each split it starts from the protocol's first number of labels a
// class, and adds rows until it has as many in all as each later number would give: once as suggested, and once at random.
// Those are the results' two methods. A row's class is not known before it is chosen, so later counts are means over the classes.
func LabelingCurve(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner) (*Results, error) {
	if check.IsNil(learner) {
		return nil, errNoLearner
	}
	counts := protocol.Labels
	if len(counts) < 2 || counts[0] < 1 || !slices.IsSorted(counts) || len(slices.Compact(slices.Clone(counts))) < len(counts) {
		return nil, errors.New("a labeling curve needs two or more rising numbers of labels a class, as in eval.Strict(2, 4, 8)")
	}
	protocol.Labels = counts[:1]
	results, blanks, err := newResults(ctx, data, protocol, 2*len(counts), false)
	if err != nil {
		return nil, err
	}
	results.Protocol.Labels = slices.Clone(counts)
	for _, way := range []string{"suggested", "random"} {
		for _, count := range counts {
			score := protocol.newScore(learner.Name()+", "+way, blanks[0])
			score.Labels, score.LabelsPerClass, score.TrainLabels = count, float64(count), score.TrainLabels/counts[0]*count
			results.Scores = append(results.Scores, score)
		}
	}
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	tally := newTally(ctx, "the trials", "trials", len(results.Scores)*protocol.Splits(), featuresSeen(learner, len(data.Features)))
	defer tally.stop()
	err = parallel.For(ctx, 2*protocol.Splits(), func(i int) error {
		way, number := i%2, i/2
		l := labeling{task{Split: protocol.recipe(budget{Labels: counts[0]}, number), Balanced: protocol.Balanced}, learner, way == 0, tally}
		return l.follow(data, results.Scores[way*len(counts):][:len(counts)], number)
	})
	if err != nil {
		return nil, err
	}
	results.Backend = used()
	results.summarise()
	return results, nil
}

// labeling is one way to add labels on one split.
type labeling struct {
	task
	learner     simlearn.Learner
	isSuggested bool
	tally       *tally
}

func (l labeling) follow(data *dataset.Data, scores []Score, number int) error {
	ctx := l.tally.quiet()
	split, err := l.Split.split(data)
	if err != nil {
		return err
	}
	// Only a row whose label was hidden can be asked for.
	var hidden []int
	for _, at := range rand.New(rand.NewPCG(l.Split.Seed, labelingStream)).Perm(len(split.TrainRows)) {
		if split.Train.Y[at] == dataset.Unlabeled && data.Y[split.TrainRows[at]] != dataset.Unlabeled {
			hidden = append(hidden, at)
		}
	}
	if more := scores[len(scores)-1].TrainLabels - scores[0].TrainLabels; more > len(hidden) {
		return fmt.Errorf("the curve would add %d labels, but a split of %s has only %d more; ask for fewer", more, data.Name, len(hidden))
	}
	for point, score := range scores {
		var model simlearn.Model
		model, score.Trials[number], err = l.fitAndTest(ctx, l.learner, split)
		l.tally.add()
		if err != nil || point == len(scores)-1 {
			return err
		}
		chosen := hidden[:scores[point+1].TrainLabels-score.TrainLabels]
		if l.isSuggested {
			chosen, err = suggestAmong(ctx, model, split.Train, hidden, len(chosen))
		}
		if err != nil {
			return err
		}
		for _, at := range chosen {
			split.Train.Y[at] = data.Y[split.TrainRows[at]]
		}
		hidden = slices.DeleteFunc(hidden, func(at int) bool { return split.Train.Y[at] != dataset.Unlabeled })
	}
	return nil
}

func suggestAmong(ctx context.Context, model simlearn.Model, train *dataset.Data, rows []int, count int) ([]int, error) {
	pool, err := train.Rows(rows)
	if err != nil {
		return nil, err
	}
	s, err := Suggest(ctx, model, pool, count)
	if err != nil {
		return nil, err
	}
	for at, row := range s.Rows {
		s.Rows[at] = rows[row]
	}
	return s.Rows, nil
}
