package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/search"
)

// GapBound is Theorem 2 beside a measurement. The theorem says that, with a chance of 1 − δ,
// JSL's mean hinge loss on new rows exceeds that on its n labeled rows by at most
//
//	4·Rad·c·d/γ + ((β + c·X*·d)/γ)·√(2 ln(1/δ)/n).
type GapBound struct {
	Method, Backend               string
	Bound, Complexity, Confidence float64 // the bound is the sum of those two terms
	// Gap is HeldOutLoss less TrainLoss. With more than two classes, all three are of the class whose gap is widest.
	Gap, TrainLoss, HeldOutLoss float64

	Labels, Features int     // n and d
	Gamma, Delta     float64 // with more than two classes, each has its share of δ
	Beta, C          float64 // |K| ≤ β + c‖x′xᵀ‖‖A‖, in the Frobenius norm
	XStar            float64 // the largest ‖x‖² among the scaled rows
	// Rademacher is the mean of ‖(1/n) Σ σ_i y_i x_i‖·√X* over random signs σ, and RademacherError its standard error.
	Rademacher, RademacherError float64

	Vacuous bool // TrainLoss + Bound is at least 1, the loss of α = 0
	Notes   []string

	Warnings []string // the doubts about the training data
}

// Gap fits a [jsl.Settings] or a [jsl.CustomBBS] on split.Train, and sets Theorem 2's bound beside
// the gap measured on split.Test, or if there is none on split.Validation.
//
// A supplied similarity, or one of objects, has no A for the theorem to bound it by. So β is its largest size, c is 0, and the
// first term is what the proof has before it brings in A: 4/γ times the mean of max_j |(1/n) Σ σ_i K(x_i, u_j)|.
func Gap(ctx context.Context, learner simlearn.Stepper[*jsl.Run], split *dataset.Split, s Settings) (*GapBound, error) {
	held, err := heldOut(split)
	if err = cmp.Or(err, s.Check()); err != nil {
		return nil, err
	}
	b, fit := &GapBound{}, &gapFit{train: split.Train, held: held, seed: s.Seed}
	var scale dataset.Scale
	var terms func() error
	switch l := learner.(type) {
	case jsl.Settings:
		l = l.For(split.Train.Kind(), 0).(jsl.Settings)
		b.Gamma, scale, terms = l.Gamma, l.Scale, func() error { return b.learnedTerms(ctx, fit, l) }
	case jsl.CustomBBS:
		b.Gamma, scale, terms = l.Gamma, l.Scale, func() error { return b.suppliedTerms(ctx, fit) }
	default:
		return nil, errors.New("the learner must be a jsl.Settings or a jsl.CustomBBS")
	}
	ctx, used := usage.Track(objects.Remember(ctx, nil), search.BackendOf(ctx))
	if err := fit.run(ctx, learner, scale); err != nil {
		return nil, err
	}
	info := fit.Model.Info()
	problems, _ := fit.Margins.Dims()
	b.Method, b.Labels, b.Features = info.Method, len(fit.Labeled), len(info.Features)
	b.Delta, b.XStar = s.Delta/float64(problems), max(largestSquare(fit.scaled), largestSquare(fit.scaledHeld))
	if err := terms(); err != nil {
		return nil, err
	}
	b.Confidence = (b.Beta + b.C*b.XStar*float64(b.Features)) / b.Gamma * math.Sqrt(2*math.Log(1/b.Delta)/float64(b.Labels))
	b.Bound = b.Complexity + b.Confidence
	if err := b.measure(fit); err != nil {
		return nil, err
	}
	b.Backend, b.Warnings = used(), split.Train.Warnings()
	b.addNotes(fit)
	return b, nil
}

// gapFit is a finished run and the rows that its bound is about.
type gapFit struct {
	jsl.Snapshot
	train, held        *dataset.Data
	scaled, scaledHeld mat.Matrix // nil for objects
	size               float64    // the largest |K| between those rows and the landmarks
	seed               uint64
}

func (f *gapFit) run(ctx context.Context, learner simlearn.Stepper[*jsl.Run], scale dataset.Scale) error {
	run, err := learner.Start(&dataset.Split{Train: f.train})
	if err != nil {
		return err
	}
	if f.Snapshot, err = run.At(ctx, simlearn.End); err != nil {
		return err
	}
	if objects.Are(f.Model.Info().Kind) {
		return nil
	}
	t, err := frame.PrepareAs("", f.train, scale, frame.Takes{Sparse: true, Narrow: solving.Narrow})
	if err != nil {
		return err
	}
	f.scaled = t.Any
	f.scaledHeld, err = t.TakeAs(f.held, solving.Narrow)
	return err
}

func largestSquare(rows mat.Matrix) (largest float64) {
	if x, isSparse := rows.(*sparse.Rows); isSparse {
		return floats.Max(x.Squares())
	}
	x, isDense := rows.(*mat.Dense)
	if !isDense {
		return 0
	}
	for i := range x.RawMatrix().Rows {
		largest = max(largest, floats.Dot(x.RawRowView(i), x.RawRowView(i)))
	}
	return largest
}

// measure sets the losses, from the one-vs-all problem whose gap is widest.
func (b *GapBound) measure(f *gapFit) error {
	scores, err := f.Model.Scores(f.held)
	if err != nil {
		return err
	}
	problems, _ := f.Margins.Dims()
	classes := f.Model.Info().Classes
	numbers := numbersOf(classes, f.held)
	b.Gap = math.Inf(-1)
	for problem := range problems {
		positive := problem + len(classes) - problems // of two classes, the second
		var train, held float64
		for i := range f.Labeled {
			train += hingeAt(f.Margins.At(problem, i), 1) / float64(len(f.Labeled))
		}
		for i, class := range numbers {
			margin := scores.At(i, problem)
			if class != positive {
				margin = -margin
			}
			held += hingeAt(margin, 1) / float64(len(numbers))
		}
		if held-train > b.Gap {
			b.Gap, b.TrainLoss, b.HeldOutLoss = held-train, train, held
		}
	}
	return nil
}

func (b *GapBound) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func (b *GapBound) addNotes(f *gapFit) {
	terms := b.Notes
	b.Notes = nil
	if b.Vacuous = b.TrainLoss+b.Bound >= 1; b.Vacuous {
		b.note("the bound is vacuous: it allows a loss of 1, which α = 0 has; it falls as 1/√n, and would reach 1 at about %.2g labels", float64(b.Labels)*b.Bound*b.Bound)
	}
	if b.C > 0 && b.XStar > 1+roundingRoom {
		b.Notes = append(b.Notes, doubt.LongRows.Note(math.Sqrt(b.XStar)))
	}
	if b.C > 0 && f.size > 1+roundingRoom {
		b.Notes = append(b.Notes, doubt.LargeKInGap.Note(f.size))
	}
	classes := f.Model.Info().Classes
	if class, labeled, held := mostSkewed(classes, f.train, f.held); math.Abs(labeled-held) > 0.1 {
		b.Notes = append(b.Notes, doubt.UnlikeRows.Note(class, 100*labeled, 100*held))
	}
	if len(classes) > 2 {
		b.note("each of the %d classes is a problem of its own, with an equal share of δ; the gap is the widest of theirs", len(classes))
	}
	b.Notes = slices.Concat(b.Notes, terms)
}

// mostSkewed returns the class whose shares of the labeled rows differ most between two parts.
func mostSkewed(classes []string, first, second *dataset.Data) (class string, inFirst, inSecond float64) {
	shares := func(part *dataset.Data) []float64 {
		counts, numbers := make([]float64, len(classes)+1), numbersOf(classes, part)
		for _, row := range labeledRows(part) {
			counts[numbers[row]]++
		}
		floats.Scale(1/floats.Sum(counts), counts)
		return counts
	}
	a, b := shares(first), shares(second)
	for c, name := range classes {
		if math.Abs(a[c]-b[c]) > math.Abs(inFirst-inSecond)+roundingRoom {
			class, inFirst, inSecond = name, a[c], b[c]
		}
	}
	return class, inFirst, inSecond
}
