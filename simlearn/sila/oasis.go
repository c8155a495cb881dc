package sila

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// OASISSettings is OASIS, of Chechik, Sharma, Shalit and Bengio, as a learner. Start from [OASIS].
//
// It learns s(x, y) = xᵀAy on rows of length 1, from A = I. Each random triplet of a row x, a row
// y of its class and a row z of another moves A to the minimum of
// ½‖A − A_before‖² + C·max(0, 1 − s(x, y) + s(x, z)). A is neither symmetric nor PSD.
// If the data has triplets or pairs, an epoch takes each of those once, in place of drawing any.
type OASISSettings struct {
	Label  string        `json:"label"` // for tables and legends
	K      int           `json:"k"`
	Rule   Rule          `json:"rule"`
	C      float64       `json:"c"`                    // the largest step
	Epochs int           `json:"epochs" limit:"epoch"` // an epoch has a triplet for each labeled row
	Scale  dataset.Scale `json:"scale"`
	Seed   uint64        `json:"seed"`
	// Rank, if not 0, learns a map L to this many dimensions in place of a full matrix, and A is LᵀL.
	// The model then compares rows by the cosine of Lx and Ly.
	Rank int `json:"rank,omitempty"`
}

// OASIS returns "oasis".
func OASIS() OASISSettings {
	return OASISSettings{Label: "oasis", K: 3, Rule: SkNN, C: 1e-4, Epochs: 10, Scale: dataset.ScaleStandard, Seed: 1}
}

// Name returns the label.
func (s OASISSettings) Name() string { return cmp.Or(s.Label, "oasis") }

// Grid returns the default tuning grid.
func (s OASISSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{
		{Setting: "scale", Values: []any{dataset.ScaleStandard, dataset.ScaleNone}},
		{Setting: "c", Values: []any{1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0}},
	}
}

// Check reports the first invalid setting.
func (s OASISSettings) Check() error {
	return cmp.Or(
		checkRule(s.K, s.Rule), check.Positive("c", s.C), check.Between("epochs", s.Epochs, 1, 1e6),
		frame.CheckScale(s.Scale), check.Between("rank", s.Rank, 0, math.MaxInt),
	)
}

func (s OASISSettings) predictor() (int, Rule, simlearn.Measure, simlearn.Form) {
	return s.K, s.Rule, simlearn.Cosine, simlearn.Full
}

func (OASISSettings) matrixTitle(int) string { return "A after the last triplet" }

// Fit returns a [*Model], or with a rank a [*PSDModel].
func (s OASISSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an epoch.
func (s OASISSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type oasis struct {
	State struct {
		Matrix  *mat.Dense // A, or with a rank L
		Updates int
	}

	settings OASISSettings
	train    *frame.Training
	units    *mat.Dense
	draws
}

// draws is where triplets come from.
type draws struct {
	partners partners
	given    []dataset.Triplet
}

func (s OASISSettings) newDraws(t *frame.Training) (d draws, err error) {
	if class := slices.Index(t.Sizes, 1); class >= 0 && t.Linked == nil {
		t.Notes = append(t.Notes, doubt.LoneRow.Note(t.Classes[class]))
	}
	t.NoteFewVoters(s.K)
	d.partners = newPartners(t)
	if t.Linked != nil {
		d.given, err = links.Triplets(t.Linked, s.Name())
	}
	return d, err
}

// count is the number of triplets in an epoch on so many rows.
func (d draws) count(rows int) int {
	if d.given != nil {
		return len(d.given)
	}
	return rows
}

// Begin makes the settings a [fit.Method].
func (s OASISSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	if objects.AreSparse(train.Kind()) {
		return s.beginSparse(train)
	}
	t, err := prepareLinked("OASIS", s.Name(), train, s.Scale, s.Rank)
	if err != nil {
		return nil, err
	}
	o := &oasis{settings: s, train: t, units: unitRows(t.Taught())}
	o.draws, err = s.newDraws(t)
	if err != nil {
		return nil, err
	}
	if s.Rank == 0 {
		o.State.Matrix = linalg.Identity(len(t.Features))
		return o, nil
	}
	// The principal axes of the rows at length 1 keep most of their dot products.
	o.State.Matrix, err = linalg.Components(ctx, unitRows(t.All), nil, possibleRank(t, s.Rank))
	return o, err
}

// Step draws an epoch's triplets, and takes them a block at a time.
func (o *oasis) Step(ctx context.Context, epoch int) (simlearn.Stop, error) {
	rows, features := o.units.Dims()
	count := o.count(rows)
	size, move := 48, triplets.moveMatrix
	if o.settings.Rank > 0 {
		size, move = 12, triplets.moveMap // its corrections cost more, and its matrix less
	}
	block := triplets{x: mat.NewDense(size, features, nil), gaps: mat.NewDense(size, features, nil)}
	random, progress := randomOf(o.settings.Seed, epoch-1), simlearn.Progress{Total: count}
	for numbers := range slices.Chunk(random.Perm(count), size) {
		block.x.Zero() // where no triplet is drawn, a row of zeros moves nothing
		for i, number := range numbers {
			if t, ok := o.triplet(random, number); ok {
				block.x.SetRow(i, o.units.RawRowView(t.Anchor))
				floats.SubTo(block.gaps.RawRowView(i), o.units.RawRowView(t.Positive), o.units.RawRowView(t.Negative))
			}
		}
		moved, err := move(block, ctx, o.State.Matrix, o.settings.C)
		if err != nil {
			return "", err
		}
		o.State.Updates += moved
		progress.Done += len(numbers)
		simlearn.Report(ctx, progress)
	}
	return "", nil
}

// triplet returns the given one with that number, or else draws one for that row.
func (d draws) triplet(random *rand.Rand, number int) (_ dataset.Triplet, ok bool) {
	if d.given != nil {
		return d.given[number], true
	}
	same, other, ok := d.partners.draw(random, number)
	return dataset.Triplet{Anchor: number, Positive: same, Negative: other}, ok
}

func (o *oasis) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	s, t, matrix := o.settings, finished(ctx, o.train), mat.DenseCopyOf(o.State.Matrix)
	if s.Rank > 0 {
		meta := psdMeta{modelMeta: modelMeta[any]{Settings: s, Updates: o.State.Updates}, K: s.K, Rule: s.Rule, Title: s.matrixTitle(0)}
		m, err := newLowRankModel(ctx, meta, t, matrix)
		if err != nil {
			return nil, err
		}
		return withThreshold(ctx, t, m)
	}
	rows := &nearest.Resident{Corpus: simlearn.Corpus{Rows: t.Labeled, Classes: t.Y, Measure: simlearn.Cosine}}
	classifier := nearest.Classifier{Frame: t.Frame, Rows: rows, A: square(matrix), K: s.K, BySum: s.Rule == SkNN}
	return withThreshold(ctx, t, &Model{settings: s, updates: o.State.Updates, classifier: classifier})
}

// partners draws the rest of a row's triplet. It takes the classes in the order
// of their first rows, so that their names have no say.
type partners struct {
	classOf, sizes []int
	starts         []int // of each class, in byClass
	byClass        []int
}

func newPartners(t *frame.Training) partners {
	p := partners{classOf: t.Y, sizes: t.Sizes, starts: make([]int, len(t.Sizes)), byClass: make([]int, len(t.Y))}
	placed, free := make([]int, len(t.Sizes)), 0
	for row, class := range t.Y {
		if placed[class] == 0 {
			p.starts[class], free = free, free+t.Sizes[class]
		}
		p.byClass[p.starts[class]+placed[class]] = row
		placed[class]++
	}
	return p
}

// draw returns another row of the row's class, if there is one, and a row of another class, both uniformly.
func (p partners) draw(random *rand.Rand, row int) (same, other int, ok bool) {
	start, size := p.starts[p.classOf[row]], p.sizes[p.classOf[row]]
	if size == 1 {
		return 0, 0, false
	}
	if same = p.byClass[start+random.IntN(size-1)]; same == row {
		same = p.byClass[start+size-1]
	}
	return same, p.byClass[(start+size+random.IntN(len(p.byClass)-size))%len(p.byClass)], true
}
