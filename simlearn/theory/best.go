package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/theory/internal/ballot"
)

// mostCandidates bounds the rows of a linear programme. Its matrix is their square, and each further class adds a piece to every row.
func (v *vote) mostCandidates() int {
	if len(v.names) > 5 {
		return 1000
	}
	return 2000
}

// BestSet finds the reasonable set, of at least a share tau of split.Train's labeled rows, that
// gives them the least loss at the margin gamma. A set fits the rows that chose it too well, so
// the result is measured on split.Test, or if there is none on split.Validation.
//
// The set is the exact solution of a linear programme: weights v ≥ 0 with Σv = 1 and v_j ≤ 1/(τn).
// As no row votes on itself, the loss of row i counts 1 − v_i times, which keeps it linear.
// Of more than 2000 labeled rows, or 1000 with over five classes, it takes a sample, and says so.
func BestSet(ctx context.Context, similarity simlearn.Similarity, split *dataset.Split, gamma, tau float64) (*Goodness, error) {
	best, err := BestSets(ctx, similarity, split, gamma, tau)
	if err != nil {
		return nil, err
	}
	return best[0], nil
}

// BestSets is [BestSet] for each of several values of τ.
func BestSets(ctx context.Context, similarity simlearn.Similarity, split *dataset.Split, gamma float64, taus ...float64) ([]*Goodness, error) {
	held, err := heldOut(split)
	if err = cmp.Or(err, check.Positive("gamma", gamma), checkTaus(taus)); err != nil {
		return nil, err
	}
	blank, err := newVote(similarity, split.Train)
	if err != nil {
		return nil, err
	}
	if labeled := len(blank.pool); labeled > blank.mostCandidates() {
		if blank, err = newVote(similarity, sample(split.Train, blank.mostCandidates(), 1)); err != nil {
			return nil, err
		}
		blank.notes = []string{fmt.Sprintf("the set is the best within a sample of %d of the %d labeled training rows", len(blank.pool), labeled)}
	}
	if split.Train.ClassWeights() != nil {
		blank.notes = append(blank.notes, "the set is chosen without the class weights, and measured with them")
	}
	pool, err := blank.voters.Rows(blank.pool)
	if err != nil {
		return nil, err
	}
	ctx, used := usage.Track(objects.Remember(ctx, nil), search.BackendOf(ctx))
	k, _, err := similarities(ctx, similarity, pool, blank.voters, blank.pool)
	if err != nil {
		return nil, err
	}
	best, quiet := make([]*Goodness, len(taus)), simlearn.WithProgress(ctx, nil)
	for i, tau := range taus {
		simlearn.Report(ctx, simlearn.Progress{Task: "choosing reasonable sets", Done: i, Total: len(taus)})
		v, err := blank.withBestSet(quiet, k, gamma, tau)
		if err != nil {
			return nil, err
		}
		if best[i], err = v.judge(quiet, held, gamma); err != nil {
			return nil, err
		}
		if best[i].Training, err = v.judge(quiet, v.voters, gamma); err != nil {
			return nil, err
		}
		best[i].Backend = used()
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "choosing reasonable sets", Done: len(taus), Total: len(taus)})
	return best, nil
}

func checkTaus(taus []float64) error {
	if len(taus) == 0 {
		return errors.New("there is no tau to try; give one or more, each above 0 and at most 1")
	}
	for _, tau := range taus {
		if err := cmp.Or(check.Positive("tau", tau), check.Between("tau", tau, 0, 1)); err != nil {
			return err
		}
	}
	return nil
}

// withBestSet returns a copy of v with the chances chosen, given K among its pool.
func (v vote) withBestSet(ctx context.Context, k *mat.Dense, gamma, tau float64) (*vote, error) {
	mass, classes := max(1, tau*float64(len(v.pool))), make([]int, len(v.pool))
	var w mat.Dense
	w.Scale(1/(gamma*mass), k)
	for i, row := range v.pool {
		// A row's own vote counts as just γ, so that it reaches γ exactly when the others' mean does.
		w.Set(i, i, 1/mass)
		classes[i] = v.classes[row]
	}
	chances, err := ballot.Solve(ctx, &w, classes, mass)
	if err != nil {
		return nil, err
	}
	v.chances = make([]float64, len(v.chances))
	for i, row := range v.pool {
		v.chances[row] = chances[i]
	}
	return &v, nil
}

// heldOut returns the labeled test rows, or else the labeled validation rows.
func heldOut(split *dataset.Split) (*dataset.Data, error) {
	if split == nil {
		return nil, errors.New("there is no split; make one with data.Split(dataset.Holdout(0.3))")
	}
	parts, err := frame.HeldOutOf(split)
	if err == nil && parts == (frame.HeldOut{}) {
		err = errors.New("the split holds out no labeled row to measure on; make one with data.Split(dataset.Holdout(0.3))")
	}
	return cmp.Or(parts.Test, parts.Validation), err
}

// sample returns the labeled rows of checked data, cut to about size with each class's share kept.
func sample(data *dataset.Data, size int, seed uint64) *dataset.Data {
	labeled := labeledRows(data)
	quotas, _ := data.Counts()
	for class, count := range quotas {
		quotas[class] = min(count, max(1, count*size/len(labeled)))
	}
	var rows []int
	for _, at := range rand.New(rand.NewPCG(seed, sampleStream)).Perm(len(labeled)) {
		if class := data.Y[labeled[at]]; quotas[class] > 0 {
			quotas[class], rows = quotas[class]-1, append(rows, labeled[at])
		}
	}
	slices.Sort(rows)
	part, _ := data.Rows(rows) // they exist, and there is at least one
	return part
}

// Each use of a seed has its own stream.
const (
	sampleStream = 0x7468656f00 + iota
	landmarkStream
	signStream
)
