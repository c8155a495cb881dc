package theory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/search"
)

// LandmarkBound is Theorem 1 beside measurements. The theorem says that, with a chance of 1 − δ,
// a linear rule on the similarities to Needed random landmarks has a hinge loss of at most ε + ε₁ at margin γ.
type LandmarkBound struct {
	Goodness *Goodness
	Settings Settings
	Backend  string
	Needed   float64 // (2/τ)(ln(2/δ) + 16 ln(2/δ)/(ε₁γ)²), rounded up
	// Enough is the count from which on every draw's vote had a loss within ε + ε₁. It is 0 if there is none.
	Enough int
	// Vote is the loss of the rule in the theorem's proof: those of the landmarks that are reasonable vote.
	Vote []Draws
	// Fitted is the loss of α as BBS fits it, which needs neither the landmarks' labels nor the reasonable set.
	Fitted  []Draws
	Vacuous bool // ε + ε₁ is at least 1, or Needed is more than all the training rows
	Notes   []string
}

// Draws is the held-out hinge loss over repeated draws of a number of landmarks.
type Draws struct {
	Landmarks         int
	Mean, Best, Worst float64
}

// The most landmarks that are drawn. A vote draws with replacement, so it can outnumber the rows.
const mostVoting, mostFitted = 4096, 256

// Landmarks works out how many landmarks Theorem 1 asks for, and measures the loss as
// they double. The goodness must be held out, as one from [BestSet] or [Goodness.On] is.
func Landmarks(ctx context.Context, g *Goodness, s Settings) (*LandmarkBound, error) {
	if g == nil || g.vote == nil {
		return nil, errEmpty
	}
	if !g.HeldOut {
		return nil, errors.New("the goodness was measured on its own voters, and landmarks must be tried on other rows; get one from BestSet, or from On")
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	gamma, logTerm := g.Gamma/max(1, g.size), math.Log(2/s.Delta)
	resolution := s.Slack * gamma
	b := &LandmarkBound{Goodness: g, Settings: s, Needed: math.Ceil(2 / g.Tau * (logTerm + 16*logTerm/(resolution*resolution)))}
	ctx, used := usage.Track(objects.Remember(ctx, nil), search.BackendOf(ctx))
	if err := b.measure(ctx); err != nil {
		return nil, err
	}
	b.Backend = used()
	for _, d := range slices.Backward(b.Vote) {
		if d.Worst > g.Epsilon+s.Slack {
			break
		}
		b.Enough = d.Landmarks
	}
	b.addNotes(gamma)
	return b, nil
}

func (b *LandmarkBound) measure(ctx context.Context) error {
	g, repeats := b.Goodness, b.Settings.Repeats
	random, quiet := rand.New(rand.NewPCG(b.Settings.Seed, landmarkStream)), simlearn.WithProgress(ctx, nil)
	draws := func(count int, loss func(context.Context, int, *rand.Rand) (float64, error)) (Draws, error) {
		losses := make([]float64, repeats)
		for i := range losses {
			var err error
			if losses[i], err = loss(quiet, count, random); err != nil {
				return Draws{}, err
			}
		}
		return Draws{count, floats.Sum(losses) / float64(repeats), floats.Min(losses), floats.Max(losses)}, nil
	}
	for count := 1; count <= mostVoting; count *= 2 {
		d, err := draws(count, g.drawnVoteLoss)
		if b.Vote = append(b.Vote, d); err == nil && count <= min(mostFitted, len(g.Voters.Y)) {
			d, err = draws(count, g.fittedLoss)
			b.Fitted = append(b.Fitted, d)
		}
		if err != nil {
			return err
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "drawing landmarks", Done: len(b.Vote), Total: 1 + int(math.Log2(mostVoting))})
	}
	return nil
}

// drawnVoteLoss draws labeled rows, keeps each with its chance of being reasonable, and lets those vote.
func (g *Goodness) drawnVoteLoss(ctx context.Context, count int, random *rand.Rand) (float64, error) {
	drawn, surest := *g.vote, floats.Max(g.vote.chances)
	drawn.chances = make([]float64, len(drawn.chances))
	for range count {
		if row := drawn.pool[random.IntN(len(drawn.pool))]; random.Float64()*surest < g.vote.chances[row] {
			drawn.chances[row]++
		}
	}
	if floats.Sum(drawn.chances) == 0 {
		return 1, ctx.Err() // with no vote, every margin is 0
	}
	result, err := drawn.judge(ctx, g.Rows, g.Gamma)
	if err != nil {
		return 0, err
	}
	return result.Epsilon, nil
}

// fittedLoss fits BBS on random training rows as landmarks, labeled or not.
func (g *Goodness) fittedLoss(ctx context.Context, count int, random *rand.Rand) (float64, error) {
	learner := jsl.BBSWith(g.vote.similarity)
	learner.Gamma, learner.Landmarks, learner.Seed = g.Gamma, jsl.Random(count), random.Uint64()
	train := g.Voters
	if most := g.vote.mostCandidates(); len(g.vote.pool) > most {
		train = sample(train, most, learner.Seed)
	}
	fitted, err := learner.Fit(ctx, train)
	if err != nil {
		return 0, err
	}
	model := fitted.(*jsl.Model)
	scores, err := model.Scores(g.Rows)
	if err != nil {
		return 0, err
	}
	numbers, labeled, sum := numbersOf(model.Info().Classes, g.Rows), labeledRows(g.Rows), 0.0
	for _, row := range labeled {
		byClass := mat.Row(nil, row, scores.Matrix)
		if len(byClass) == 1 {
			byClass = []float64{-byClass[0], byClass[0]}
		}
		sum += hingeAt(lead(byClass, numbers[row]), 2) // scores of 1 and −1 are 2 apart
	}
	return sum / float64(len(labeled)), nil
}

func (b *LandmarkBound) addNotes(gamma float64) {
	g, s := b.Goodness, b.Settings
	note := func(format string, args ...any) { b.Notes = append(b.Notes, fmt.Sprintf(format, args...)) }
	if rows := len(g.Voters.Y); b.Needed > float64(rows) {
		b.Vacuous = true
		note("the count is vacuous here: there are only %d training rows to draw from", rows)
	}
	if g.Epsilon+s.Slack >= 1 {
		b.Vacuous = true
		note("the promise is vacuous: ε + ε₁ is %.3g, and α = 0 has a loss of 1 with no landmarks", g.Epsilon+s.Slack)
	}
	if most := gamma * s.Slack / 4; s.Delta >= most {
		b.Notes = append(b.Notes, doubt.LargeDelta.Note(most, s.Delta))
	}
	if g.size > 1+roundingRoom {
		b.Notes = append(b.Notes, doubt.LargeKInDraw.Note(g.size))
	}
	if len(g.vote.names) > 2 {
		note("the theorem is stated for two classes; with %d, the margin is the lead over the strongest rival", len(g.vote.names))
	}
	b.Notes = append(b.Notes, g.vote.notes...)
}
