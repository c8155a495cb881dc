package sila

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/threshold"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// prepare checks and scales the rows that any method of this package learns from.
func prepare(family, method string, train *dataset.Data, scale dataset.Scale, takes frame.Takes) (*frame.Training, error) {
	t, err := frame.PrepareAs(method, train, scale, takes)
	if err != nil {
		return nil, err
	}
	return t, survey(family, t, train)
}

func survey(family string, t *frame.Training, train *dataset.Data) error {
	if unlabeled := len(train.Y) - len(t.Y); unlabeled > 0 && t.Linked == nil {
		t.Notes = append(t.Notes, fmt.Sprintf("%s does not learn from the %d unlabeled rows", family, unlabeled))
	}
	t.DoubtUnits()
	return t.CheckAngles()
}

// noteSmallClasses tells the user of classes too small to give each row k targets.
func noteSmallClasses(t *frame.Training, k int) {
	small := slices.DeleteFunc(slices.Clone(t.Sizes), func(size int) bool { return size > k })
	if len(small) == 0 {
		return
	}
	class, others := slices.Index(t.Sizes, slices.Min(small)), ""
	if len(small) > 1 {
		others = fmt.Sprintf("; likewise in %d more classes", len(small)-1)
	}
	note := doubt.FewTargets.Note(t.Classes[class], t.Sizes[class], t.Sizes[class]-1, k, others)
	t.Notes = slices.Insert(t.Notes, 0, note)
}

// randomOf returns an epoch's own random stream, so that a run can resume at any epoch.
func randomOf(seed uint64, epoch int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0x73696c61<<32+uint64(epoch)))
}

// withIndex calls work with an index of rows on the backend in ctx, and then closes it.
func withIndex(ctx context.Context, rows *mat.Dense, classes []int, work func(simlearn.Index) error) error {
	return nearest.UseOnce(ctx, search.BackendOf(ctx), simlearn.Corpus{Rows: rows, Classes: classes, Measure: simlearn.Cosine}, work)
}

// track returns a context to train in, and a function that then names in t what computed.
// If t has work behind it, that work's backends stay in the name.
func track(ctx context.Context, t *frame.Training, resumed bool) (_ context.Context, record func()) {
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	earlier := ""
	if resumed {
		earlier = t.Backend
	}
	return ctx, func() { t.Backend = usage.Join(earlier, used()) }
}

// findInAdvance completes a list of each row's k nearest under the plain measure.
// It calls afterChunk, unless that is nil, whenever the lists have grown.
func findInAdvance(
	ctx context.Context, index simlearn.Index, t *frame.Training, task string,
	lists *[][]int, k int, scope simlearn.Scope, afterChunk func() error,
) error {
	count, features := t.Labeled.Dims()
	if err := checkRoomForLists(t, *lists, k, scope); err != nil {
		return err
	}
	// A chunk is about a second of work, which is all that an interrupt can lose.
	most := 1 << 22 / min(k, count)
	chunk := pace.Stride{Least: max(256, min(1<<34/(count*features), most)), Most: most}
	for from := len(*lists); from < count; from = len(*lists) {
		simlearn.Report(ctx, simlearn.Progress{Task: task, Done: from, Total: count})
		to := min(count, from+chunk.Next())
		query := simlearn.Query{K: k, Scope: scope}
		if to-from < count {
			query.Rows, query.Classes, query.K = t.Labeled.Slice(from, to, 0, features).(*mat.Dense), t.Y[from:to], k+1
		}
		found, err := index.Search(simlearn.WithProgress(ctx, nil), query)
		if err != nil {
			return err
		}
		for i, list := range found {
			*lists = append(*lists, rowsWithout(from+i, list, k))
		}
		if afterChunk == nil {
			continue
		}
		if err := afterChunk(); err != nil {
			return err
		}
	}
	return nil
}

// checkRoomForLists refuses to begin lists of neighbours that would not fit.
func checkRoomForLists(t *frame.Training, found [][]int, k int, scope simlearn.Scope) error {
	const bytesEach = 10 // with room for the search to work in
	if len(found) > 0 {  // they were checked when they began
		return nil
	}
	if scope == simlearn.SameClass {
		return t.CheckTargets(k, bytesEach)
	}
	return t.CheckImpostors(k, bytesEach)
}

// rowsWithout returns the first k rows of a list, leaving out self.
func rowsWithout(self int, list []simlearn.Neighbor, k int) []int {
	rows := make([]int, 0, len(list))
	for _, n := range list {
		if n.Row != self && len(rows) < k {
			rows = append(rows, n.Row)
		}
	}
	return rows
}

// prepareDense is prepare for a method that has no diagonal form. It needs a full matrix unless it has a rank.
func prepareDense(family, method string, train *dataset.Data, scale dataset.Scale, rank int) (*frame.Training, error) {
	t, err := prepare(family, method, train, scale, frame.Takes{})
	if err != nil || rank > 0 {
		return t, err
	}
	return t, t.CheckSquare(8, "use sila with form=diagonal")
}

// prepareLinked is prepareDense for a method that learns from pairs and triplets, where the data has any.
func prepareLinked(family, method string, train *dataset.Data, scale dataset.Scale, rank int) (*frame.Training, error) {
	if links.Count(train) == 0 {
		return prepareDense(family, method, train, scale, rank)
	}
	t, err := frame.PrepareLinked(method, train, scale)
	if err == nil && rank == 0 {
		err = t.CheckSquare(6, "")
	}
	if err != nil {
		return nil, err
	}
	return t, survey(family, t, train)
}

// withThreshold finishes a model that may have been learned from pairs or triplets.
func withThreshold(ctx context.Context, t *frame.Training, model simlearn.ScoringModel) (simlearn.Model, error) {
	return asModel(model, threshold.Set(ctx, model, t.Linked))
}

// possibleRank returns the rank that was asked for, or with a note as much as the rows have.
func possibleRank(t *frame.Training, rank int) int {
	rows, features := t.All.Dims()
	if most := min(rows, features); rank > most {
		t.Notes = append(t.Notes, doubt.RankOverDimension.Note(rank, rows, features, most))
		return most
	}
	return rank
}

// asModel keeps a nil pointer from becoming a model that is not nil.
func asModel(m simlearn.Model, err error) (simlearn.Model, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}

// finished returns a copy of t for a model made now, which names what has computed.
func finished(ctx context.Context, t *frame.Training) *frame.Training {
	copied := *t
	copied.Backend = usage.Name(ctx, search.BackendOf(ctx))
	return &copied
}
