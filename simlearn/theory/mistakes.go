package theory

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// MistakeBound is the perceptron's bound on SiLA's updates, beside their count.
//
// An update adds a matrix φ, made of a row's targets less its impostors, and no φ is longer than R. Take any
// witness U of Frobenius norm 1, and let D² sum the squares by which ⟨U, φ⟩ falls short of a margin γ, over all
// visits and with each row's worst impostors. From A = 0 there are then at most ((R + D)/γ)² updates.
type MistakeBound struct {
	Method, Backend string
	Updates, Visits int
	Bound           float64 // a whole number

	Radius, Gamma, Deviation float64 // R, γ and D
	// Witness is the best U that was found. Any other gives a valid bound too, perhaps a lower one.
	Witness simlearn.NamedMatrix
	// Separable says that some matrix was found that puts every row's targets ahead of its impostors, so updates must cease.
	Separable bool
	Epochs    []EpochMistakes // up to 100, from the first to the last

	Vacuous bool // the bound is no lower than one update for every visit
	Notes   []string

	Warnings []string // the doubts about the training data
}

// EpochMistakes is the count and its bound as they stood at the end of an epoch.
type EpochMistakes struct {
	Epoch, Updates, Visits int
	Bound                  float64
}

// Mistakes runs SiLA on the labeled rows of train, and bounds its updates. It takes time in proportion to the square of the rows.
// They must be dense, as its witness is a full matrix.
func Mistakes(ctx context.Context, settings sila.Settings, train *dataset.Data) (*MistakeBound, error) {
	if objects.AreSparse(train.Kind()) {
		return nil, fmt.Errorf("%s holds sparse rows, and the bound's witness is a full matrix; make them dense with Data.Dense", train.Name)
	}
	run, err := settings.Start(&dataset.Split{Train: train})
	if err != nil {
		return nil, err
	}
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	last, err := run.At(ctx, simlearn.End)
	if err != nil {
		return nil, err
	}
	first, err := last.Update(0)
	if err != nil {
		return nil, err
	}
	p, err := newPerceptron(ctx, settings, train, exact.MatrixOf(first.A))
	if err != nil {
		return nil, err
	}
	w, err := p.findWitness(ctx, exact.MatrixOf(last.A), exact.MatrixOf(last.Sum))
	if err != nil {
		return nil, err
	}
	info := last.Model.Info()
	b := &MistakeBound{
		Method: info.Method, Backend: used(), Updates: last.Updates, Visits: last.Step, Radius: p.radius,
		Witness:   simlearn.NamedMatrix{Matrix: w.u.Gonum(), Title: "the witness U", RowNames: info.Features, ColumnNames: slices.Clone(info.Features)},
		Separable: p.separable, Warnings: train.Warnings(),
	}
	b.Bound, b.Gamma, b.Deviation = p.bestBound(w, settings.Epochs)
	b.Epochs = byEpoch(last.Weights(), run.StepsPerEpoch(), settings.Epochs)
	for i, e := range b.Epochs {
		b.Epochs[i].Bound, _, _ = p.bestBound(w, e.Epoch)
	}
	b.addNotes(settings)
	return b, nil
}

// byEpoch counts the updates by the end of some epochs, from the number of rows for which each matrix stood.
func byEpoch(weights []int, perEpoch, epochs int) (counts []EpochMistakes) {
	points, updates, nextAt := min(epochs, 100), 0, weights[0]
	for point := range points {
		epoch := 1 + point*(epochs-1)/max(1, points-1)
		for updates+1 < len(weights) && nextAt < epoch*perEpoch {
			updates++
			nextAt += weights[updates]
		}
		counts = append(counts, EpochMistakes{Epoch: epoch, Updates: updates, Visits: epoch * perEpoch})
	}
	return counts
}

func (b *MistakeBound) addNotes(settings sila.Settings) {
	if b.Vacuous = b.Bound >= float64(b.Visits); b.Vacuous {
		b.Notes = append(b.Notes, fmt.Sprintf("the bound is vacuous: only %d rows were visited, and each makes at most one update", b.Visits))
	}
	if !b.Separable {
		b.Notes = append(b.Notes, "no matrix was found that puts every row's targets ahead, so the bound (R/γ)² does not apply; this one grows with the epochs")
	}
	if settings.Initial != sila.Zero {
		b.Notes = append(b.Notes, "the run does not start from A = 0, so the bound is the same argument begun from its first matrix")
	}
}

// bestBound returns the least bound that a witness gives for a number of epochs, with its γ and D.
func (p *perceptron) bestBound(w witness, epochs int) (bound, gamma, deviation float64) {
	bound = math.Inf(1)
	if len(w.margins) == 0 { // no row has a target, so none can cause an update
		return 0, 0, 0
	}
	try := func(margin float64) {
		var squares float64
		for _, m := range w.margins {
			if m >= margin {
				break
			}
			squares += (margin - m) * (margin - m)
		}
		d := math.Sqrt(float64(epochs) * squares)
		if most := p.mostUpdates(w, margin, d); most < bound {
			bound, gamma, deviation = most, margin, d
		}
	}
	if w.margins[0] > 0 {
		try(w.margins[0])
	}
	for step := range 300 { // from far above any margin, where the bound is about one update a visit, to far below
		try(max(p.radius, 1e-100) * math.Pow(0.92, float64(step-100)))
	}
	return math.Floor(bound * (1 + 1e-9)), gamma, deviation
}

// mostUpdates is the largest M that the perceptron's argument allows. In units of the rate, M updates
// raise ⟨U, A⟩ by at least Mγ − D√M and ‖A‖² by at most MR², and ⟨U, A⟩ cannot exceed ‖A‖.
func (p *perceptron) mostUpdates(w witness, gamma, deviation float64) float64 {
	along, length := floats.Dot(w.u.Values, p.start.Values)/p.settings.Rate, floats.Norm(p.start.Values, 2)/p.settings.Rate
	// With s = √M, that is along + γs² − Ds ≤ √(length² + R²s²), which holds from 0 up to one root.
	low, high := 0.0, (p.radius+deviation)/gamma+math.Sqrt(max(0, length-along)/gamma)
	for range 60 {
		if s := (low + high) / 2; along+gamma*s*s-deviation*s <= math.Hypot(length, p.radius*s)*(1+1e-15) {
			low = s
		} else {
			high = s
		}
	}
	return high * high
}
