package jsl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Landmarks names which training rows serve as landmarks. Their labels are never used.
type Landmarks string

// The choices that need no count.
const (
	AllRows       Landmarks = "all"
	UnlabeledRows Landmarks = "unlabeled"
)

const randomPrefix = "random:"

// KMeans takes the rows nearest to count k-means++ centres, or all rows if there are no more.
// Objects have no centres, so those are spread out by their similarity, as k-means++ seeds are.
func KMeans(count int) Landmarks { return Landmarks(strconv.Itoa(count)) }

// Random takes count rows at random, or all rows if there are no more.
func Random(count int) Landmarks { return Landmarks(randomPrefix + strconv.Itoa(count)) }

func (l Landmarks) parse() (count int, atRandom bool, err error) {
	if l == AllRows || l == UnlabeledRows {
		return math.MaxInt, false, nil
	}
	text, atRandom := strings.CutPrefix(string(l), randomPrefix)
	if count, err = strconv.Atoi(text); err != nil || count < 1 {
		return 0, false, fmt.Errorf("landmarks is %q; it must be a count N of at least 1, or one of random:N, all, unlabeled", l)
	}
	return count, atRandom, nil
}

// asked returns the number of landmarks that l stands for among the training rows.
func (l Landmarks) asked(t *frame.Training) int {
	count, _, _ := l.parse()
	total := compare.Count(t.Any)
	if l == UnlabeledRows {
		return total - len(t.Rows)
	}
	return min(count, total)
}

// mostLandmarks keeps the gaussian's matrix of labeled rows by landmarks within 1 GiB.
// Where no count was given, and the rows' number would decide, it keeps it near 32 MiB.
func (s Settings) mostLandmarks(labeled int) int {
	switch {
	case s.Similarity != Gaussian:
		return math.MaxInt
	case s.Landmarks == AllRows || s.Landmarks == UnlabeledRows:
		return max(1, min(max(100, 1<<22/labeled), mostPairs/labeled))
	}
	return max(1, mostPairs/labeled)
}

// landmarkSet is the chosen training rows, and their scaled features.
type landmarkSet struct {
	rows   []int
	points mat.Matrix
}

func landmarksAt(t *frame.Training, rows []int) landmarkSet {
	if len(rows) == compare.Count(t.Any) {
		return landmarkSet{rows, t.Any}
	}
	return landmarkSet{rows, compare.Pick(t.Any, rows)}
}

// choose returns the landmarks' rows in ascending order. Of more than most, it keeps a random part.
func (l Landmarks) choose(ctx context.Context, t *frame.Training, k *kernel, seed uint64, most int) (rows []int, err error) {
	count, atRandom, err := l.parse()
	if err != nil {
		return nil, err
	}
	total := compare.Count(t.Any)
	random := rand.New(rand.NewPCG(seed, 0x6a736c))
	switch {
	case count >= total:
		for row := range total {
			if _, labeled := slices.BinarySearch(t.Rows, row); !labeled || l != UnlabeledRows {
				rows = append(rows, row)
			}
		}
	case atRandom:
		rows = random.Perm(total)[:count]
	case objects.Are(t.Kind):
		rows, err = k.medoids(ctx, t.Any, count, random)
	default:
		rows, err = nearestToCenters(ctx, t.Any, count, random)
	}
	if err != nil {
		return nil, err
	}
	if len(rows) > most {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		rows = slices.Clone(rows[:most])
	}
	slices.Sort(rows)
	return rows, nil
}

const (
	lloydIterations = 30
	rowsPerCenter   = 8 // two centres can share a nearest row, and then the later takes its next nearest
)

func nearestToCenters(ctx context.Context, x mat.Matrix, count int, random *rand.Rand) (_ []int, err error) {
	var lists [][]simlearn.Neighbor
	if rows, isSparse := x.(*sparse.Rows); isSparse {
		lists, err = sparseNearestToCenters(ctx, rows, count, random)
	} else {
		lists, err = denseNearestToCenters(ctx, x.(*mat.Dense), count, random)
	}
	var rows []int
	taken := map[int]bool{}
	for _, list := range lists {
		if at := slices.IndexFunc(list, func(n simlearn.Neighbor) bool { return !taken[n.Row] }); at >= 0 {
			rows, taken[list[at].Row] = append(rows, list[at].Row), true
		}
	}
	return rows, err
}

func denseNearestToCenters(ctx context.Context, x *mat.Dense, count int, random *rand.Rand) ([][]simlearn.Neighbor, error) {
	seeds, err := seedRows(ctx, x.RawMatrix().Rows, count, random, func(limit float64, i, j int) float64 {
		return squaredDistanceUpTo(limit, x.RawRowView(i), x.RawRowView(j))
	})
	if err != nil {
		return nil, err
	}
	centers := frame.Select(x, seeds)
	if err := refineCenters(ctx, x, centers); err != nil {
		return nil, err
	}
	return nearestRows(ctx, x, centers, rowsPerCenter)
}

// seedRows is k-means++: each centre is a row drawn in proportion to its squared distance from those so far,
// which need not be exact past a limit. It stops early if no distinct row is left.
func seedRows(ctx context.Context, total, count int, random *rand.Rand, squaredDistance func(limit float64, i, j int) float64) ([]int, error) {
	rows, squares := []int{random.IntN(total)}, slices.Repeat([]float64{math.Inf(1)}, total)
	cumulative := make([]float64, total)
	for len(rows) < count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "seeding landmarks", Done: len(rows), Total: count})
		var sum float64
		for i := range squares {
			squares[i] = min(squares[i], squaredDistance(squares[i], i, rows[len(rows)-1]))
			sum += squares[i]
			cumulative[i] = sum
		}
		if sum == 0 {
			break
		}
		drawn, _ := slices.BinarySearch(cumulative, (1-random.Float64())*sum)
		rows = append(rows, drawn)
	}
	return rows, nil
}

// squaredDistanceUpTo returns the smaller of the limit and ‖x − y‖², and stops adding once it knows which.
func squaredDistanceUpTo(limit float64, x, y []float64) (sum float64) {
	y = y[:len(x)]
	for k, value := range x {
		gap := value - y[k]
		sum += float64(gap * gap)
		if sum >= limit {
			return limit
		}
	}
	return sum
}

// refineCenters is Lloyd's iteration. A centre that loses all its rows stays put.
func refineCenters(ctx context.Context, x, centers *mat.Dense) error {
	count, _ := centers.Dims()
	owners := slices.Repeat([]int{-1}, x.RawMatrix().Rows)
	defer simlearn.Report(ctx, simlearn.Progress{Task: "choosing landmarks", Done: lloydIterations, Total: lloydIterations})
	for iteration := range lloydIterations {
		simlearn.Report(ctx, simlearn.Progress{Task: "choosing landmarks", Done: iteration, Total: lloydIterations})
		lists, err := nearestRows(ctx, centers, x, 1)
		if err != nil {
			return err
		}
		sizes, changed := make([]int, count), false
		for i, list := range lists {
			changed, owners[i] = changed || owners[i] != list[0].Row, list[0].Row
			if sizes[owners[i]]++; sizes[owners[i]] == 1 {
				clear(centers.RawRowView(owners[i]))
			}
			floats.Add(centers.RawRowView(owners[i]), x.RawRowView(i))
		}
		for center, size := range sizes {
			floats.Scale(1/float64(max(1, size)), centers.RawRowView(center))
		}
		if !changed {
			break
		}
	}
	return nil
}

func nearestRows(ctx context.Context, among, queries *mat.Dense, k int) ([][]simlearn.Neighbor, error) {
	index, err := search.BackendOf(ctx).Index(ctx, simlearn.Corpus{Rows: among, Measure: simlearn.Euclidean})
	if err != nil {
		return nil, err
	}
	defer func() { _ = index.Close() }()
	return index.Search(simlearn.WithProgress(ctx, nil), simlearn.Query{Rows: queries, K: k})
}
