package sila

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// On sparse rows no A is formed. Each update is a few outer products of two rows, so the log of updates is the matrix.

// addTerms adds a multiple of an update to a.
func (j *journal) addTerms(a *sparse.Outer, e entry, multiple float64) {
	for at, other := range slices.Concat(e.targets, e.impostors) {
		weight := multiple * j.settings.Rate * j.share(e.row, other)
		if at >= len(e.targets) {
			weight = -weight
		}
		a.Add(e.row, other, weight)
		if j.settings.Form == simlearn.Symmetric {
			a.Add(other, e.row, weight)
		}
	}
}

// share is 1/N(x, y), or 0 where N is.
func (j *journal) share(x, y int) float64 {
	squares := j.sparse.Squares()
	n := squares[x] + squares[y]
	switch j.settings.Metric {
	case simlearn.Cosine:
		n = math.Sqrt(squares[x]) * math.Sqrt(squares[y])
	case simlearn.Jaccard:
		n -= j.sparse.Dot(x, y)
	}
	if n == 0 {
		return 0
	}
	return 1 / n
}

// outer returns a multiple of the first matrix, plus the updates from one up to another.
func (j *journal) outer(multiple float64, from, to int) *sparse.Outer {
	a := sparse.NewOuter(j.sparse, multiple*j.firstScale())
	for _, e := range j.entries[from:to] {
		j.addTerms(a, e, 1)
	}
	return a
}

// inForm returns the diagonal alone, if that is the form.
func (j *journal) inForm(a *sparse.Outer) mat.Matrix {
	if j.settings.Form == simlearn.Diagonal {
		return mat.NewDiagDense(a.Rows.Columns, a.Diagonal())
	}
	return a
}

// sparseSum is [journal.sum]. An update counts once for each step since it, or since the first matrix of the sum.
func (j *journal) sparseSum(steps, t int) mat.Matrix {
	first := 0
	if last := j.settings.Last; last > 0 && last <= t {
		first = t - last + 1
	}
	sum := j.outer(float64(steps-j.born(first)), 0, 0)
	for at, e := range j.entries[:t] {
		j.addTerms(sum, e, float64(steps-j.born(max(at+1, first))))
	}
	return j.inForm(sum)
}

func (j *journal) kernel(a mat.Matrix) compare.Kernel {
	return compare.Kernel{Measure: j.settings.Metric, A: a}
}

func (r *Run) sparseModel(step, t int) *Model {
	a := r.journal.sparseSum(step, t)
	if step == 0 {
		a = r.journal.inForm(r.journal.outer(1, 0, 0))
	}
	m := &Model{settings: r.settings, updates: t, classifier: nearest.New(r.train, r.journal.kernel(a), r.settings.K)}
	m.classifier.BySum = r.settings.Rule == SkNN
	return m
}

// findSparse is [findInAdvance].
func (r *Run) findSparse(ctx context.Context, task string, lists *[][]int, k int, scope simlearn.Scope, afterChunk func() error) error {
	if err := checkRoomForLists(r.train, *lists, k, scope); err != nil {
		return err
	}
	rows, classes := r.journal.sparse, r.train.Y
	search, chunk := compare.Search{Among: rows, Classes: classes, K: k + 1, Scope: scope}, pace.Stride{Least: 256, Most: 1 << 14}
	for from := len(*lists); from < len(classes); from = len(*lists) {
		simlearn.Report(ctx, simlearn.Progress{Task: task, Done: from, Total: len(classes)})
		to := min(len(classes), from+chunk.Next())
		found, err := r.journal.kernel(nil).Nearest(ctx, search, compare.Span(rows, from, to), classes[from:to])
		if err != nil {
			return err
		}
		for i, list := range found {
			*lists = append(*lists, rowsWithout(from+i, list, k))
		}
		if err := afterChunk(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) advanceSparse(ctx context.Context, step int, pause func() error) error {
	const rowsBetweenPauses = 256
	err := r.findSparse(ctx, "finding targets", &r.targets, r.settings.K, simlearn.SameClass, pause)
	if err == nil && r.settings.Cached > 0 {
		err = r.findSparse(ctx, "caching impostors", &r.candidates, r.settings.Cached, simlearn.OtherClasses, pause)
	}
	j := r.journal
	a := j.outer(1, 0, len(j.entries))
	diagonal, isDiagonal := j.replayDiagonal(len(j.entries))
	kernel := j.kernel(a)
	if isDiagonal {
		kernel.A = diagonal
	}
	scorer, scores := kernel.NewScorer(j.sparse), make([]float64, len(r.train.Y))
	for err == nil && r.steps < step {
		if err := ctx.Err(); err != nil {
			return err
		}
		e := entry{step: r.steps, row: r.rowsFrom(r.steps)[0]}
		scorer.Scores(scores, j.sparse, e.row)
		r.findImpostors(&e, scores)
		if len(e.targets) > 0 && sumAt(scores, e.targets) <= sumAt(scores, e.impostors) {
			j.entries = append(j.entries, e)
			if isDiagonal {
				j.addToDiagonal(diagonal, e)
			} else {
				j.addTerms(a, e, 1)
			}
		}
		r.steps++
		if r.steps%rowsBetweenPauses == 0 || r.steps == step {
			simlearn.Report(ctx, simlearn.Progress{Task: r.train.Method + " rows", Done: r.steps, Total: step})
			err = pause()
		}
	}
	return err
}

// replayDiagonal takes the updates in turn, so that a run which is resumed has the bits of one that never paused.
func (j *journal) replayDiagonal(t int) (_ *mat.DiagDense, isDiagonal bool) {
	if j.settings.Form != simlearn.Diagonal {
		return nil, false
	}
	diagonal := mat.NewDiagDense(j.sparse.Columns, slices.Repeat([]float64{j.firstScale()}, j.sparse.Columns))
	for _, e := range j.entries[:t] {
		j.addToDiagonal(diagonal, e)
	}
	return diagonal, true
}

func (j *journal) addToDiagonal(diagonal *mat.DiagDense, e entry) {
	for at, target := range e.targets {
		j.sparse.AddProduct(diagonal.RawBand().Data, j.settings.Rate*j.share(e.row, target), e.row, target)
		j.sparse.AddProduct(diagonal.RawBand().Data, -j.settings.Rate*j.share(e.row, e.impostors[at]), e.row, e.impostors[at])
	}
}

// sparseAt returns A_t.
func (j *journal) sparseAt(t int) mat.Matrix {
	if diagonal, isDiagonal := j.replayDiagonal(t); isDiagonal {
		return diagonal
	}
	return j.outer(1, 0, t)
}

// findImpostors gives an entry as many targets and impostors as there are of both.
func (r *Run) findImpostors(e *entry, scores []float64) {
	targets, best := r.targets[e.row], make([][]simlearn.Neighbor, 1)
	switch {
	case len(targets) == 0:
	case r.candidates != nil:
		for _, row := range r.candidates[e.row] {
			best[0] = append(best[0], simlearn.Neighbor{Row: row, Score: scores[row]})
		}
		best[0] = compare.Ranked(best[0], len(targets))
	default:
		compare.Search{Classes: r.train.Y, K: len(targets), Scope: simlearn.OtherClasses}.Best(best, scores, r.train.Y[e.row], nil)
	}
	e.impostors = rowsWithout(e.row, best[0], len(targets))
	e.targets = targets[:len(e.impostors)]
}

func sumAt(scores []float64, rows []int) (sum float64) {
	for _, row := range rows {
		sum += scores[row]
	}
	return sum
}

// scoresAt returns those of a row under A_t.
func (j *journal) scoresAt(t, row int) []float64 {
	scores := make([]float64, j.sparse.Len())
	j.kernel(j.sparseAt(t)).NewScorer(j.sparse).Scores(scores, j.sparse, row)
	return scores
}

func (s Snapshot) sparseVisit(e entry, scores []float64, updated bool) *Visit {
	v := newVisit(s.train, e.step+1, e.row, e.targets, e.impostors, func(other int) float64 { return scores[other] })
	v.Margin, v.Updated = sumAt(scores, e.targets)-sumAt(scores, e.impostors), updated
	return &v
}

// fillSparse gives a snapshot its matrices, model and visit.
func (r *Run) fillSparse(s *Snapshot, isUpdate bool) {
	j, t := r.journal, s.Updates
	s.A, s.Model = namedAny(j.sparseAt(t), matrixTitle(t), r.train.Features), r.sparseModel(s.Step, t)
	s.Sum = s.Model.A()
	switch {
	case s.Step == 0:
		s.Sum.Matrix = j.sparseSum(0, 0)
	case isUpdate:
		s.Visit = s.sparseVisit(j.entries[t-1], j.scoresAt(t-1, j.entries[t-1].row), true)
	default:
		e := entry{step: s.Step - 1, row: r.rowsFrom(s.Step - 1)[0]}
		scores := j.scoresAt(t, e.row)
		r.findImpostors(&e, scores)
		s.Visit = s.sparseVisit(e, scores, false)
	}
}

func (s Snapshot) sparseUpdate(t int) Update {
	j, features := s.journal, s.train.Features
	u := Update{T: t, Weight: j.weight(t, s.Step), A: namedAny(j.sparseAt(t), matrixTitle(t), features)}
	u.Change = namedAny(j.inForm(j.outer(0, max(0, t-1), t)), fmt.Sprintf("change at update %d", t), features)
	if t > 0 {
		e := j.entries[t-1]
		u.Visit, u.After = s.sparseVisit(e, j.scoresAt(t-1, e.row), true), s.sparseVisit(e, j.scoresAt(t, e.row), true)
		u.Rows = visitedRows(s.train, u.Visit)
	}
	return u
}
