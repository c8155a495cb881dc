package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// largestWeight keeps xᵀAy finite for any rows within exact's limits.
const largestWeight = 1e90

// corpus is the checked rows that both backends search among.
type corpus struct {
	exact.Rows
	count, features int
	classOf         []int
	classSizes      []int
}

func newCorpus(ctx context.Context, given simlearn.Corpus) (*corpus, error) {
	if !slices.Contains([]simlearn.Measure{simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean}, given.Measure) {
		return nil, fmt.Errorf("the measure is %q; it must be one of cosine, dice, jaccard, euclidean", given.Measure)
	}
	if given.Rows == nil || given.Rows.IsEmpty() {
		return nil, errors.New("there are no rows to index")
	}
	c := &corpus{classOf: given.Classes}
	c.count, c.features = given.Rows.Dims()
	if c.classOf == nil {
		c.classOf = make([]int, c.count)
	}
	const mostClasses = 1 << 24
	if len(c.classOf) != c.count || slices.Min(c.classOf) < 0 || slices.Max(c.classOf) >= mostClasses {
		return nil, fmt.Errorf("each of the %d rows needs a class from 0 to %d", c.count, mostClasses-1)
	}
	c.classSizes = make([]int, slices.Max(c.classOf)+1)
	for _, class := range c.classOf {
		c.classSizes[class]++
	}
	c.Rows = exact.Rows{Dense: given.Rows, Squares: make([]float64, c.count), Measure: given.Measure}
	return c, parallel.Ranges(ctx, c.count, 2048, func(from, to int) error {
		c.MeasureRows(from, to)
		for i := from; i < to; i++ {
			if surelyInRange := 1e-150 < c.Squares[i] && c.Squares[i] < 1e150; !surelyInRange {
				if err := checkRange("row", i, c.RawRowView(i)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func checkRange(kind string, i int, row []float64) error {
	if j := exact.OutOfRange(row); j >= 0 {
		return fmt.Errorf("%s %d, column %d: %v is out of range; a row's largest entry must be 0 or between %v and %v in size",
			kind, i, j, row[j], exact.Smallest, exact.Largest)
	}
	return nil
}

func checkRows(kind string, rows *mat.Dense) error {
	for i := range rows.RawMatrix().Rows {
		if err := checkRange(kind, i, rows.RawRowView(i)); err != nil {
			return err
		}
	}
	return nil
}

// request is a checked query.
type request struct {
	rows    *mat.Dense
	count   int
	classOf []int
	self    bool // query i is corpus row i, and must not find itself
	a       exact.Matrix
	k       int
	scope   simlearn.Scope
}

func (c *corpus) checkQuery(query simlearn.Query) (r request, err error) {
	r = request{rows: query.Rows, classOf: query.Classes, k: min(query.K, c.count), scope: query.Scope}
	if r.rows == nil {
		r.rows, r.classOf, r.self = c.Dense, c.classOf, true
	}
	var features int
	r.count, features = r.rows.Dims()
	byClass := r.scope == simlearn.SameClass || r.scope == simlearn.OtherClasses
	switch {
	case query.K < 1:
		return r, fmt.Errorf("k is %d; it must be at least 1", query.K)
	case r.scope < simlearn.AllRows || r.scope > simlearn.EachClass:
		return r, fmt.Errorf("there is no scope %d", r.scope)
	case features != c.features:
		return r, fmt.Errorf("the queries have %d features, but the indexed rows have %d", features, c.features)
	case byClass && (len(r.classOf) != r.count || slices.Min(r.classOf) < 0):
		return r, fmt.Errorf("this scope needs a class, from 0, for each of the %d queries", r.count)
	}
	if !byClass {
		r.classOf = make([]int, r.count)
	}
	if !r.self {
		if err := checkRows("query", r.rows); err != nil {
			return r, err
		}
	}
	r.a, err = checkMatrix(query.A, c.Measure, c.features)
	return r, cmp.Or(err, c.checkRoom(r))
}

// checkRoom counts the results, and the growing heaps of the queries that are under way.
func (c *corpus) checkRoom(r request) error {
	const bytesInAResult, bytesInAHeap = 16, 32
	lists := c.lists(r)
	underWay := min(r.count, parallel.Workers()*mostTeamsInATile*wideLanes)
	heapsPerList := float64(underWay) / float64(max(1, lists))
	return check.RoomForNeighbours(lists, r.k, bytesInAResult+heapsPerList*bytesInAHeap)
}

// checkMatrix returns a matrix that may share its values with a, and so must not be changed.
func checkMatrix(a mat.Matrix, measure simlearn.Measure, features int) (exact.Matrix, error) {
	if a == nil {
		return exact.Matrix{}, nil
	}
	if check.IsEmpty(a) {
		return exact.Matrix{}, errors.New("the matrix A is a nil pointer, or empty; leave it out for the identity")
	}
	if measure == simlearn.Euclidean {
		return exact.Matrix{}, errors.New("the euclidean measure takes no matrix A; transform the rows instead")
	}
	if rows, columns := a.Dims(); rows != features || columns != features {
		return exact.Matrix{}, fmt.Errorf("the matrix A is %d x %d, but the rows have %d features", rows, columns, features)
	}
	var m exact.Matrix
	if dense, isDense := a.(*mat.Dense); isDense && dense.RawMatrix().Stride == features {
		m = exact.Matrix{Values: dense.RawMatrix().Data[:features*features], Size: features}
	} else {
		m = exact.MatrixOf(a)
	}
	for _, value := range m.Values {
		if !(math.Abs(value) <= largestWeight) {
			return m, fmt.Errorf("the matrix A holds %v; its entries must be at most %v in size", value, largestWeight)
		}
	}
	return m, nil
}

// checkStretch returns a copy of the stretch's matrix for training to change.
func (c *corpus) checkStretch(s simlearn.Stretch) (exact.Matrix, error) {
	a, err := checkMatrix(s.A, c.Measure, c.features)
	switch {
	case err != nil:
		return a, err
	case s.A == nil:
		return a, errors.New("training needs a matrix A to start from")
	case s.Form != simlearn.Diagonal && s.Form != simlearn.Symmetric && s.Form != simlearn.Full:
		return a, fmt.Errorf("form is %q; it must be one of diagonal, symmetric, full", s.Form)
	case a.Diagonal != (s.Form == simlearn.Diagonal):
		return a, errors.New("the matrix A must be a mat.Diagonal for the diagonal form, and only for that")
	case !(math.Abs(s.Rate) <= 1e50):
		return a, fmt.Errorf("rate is %v; it must be at most 1e50 in size", s.Rate)
	case len(s.Targets) != c.count || s.Candidates != nil && len(s.Candidates) != c.count:
		return a, fmt.Errorf("each of the %d indexed rows needs its own list of targets, and of candidates if any has one", c.count)
	}
	outside := func(row int) bool { return row < 0 || row >= c.count }
	for _, row := range s.Rows {
		if outside(row) || slices.ContainsFunc(s.Targets[row], outside) || s.Candidates != nil && slices.ContainsFunc(s.Candidates[row], outside) {
			return a, fmt.Errorf("row %d, or one of its targets or candidates, is not among the %d indexed rows", row, c.count)
		}
	}
	return a.Clone(), nil
}

// lists is how many lists of neighbours answer a request.
func (c *corpus) lists(r request) int {
	if r.scope == simlearn.EachClass {
		return r.count * len(c.classSizes)
	}
	return r.count
}

// results is the neighbour lists of a request, in one allocation.
func (c *corpus) results(r request) [][]simlearn.Neighbor {
	lists := c.lists(r)
	storage, result := make([]simlearn.Neighbor, lists*r.k), make([][]simlearn.Neighbor, lists)
	for i := range result {
		result[i] = storage[i*r.k : i*r.k : (i+1)*r.k]
	}
	return result
}

// comparedTargets returns as many of a row's targets as it can have impostors.
func (c *corpus) comparedTargets(s *simlearn.Stretch, row int) []int {
	available := c.count - c.classSizes[c.classOf[row]]
	if s.Candidates != nil {
		available = len(s.Candidates[row])
	}
	return s.Targets[row][:min(available, len(s.Targets[row]))]
}
