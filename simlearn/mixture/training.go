package mixture

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// These bounds keep the work linear in the rows and in the labels.
const (
	mostJudges    = 300  // labeled rows that weigh the candidates
	mostLandmarks = 1000 // labeled rows that a new row is compared with
	mostOthers    = 2500 // further rows in the panel
)

// training is the data of a fit, and what has been worked out from it. None of that depends on the steps taken.
type training struct {
	*frame.Training
	data     *dataset.Data
	k        int
	isCounts bool

	labeled []int // rows of data, in an order whose every beginning has the classes in their shares
	classes []int // of each training row, or −1
	// The panel is the landmarks, which are the first labeled rows, and a sample of the others. Views and A are fitted on it.
	panel             []int
	judges, landmarks int
	intake            intake
	scaled            mat.Matrix // the panel's rows

	catalogue *catalogue         // nil until the first step
	narrow    map[int]*mat.Dense // every row, in the views that others are made from
}

func newTraining(ctx context.Context, s Settings, data *dataset.Data) (_ *training, err error) {
	t := &training{data: data, k: s.K, isCounts: areCounts(data), narrow: map[int]*mat.Dense{}}
	scale := dataset.ScaleStandard
	if t.isCounts {
		scale = dataset.ScaleNone
	}
	t.Training, err = frame.Survey(s.Name(), data, scale, frame.Takes{Sparse: true, Objects: true})
	if err == nil {
		err = t.CheckScores(6, len(t.Y))
	}
	if err != nil {
		return nil, err
	}
	t.NoteFewNeighbors(s.K, len(data.Y))
	t.classes = slices.Repeat([]int{dataset.Unlabeled}, len(data.Y))
	for i, row := range t.Rows {
		t.classes[row] = t.Y[i]
	}
	shuffled := rand.New(rand.NewPCG(s.Seed, 0x6d6978)).Perm(len(data.Y))
	t.orderLabeled(shuffled)
	t.judges, t.landmarks = min(len(t.Y), mostJudges), min(len(t.Y), mostLandmarks)
	t.panel = slices.Clone(t.labeled[:t.landmarks])
	isLandmark := make([]bool, len(data.Y))
	for _, row := range t.panel {
		isLandmark[row] = true
	}
	others := slices.DeleteFunc(shuffled, func(row int) bool { return isLandmark[row] })
	t.panel = append(t.panel, others[:min(len(others), mostOthers)]...)
	t.intake.frame = &t.Frame
	if objects.Are(t.Kind) {
		if err := t.chooseReferences(ctx, s.Band); err != nil {
			return nil, err
		}
	}
	t.scaled, err = t.inputOf(ctx, t.panel)
	return t, err
}

func (t *training) inputOf(ctx context.Context, rows []int) (mat.Matrix, error) {
	if t.data.X != nil {
		return t.intake.of(ctx, frame.Select(t.data.X, rows))
	}
	return t.intake.of(ctx, compare.Pick(t.data, rows))
}

func (t *training) orderLabeled(shuffled []int) {
	turns, seen := make([]float64, len(shuffled)), make([]float64, len(t.Classes))
	for _, row := range shuffled {
		if class := t.classes[row]; class != dataset.Unlabeled {
			t.labeled, turns[row] = append(t.labeled, row), seen[class]/float64(t.Sizes[class])
			seen[class]++
		}
	}
	slices.SortStableFunc(t.labeled, func(a, b int) int { return cmp.Compare(turns[a], turns[b]) })
}

// targets returns one-hot labels of some rows, less 1/classes, and each row's weight.
func (t *training) targets(rows []int) (y *mat.Dense, weights []float64) {
	y = mat.NewDense(len(rows), len(t.Classes), nil)
	for i, row := range rows {
		floats.AddConst(-1/float64(len(t.Classes)), y.RawRowView(i))
		y.RawRowView(i)[t.classes[row]]++
		weights = append(weights, t.Weight(t.classes[row]))
	}
	return y, weights
}

// inChunks hands over some rows in a view, a few at a time, so that no wide copy of them all is made.
func (t *training) inChunks(ctx context.Context, rows []int, views []view, view int, take func(from int, x mat.Matrix) error) error {
	size := max(96, 1<<20/max(denseWidth(t.scaled), 2*t.landmarks))
	for from := 0; from < len(rows); from += size {
		scaled, err := t.inputOf(ctx, rows[from:min(len(rows), from+size)])
		if err != nil {
			return err
		}
		x, err := look(views, scaled).rowsIn(ctx, view)
		if err == nil {
			err = take(from, x)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// denseWidth is how many numbers a row takes, or 0 if it is sparse.
func denseWidth(rows mat.Matrix) int {
	if dense, isDense := rows.(*mat.Dense); isDense {
		return dense.RawMatrix().Cols
	}
	return 0
}

// everyRow returns all training rows in one of the views, which must be narrow. It keeps only those that are costly to make.
func (t *training) everyRow(ctx context.Context, views []view, number int) (_ *mat.Dense, err error) {
	root := number
	for views[root].From != input && root != t.catalogue.components {
		root = views[root].From
	}
	if t.narrow[root] == nil {
		x, err := t.viewEveryRow(ctx, root)
		if err != nil {
			return nil, err
		}
		t.narrow[root] = x
	}
	source := t.narrow[root]
	if root == number {
		return source, nil
	}
	const atOnce = 2048
	count, columns := source.Dims()
	var values []float64
	for from := 0; from < count; from += atOnce {
		chunk := source.Slice(from, min(count, from+atOnce), 0, columns).(*mat.Dense)
		x, err := sight{views, map[int]mat.Matrix{root: chunk}}.in(ctx, number)
		if err != nil {
			return nil, err
		}
		values = append(slices.Grow(values, (count-from)*x.RawMatrix().Cols), x.RawMatrix().Data...)
	}
	return mat.NewDense(count, len(values)/count, values), nil
}

// viewEveryRow takes the panel's rows as they are known, and works out the rest.
func (t *training) viewEveryRow(ctx context.Context, view int) (*mat.Dense, error) {
	known, err := t.catalogue.in(ctx, view)
	if err != nil {
		return nil, err
	}
	x, isKnown := mat.NewDense(len(t.classes), known.RawMatrix().Cols, nil), make([]bool, len(t.classes))
	for at, row := range t.panel {
		x.SetRow(row, known.RawRowView(at))
		isKnown[row] = true
	}
	var rest []int
	for row := range isKnown {
		if !isKnown[row] {
			rest = append(rest, row)
		}
	}
	return x, t.inChunks(ctx, rest, t.catalogue.views, view, func(from int, chunk mat.Matrix) error {
		for i := range compare.Count(chunk) {
			x.SetRow(rest[from+i], chunk.(*mat.Dense).RawRowView(i))
		}
		return nil
	})
}
