package viz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// reportRetrieval presents neighbours, rankings, matched pairs and embeddings.
func reportRetrieval(ctx context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case *retrieval.Neighbors:
		return describeNeighbors(v)
	case *retrieval.Contrast:
		if v == nil {
			return Report{}, errNoNeighbors
		}
		return describeNeighbors(v.Before, v.After)
	case *retrieval.Ranking:
		return describeRankings(v)
	case []*retrieval.Ranking:
		return describeRankings(v...)
	case *retrieval.Matches:
		return describeMatches(v)
	case []*retrieval.Matches:
		return describeMatches(v...)
	case *retrieval.Embedding:
		if v == nil {
			return Report{}, errors.New("the embedding is empty; get one from retrieval.Embed")
		}
		return Describe(ctx, v.Data)
	}
	return Report{}, errOtherKind
}

var errNoNeighbors = errors.New("the neighbours are empty; get them from a retrieval.Gallery")

func checkNeighbors(all []*retrieval.Neighbors) error {
	for _, n := range all {
		if n == nil || n.Queries.Check() != nil || n.Gallery.Check() != nil || len(n.Lists) != len(n.Queries.Y) || len(n.Lists) != len(all[0].Lists) {
			return errNoNeighbors
		}
		isOutside := func(found retrieval.Neighbor) bool { return found.Row < 0 || found.Row >= len(n.Gallery.Y) }
		if slices.ContainsFunc(slices.Concat(n.Lists...), isOutside) {
			return errNoNeighbors
		}
	}
	if len(all) == 0 {
		return errNoNeighbors
	}
	return nil
}

// describeNeighbors draws images, and lists any other rows. Each query has a line for each of the searches.
func describeNeighbors(all ...*retrieval.Neighbors) (Report, error) {
	if err := checkNeighbors(all); err != nil {
		return Report{}, err
	}
	queries := all[0].Queries
	if _, isImage := dataset.ImageOf(queries.Features); isImage {
		return describeFigure(Nearest(all...)), nil
	}
	const mostQueries, mostRanks = 8, 5
	t := Table{Title: "nearest rows" + firstOf(mostQueries, len(queries.Y)), Header: []string{"query", "under"}}
	for query := range min(mostQueries, len(queries.Y)) {
		for _, n := range all {
			row := []string{labeledName(queries, query), n.Method}
			for rank, found := range n.Lists[query][:min(mostRanks, len(n.Lists[query]))] {
				row = append(row, labeledName(n.Gallery, found.Row)+": "+short(found.Score, 3))
				t.Header = withNew(t.Header, strconv.Itoa(rank+1))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return Report{Tables: []Table{t}}, nil
}

func labeledName(d *dataset.Data, row int) string {
	if d.Y[row] == dataset.Unlabeled {
		return rowName(d, row)
	}
	return rowName(d, row) + " (" + classOf(d, row) + ")"
}

func describeRankings(rankings ...*retrieval.Ranking) (Report, error) {
	figure := Recall(rankings...)
	if err := figure.Err(); err != nil {
		return Report{}, err
	}
	t := Table{Title: "retrieval", Header: []string{"method", "queries", "recall@1", "recall@10", "precision@10", "MAP@R", "mAP"}}
	for _, r := range rankings {
		row := []string{r.Method, strconv.Itoa(r.Queries)}
		for _, value := range []float64{r.RecallAt(1), r.RecallAt(10), r.PrecisionAt(10), r.MAPAtR, r.MAP} {
			row = append(row, fmt.Sprintf("%.3f", value))
		}
		t.Rows = append(t.Rows, row)
		if r.LeftOut > 0 {
			t.Notes = withNew(t.Notes, fmt.Sprintf("Left out: %d of the queries, whose class has no other row.", r.LeftOut))
		}
	}
	return Report{Tables: []Table{t}, Figure: figure}, nil
}

func describeMatches(all ...*retrieval.Matches) (Report, error) {
	if len(all) == 0 || slices.Contains(all, nil) {
		return Report{}, errors.New("the matches are empty; get them from retrieval.Match")
	}
	r, t := Report{Figure: ROC(all...)}, Table{Title: "matched pairs", Header: []string{"method", "pairs", "AUC", "equal error rate", "accuracy"}}
	if r.Figure.Err() != nil { // pairs of one kind still have an accuracy
		r.Figure = nil
	}
	for _, m := range all {
		row := []string{m.Method, pairsText(m.Pairs)}
		for _, value := range []float64{m.AUC(), m.EER(), m.Accuracy()} {
			row = append(row, map[bool]string{true: fmt.Sprintf("%.3f", value)}[isFinite(value)])
		}
		t.Rows = append(t.Rows, row)
		if m.Calibration.Pairs > 0 {
			t.Notes = append(t.Notes, "Under "+m.Method+", "+thresholdNote(m.Calibration)+".")
		}
	}
	r.Tables = []Table{t}
	return r, nil
}

func pairsText(pairs []dataset.Pair) string {
	same := 0
	for _, p := range pairs {
		if p.Same {
			same++
		}
	}
	return fmt.Sprintf("%d same, %d different", same, len(pairs)-same)
}

func thresholdNote(c simlearn.Calibration) string {
	note := "two rows count as the same from a score of " + short(c.Threshold, 4)
	if c.PairsAreSeen {
		return fmt.Sprintf("%s, which suits %d pairs that the fit saw; eval.Calibrated or goodsim fit sets it on others", note, c.Pairs)
	}
	return fmt.Sprintf("%s, which was set on %d held-out pairs", note, c.Pairs)
}
