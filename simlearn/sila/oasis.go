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
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// OASISSettings is OASIS, of Chechik, Sharma, Shalit and Bengio, as a learner. Start from [OASIS].
//
// It learns s(x, y) = xᵀAy on rows of length 1, from A = I. Each random triplet of a row x, a row
// y of its class and a row z of another moves A to the minimum of
// ½‖A − A_before‖² + C·max(0, 1 − s(x, y) + s(x, z)). A is neither symmetric nor PSD.
type OASISSettings struct {
	Label  string        `json:"label"` // for tables and legends
	K      int           `json:"k"`
	Rule   Rule          `json:"rule"`
	C      float64       `json:"c"`      // the largest step
	Epochs int           `json:"epochs"` // an epoch has a triplet for each labeled row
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

// Fit runs every epoch and returns a [*Model], or with a rank a [*PSDModel].
func (s OASISSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	t, err := prepareDense("OASIS", s.Name(), train, s.Scale, s.Rank)
	if err != nil {
		return nil, err
	}
	if class := slices.Index(t.Sizes, 1); class >= 0 {
		t.Notes = append(t.Notes, doubt.LoneRow.Note(t.Classes[class]))
	}
	if s.K > len(t.Y) {
		t.Notes = append(t.Notes, doubt.AllVote.Note(s.K, len(t.Y)))
	}
	ctx, record := track(ctx, t, false)
	record()
	ctx, stop := pace.Watch(ctx, s.Name(), len(t.Features), remedyFor(s.Rank))
	defer stop()
	if s.Rank > 0 {
		return asModel(s.fitMap(ctx, t))
	}
	a := linalg.Identity(len(t.Features))
	updates, err := s.train(ctx, t, func(b triplets) (int, error) { return b.moveMatrix(ctx, a, s.C) })
	rows := &nearest.Resident{Corpus: simlearn.Corpus{Rows: t.Labeled, Classes: t.Y, Measure: simlearn.Cosine}}
	classifier := nearest.Classifier{Frame: t.Frame, Rows: rows, A: square(a), K: s.K, BySum: s.Rule == SkNN}
	return asModel(&Model{settings: s, updates: updates, classifier: classifier}, err)
}

// fitMap learns L from the principal axes of the rows at length 1, which keep most of their dot products.
func (s OASISSettings) fitMap(ctx context.Context, t *frame.Training) (*PSDModel, error) {
	l, err := linalg.Components(ctx, unitRows(t.All), nil, possibleRank(t, s.Rank))
	if err != nil {
		return nil, err
	}
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: s}, K: s.K, Rule: s.Rule, Title: s.matrixTitle(0)}
	meta.Updates, err = s.train(ctx, t, func(b triplets) (int, error) { return b.moveMap(ctx, l, s.C) })
	if err != nil {
		return nil, err
	}
	return newLowRankModel(ctx, meta, t, l)
}

// train draws every epoch's triplets, and hands them on a block at a time.
func (s OASISSettings) train(ctx context.Context, t *frame.Training, take func(triplets) (int, error)) (updates int, err error) {
	units, partners := unitRows(t.Labeled), newPartners(t)
	count, features := units.Dims()
	size := 48
	if s.Rank > 0 {
		size = 12 // its corrections cost more, and its matrix less
	}
	x, gaps := mat.NewDense(size, features, nil), mat.NewDense(size, features, nil)
	progress := simlearn.Progress{Task: t.Method + " triplets", Total: s.Epochs * count}
	for epoch := range s.Epochs {
		random := randomOf(s.Seed, epoch)
		for rows := range slices.Chunk(random.Perm(count), size) {
			x.Zero() // where no triplet is drawn, a row of zeros moves nothing
			for i, row := range rows {
				if same, other, ok := partners.draw(random, row); ok {
					x.SetRow(i, units.RawRowView(row))
					floats.SubTo(gaps.RawRowView(i), units.RawRowView(same), units.RawRowView(other))
				}
			}
			moved, err := take(triplets{x, gaps})
			if err != nil {
				return 0, err
			}
			updates += moved
			progress.Done += len(rows)
			simlearn.Report(ctx, progress)
		}
	}
	return updates, nil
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
