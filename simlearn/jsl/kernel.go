package jsl

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/search"
)

// kernel is a similarity and its landmarks. Its methods take A as a slice: the
// diagonal, or every row of a full matrix.
type kernel struct {
	similarity Similarity
	landmarks  mat.Matrix // as package compare has rows
	features   []string
	full       bool
	wide       bool                // there are over mostNarrow features
	variance   float64             // σ² of the gaussian
	own        simlearn.Similarity // the user's, or that of objects, which takes the place of all the above
}

func newKernel(s Settings, features []string) *kernel {
	return &kernel{similarity: s.Similarity, features: features, full: s.Form == simlearn.Full, wide: len(features) > mostNarrow}
}

// weights is a sparse α.
type weights struct {
	landmarks []int
	values    []float64
}

func weightsOf(alpha []float64) (w weights) {
	for j, value := range alpha {
		if value != 0 {
			w.landmarks, w.values = append(w.landmarks, j), append(w.values, value)
		}
	}
	return w
}

func (w weights) dense(landmarks int) []float64 {
	alpha := make([]float64, landmarks)
	for at, j := range w.landmarks {
		alpha[j] = w.values[at]
	}
	return alpha
}

func (k kernel) count() int { return compare.Count(k.landmarks) }

// dense returns landmarks that are known to be.
func (k kernel) dense() *mat.Dense { return k.landmarks.(*mat.Dense) }

// isDense says that the products of this package apply, and no general similarity.
func (k kernel) isDense() bool { return k.own == nil && !k.isSparse() }

func (k kernel) isLowRank() bool { return k.similarity == Bilinear || k.similarity == Mahalanobis }

// mostNarrow is about the width at which matrix products overtake plain loops and the walk of
// package hinge. Those round otherwise, so a change to it would move the results that it crosses.
const mostNarrow = 64

func (k kernel) isWideGaussian() bool { return k.wide && !k.full && k.similarity == Gaussian }

// closedForm returns K_A, for a similarity that is not the user's.
func (k kernel) closedForm(a []float64) search.Kernel {
	_, d := k.landmarks.Dims()
	form := search.Kernel{Measure: simlearn.Measure(k.similarity), Variance: k.variance}
	if k.full {
		form.A = mat.NewDense(d, d, a)
	} else {
		form.A = mat.NewDiagDense(d, a)
	}
	return form
}

// between returns K_A(x_i, y_j) in a matrix that the caller may change.
func (k kernel) between(ctx context.Context, a []float64, x, y mat.Matrix) (*mat.Dense, error) {
	ctx = simlearn.WithProgress(ctx, nil)
	switch {
	case k.own != nil:
		return k.askOwn(ctx, x, y)
	case k.isSparse():
		return k.sparseForm(a).Similarities(ctx, x, y)
	}
	return k.closedForm(a).Similarities(ctx, x, y)
}

func (k kernel) sparseForm(a []float64) compare.Kernel {
	form := k.closedForm(a)
	return compare.Kernel{Measure: form.Measure, A: form.A, Variance: form.Variance}
}

// signedMatrix returns the matrix of y_i K_A(x_i, u_j).
func (k kernel) signedMatrix(ctx context.Context, x mat.Matrix, y, a []float64) (hinge.Factored, error) {
	// With fewer landmarks than features, the matrix is smaller than its factors.
	if _, d := x.Dims(); k.isDense() && k.isLowRank() && (!k.wide || k.count() >= d) {
		return k.factors(ctx, x.(*mat.Dense), y, a)
	}
	dense, err := k.toLandmarks(ctx, x, a)
	if err != nil {
		return hinge.Factored{}, err
	}
	return hinge.Factored{Left: signRows(dense, y)}, nil
}

func (k kernel) toLandmarks(ctx context.Context, x mat.Matrix, a []float64) (*mat.Dense, error) {
	if !k.isDense() || !k.wide || k.full || k.similarity != Gaussian && k.similarity != Mahalanobis {
		return k.between(ctx, a, x, k.landmarks)
	}
	all := make([]int, k.count())
	for j := range all {
		all[j] = j
	}
	return k.expandedMatrix(ctx, x, a, all)
}

// mostPairs bounds the matrix of labeled rows by landmarks, where there is one, to 1 GiB.
const mostPairs = 1 << 27

func (k kernel) checkPairs(labeled, landmarks, problems int) error {
	if k.isDense() && k.isLowRank() {
		return nil
	}
	pairs := float64(labeled) * float64(landmarks)
	if !k.isDense() && pairs > mostPairs {
		return fmt.Errorf("on these rows, or with a similarity of your own, it needs a matrix of %d labeled rows by %d landmarks (%.3g GB); set landmarks to %d or fewer",
			labeled, landmarks, 8e-9*pairs, mostPairs/labeled)
	}
	matrices := min(problems, parallel.Workers()) + 1 // one for each thread, and the last one's before it is collected
	what := fmt.Sprintf("comparing %d labeled rows with %d landmarks", labeled, landmarks)
	return memory.Check(8*pairs*float64(matrices), what, "set fewer landmarks")
}

// scores returns f(x) for each row of x.
func (k kernel) scores(ctx context.Context, x mat.Matrix, a []float64, alpha weights) ([]float64, error) {
	if k.isDense() && k.isLowRank() && !k.full {
		return k.scorer(alpha).scores(x.(*mat.Dense), a), nil
	}
	if k.isDense() && k.isWideGaussian() {
		scores, err := k.expandedScores(ctx, x.(*mat.Dense), [][]float64{a}, []weights{alpha})
		return scores.RawMatrix().Data, err
	}
	rows := compare.Count(x)
	scores := make([]float64, rows)
	if len(alpha.values) == 0 {
		return scores, nil
	}
	used, chunk := compare.Pick(k.landmarks, alpha.landmarks), max(1, 1<<20/len(alpha.values))
	for from := 0; from < rows; from += chunk {
		block, err := k.between(ctx, a, compare.Span(x, from, min(rows, from+chunk)), used)
		if err != nil {
			return nil, err
		}
		copy(scores[from:], hinge.Factored{Left: block}.Times(alpha.values))
	}
	return scores, nil
}
