package jsl

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/search"
)

// kernel is a similarity and its landmarks. Its methods take A as a slice: the
// diagonal, or every row of a full matrix.
type kernel struct {
	similarity Similarity
	landmarks  *mat.Dense
	full       bool
	wide       bool                // there are over mostNarrow features
	variance   float64             // σ² of the gaussian
	own        simlearn.Similarity // the user's, which takes the place of all the above
}

func newKernel(s Settings, features int) *kernel {
	return &kernel{similarity: s.Similarity, full: s.Form == simlearn.Full, wide: features > mostNarrow}
}

// weights is a sparse α.
type weights struct {
	landmarks []int
	values    []float64
}

func sparse(alpha []float64) (w weights) {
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

func (k kernel) count() int { return k.landmarks.RawMatrix().Rows }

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
func (k kernel) between(ctx context.Context, a []float64, x, y *mat.Dense) (*mat.Dense, error) {
	ctx = simlearn.WithProgress(ctx, nil)
	if k.own == nil {
		return k.closedForm(a).Similarities(ctx, x, y)
	}
	return askOwn(ctx, k.own, x, y)
}

// signedMatrix returns the matrix of y_i K_A(x_i, u_j).
func (k kernel) signedMatrix(ctx context.Context, x *mat.Dense, y, a []float64) (hinge.Factored, error) {
	// With fewer landmarks than features, the matrix is smaller than its factors.
	if k.isLowRank() && (!k.wide || k.count() >= x.RawMatrix().Cols) {
		return k.factors(ctx, x, y, a)
	}
	dense, err := k.toLandmarks(ctx, x, a)
	if err != nil {
		return hinge.Factored{}, err
	}
	return hinge.Factored{Left: signRows(dense, y)}, nil
}

func (k kernel) toLandmarks(ctx context.Context, x *mat.Dense, a []float64) (*mat.Dense, error) {
	if !k.wide || k.full || k.similarity != Gaussian && k.similarity != Mahalanobis {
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

func (k kernel) checkPairs(labeled, landmarks int) error {
	if pairs := float64(labeled) * float64(landmarks); k.own != nil && pairs > mostPairs {
		return fmt.Errorf("a similarity of your own needs a matrix of %d labeled rows by %d landmarks (%.3g GB); set landmarks to %d or fewer",
			labeled, landmarks, 8e-9*pairs, mostPairs/labeled)
	}
	return nil
}

// scores returns f(x) for each row of x.
func (k kernel) scores(ctx context.Context, x *mat.Dense, a []float64, alpha weights) ([]float64, error) {
	if k.isLowRank() && !k.full {
		return k.scorer(alpha).scores(x, a), nil
	}
	if k.isWideGaussian() {
		scores, err := k.expandedScores(ctx, x, [][]float64{a}, []weights{alpha})
		return scores.RawMatrix().Data, err
	}
	rows, d := x.Dims()
	scores := make([]float64, rows)
	if len(alpha.values) == 0 {
		return scores, nil
	}
	used, chunk := frame.Select(k.landmarks, alpha.landmarks), max(1, 1<<20/len(alpha.values))
	for from := 0; from < rows; from += chunk {
		block, err := k.between(ctx, a, x.Slice(from, min(rows, from+chunk), 0, d).(*mat.Dense), used)
		if err != nil {
			return nil, err
		}
		copy(scores[from:], hinge.Factored{Left: block}.Times(alpha.values))
	}
	return scores, nil
}
