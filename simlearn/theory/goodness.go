// Package theory measures what the theory of good similarities promises, beside what happens.
//
// Let some labeled rows, the reasonable ones, vote on a row x, each for its own class with
// its similarity K(x, x′). The margin of x is how far its own class leads: y·g(x) for two
// classes, where g(x) is the mean of y′K(x, x′). Balcan, Blum and Srebro call K (ε, γ, τ)-good if
//
//   - a share τ of the rows is reasonable, and
//   - margins fall short of γ by ε on average, as a share of γ: ε = mean of max(0, 1 − margin/γ).
//
// Where the data has class weights, each row counts by its weight, as a voter and in ε.
//
// [Assess], [AssessSet] and [BestSet] measure that for any [simlearn.Similarity]. [Landmarks],
// [Gap] and [Mistakes] set three theorems beside measurements. [Eigenvalues] shows how far one is from a kernel.
package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Goodness is how good a similarity is on some rows. Its methods leave it unchanged,
// and the results that they return share its slices. It is also a [simlearn.Model],
// which predicts the class that wins the vote.
type Goodness struct {
	Label               string // the similarity's name, for tables and legends
	Backend             string // what computed the similarities
	Epsilon, Gamma, Tau float64
	// The shares of the labeled rows whose margin is below γ, and is not above 0. Wrong is at most ε.
	Short, Wrong float64

	Rows    *dataset.Data // the rows voted on
	Margins []float64     // of each of those; NaN if it is unlabeled
	Voters  *dataset.Data // the rows among which the reasonable ones are
	Weights []float64     // of each of those in the vote; they sum to 1
	// HeldOut says that the rows are not the voters. Otherwise no row votes on itself.
	HeldOut bool
	// Training is the same vote on the voters themselves, if [BestSet] chose the set on them.
	Training *Goodness

	Notes []string // failed assumptions, and what was left out

	vote *vote
	size float64 // the largest |K| met
	even evenVote
}

// evenVote is the same vote with an equal say for each class, which depends on the ranking and not on an offset in K.
type evenVote struct {
	margins        []float64
	meanSimilarity float64
}

// blamesOffset says so if that vote does clearly better.
func (g *Goodness) blamesOffset() []string {
	const clearly = 0.1
	var epsilon, wrong, total float64
	for row, weight := range rowWeights(g.Rows) {
		if margin := g.even.margins[row]; !math.IsNaN(g.Margins[row]) && math.Abs(margin) <= math.MaxFloat64 {
			epsilon, total = epsilon+weight*hingeAt(margin, g.Gamma), total+weight
			if margin <= 0 {
				wrong += weight
			}
		}
	}
	if !(g.Epsilon-epsilon/total > clearly*max(1, g.Epsilon)) {
		return nil
	}
	return []string{doubt.UnevenVote.Note(g.even.meanSimilarity, epsilon/total, 100*wrong/total)}
}

var errEmpty = errors.New("the goodness is empty; get one from Assess, AssessSet or BestSet")

// Assess measures ε at the margin gamma, with every labeled row reasonable: τ = 1.
// Unlabeled rows can neither vote nor be judged.
func Assess(ctx context.Context, similarity simlearn.Similarity, data *dataset.Data, gamma float64) (*Goodness, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	return AssessSet(ctx, similarity, data, gamma, labeledRows(data))
}

// AssessSet is [Assess] with only the given rows of data reasonable.
func AssessSet(ctx context.Context, similarity simlearn.Similarity, data *dataset.Data, gamma float64, reasonable []int) (*Goodness, error) {
	v, err := newVote(similarity, data)
	if err = cmp.Or(err, check.Positive("gamma", gamma)); err != nil {
		return nil, err
	}
	if len(reasonable) == 0 {
		return nil, errors.New("the reasonable set is empty; name at least one row")
	}
	for _, row := range reasonable {
		switch {
		case row < 0 || row >= len(data.Y):
			return nil, fmt.Errorf("there is no row %d: %s has %d rows, numbered from 0", row, data.Name, len(data.Y))
		case data.Y[row] == dataset.Unlabeled:
			return nil, fmt.Errorf("%s row %d has no label to vote for, so it cannot be reasonable; leave it out", data.Name, row)
		}
		v.chances[row] = 1
	}
	return v.judge(ctx, v.voters, gamma)
}

// On returns the goodness of the same vote on other rows, which are taken to be none of the voters.
func (g *Goodness) On(ctx context.Context, rows *dataset.Data) (*Goodness, error) {
	if g == nil || g.vote == nil {
		return nil, errEmpty
	}
	rows, err := copyOf(rows)
	if err != nil {
		return nil, err
	}
	other, err := g.vote.judge(ctx, rows, g.Gamma)
	if err == nil {
		other.Label, other.Training = g.Label, g.Training
	}
	return other, err
}

// AtGamma returns the goodness of the same vote at another margin.
func (g *Goodness) AtGamma(gamma float64) (*Goodness, error) {
	if g == nil || g.vote == nil {
		return nil, errEmpty
	}
	if err := check.Positive("gamma", gamma); err != nil {
		return nil, err
	}
	return g.at(gamma), nil
}

func (g Goodness) at(gamma float64) *Goodness {
	g.Gamma, g.Epsilon, g.Short, g.Wrong = gamma, 0, 0, 0
	margins, n := g.labeledMargins()
	for _, m := range margins {
		g.Epsilon += m.weight * hingeAt(m.margin, gamma)
		if m.margin < gamma {
			g.Short += m.weight
		}
		if m.margin <= 0 {
			g.Wrong += m.weight
		}
	}
	g.Epsilon, g.Short, g.Wrong = g.Epsilon/n, g.Short/n, g.Wrong/n
	if g.Training != nil {
		g.Training = g.Training.at(gamma)
	}
	g.Notes = g.notes()
	return &g
}

func hingeAt(margin, gamma float64) float64 { return max(0, 1-margin/gamma) }

type weighedMargin struct{ margin, weight float64 }

func byMargin(a, b weighedMargin) int { return cmp.Compare(a.margin, b.margin) }

func (g *Goodness) labeledMargins() (margins []weighedMargin, total float64) {
	for row, weight := range rowWeights(g.Rows) {
		if !math.IsNaN(g.Margins[row]) {
			margins, total = append(margins, weighedMargin{g.Margins[row], weight}), total+weight
		}
	}
	return margins, total
}

// AtEpsilon returns the goodness of the same vote at the widest margin that keeps
// ε within the given value, from 0 to below 1. If no margin does, the error says how low ε can go.
func (g *Goodness) AtEpsilon(epsilon float64) (*Goodness, error) {
	if g == nil || g.vote == nil {
		return nil, errEmpty
	}
	if !(epsilon >= 0 && epsilon < 1) {
		return nil, fmt.Errorf("epsilon is %v; it must be from 0 to below 1", epsilon)
	}
	// With the k lowest margins short of γ, n·ε = k − (their sum)/γ. That is convex in 1/γ.
	margins, n := g.labeledMargins()
	slices.SortFunc(margins, byMargin)
	k, sum, widest, least := 0.0, 0.0, 0.0, 1.0
	for below, m := range margins {
		k, sum = k+m.weight, sum+m.weight*m.margin
		if margin := m.margin; margin > 0 {
			atMargin := max(0, k-sum/margin) / n
			if least = min(least, atMargin); atMargin <= epsilon {
				widest = max(margin, sum/(k-n*epsilon))
				if below+1 < len(margins) {
					widest = min(widest, margins[below+1].margin)
				}
			}
		}
	}
	if widest == 0 {
		return nil, fmt.Errorf("no margin brings ε down to %v: the least is %.3g; allow more, or find a better similarity or reasonable set", epsilon, least)
	}
	return g.at(widest), nil
}

// Curve returns ε at 100 values of γ, evenly spaced on a log scale, that cover the margins and g.Gamma.
func (g *Goodness) Curve() (gammas, epsilons []float64) {
	if g == nil || g.vote == nil {
		return nil, nil
	}
	const points = 100
	margins, n := g.labeledMargins()
	widest := cmp.Or(max(slices.MaxFunc(margins, byMargin).margin, -slices.MinFunc(margins, byMargin).margin), g.Gamma)
	low, high := min(widest/100, g.Gamma/2), max(4*widest, 2*g.Gamma)
	for point := range points {
		gamma, sum := low*math.Pow(high/low, float64(point)/(points-1)), 0.0
		for _, m := range margins {
			sum += m.weight * hingeAt(m.margin, gamma)
		}
		gammas, epsilons = append(gammas, gamma), append(epsilons, sum/n)
	}
	return gammas, epsilons
}

func (g *Goodness) notes() []string {
	notes := slices.Concat(g.vote.notes, g.vote.silentClasses(), g.blamesOffset())
	if g.Epsilon >= 1 {
		notes = append(notes, doubt.VacuousEpsilon.Note())
	}
	if g.size > 1+roundingRoom {
		notes = append(notes, doubt.LargeKInVote.Note(g.size, g.Gamma/g.size))
	}
	if _, learned := g.vote.similarity.(simlearn.Model); learned && !g.HeldOut {
		notes = append(notes, "if the similarity was learned on these rows, ε is too hopeful; measure it on held-out rows")
	}
	if g.Rows.ClassWeights() != nil {
		notes = append(notes, "each row counts by the weight of its class")
	}
	if unlabeled := len(g.Rows.Y) - len(labeledRows(g.Rows)); unlabeled > 0 {
		notes = append(notes, fmt.Sprintf("%d unlabeled rows have no margin, and are left out", unlabeled))
	}
	return notes
}

// roundingRoom is how far past 1 a cosine or a norm may be computed without breaking an assumption.
const roundingRoom = 1e-9
