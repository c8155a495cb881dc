package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// Spectrum is the eigenvalues of a similarity's matrix on some rows. A kernel has no negative one, and a good similarity may.
type Spectrum struct {
	Label string // the similarity's name
	// Values are those of the matrix's symmetric part, from the largest down, once its rows and columns are centred.
	// That takes out the one negative eigenvalue which any offset gives, and which a classifier's bias would absorb.
	Values []float64
	// Negative counts those below 0 by more than rounding, and NegativeShare is their part of the sum of all sizes.
	Negative      int
	NegativeShare float64
	Notes         []string
}

// Eigenvalues returns the spectrum of a similarity on the rows of data, labeled or not, or on a sample of 500.
func Eigenvalues(ctx context.Context, similarity simlearn.Similarity, data *dataset.Data) (*Spectrum, error) {
	const most = 500
	if check.IsNil(similarity) {
		return nil, errors.New("there is no similarity to measure")
	}
	if err := data.Check(); err != nil {
		return nil, err
	}
	s, rows := &Spectrum{Label: nameOf(similarity)}, span(0, len(data.Y))
	if len(rows) > most {
		rows = slices.Sorted(slices.Values(rand.New(rand.NewPCG(1, sampleStream)).Perm(len(rows))[:most]))
		s.Notes = append(s.Notes, fmt.Sprintf("these are of a sample of %d of the %d rows", most, len(data.Y)))
	}
	k, size, err := similarities(ctx, similarity, compare.Pick(data, rows).(*dataset.Data), data, rows)
	if err != nil {
		return nil, err
	}
	if !mat.EqualApprox(k, k.T(), 1e-9*size) {
		s.Notes = append(s.Notes, "the similarity is not symmetric, which a kernel also is")
	}
	s.Values, _, err = linalg.Eigen(ctx, centredSymmetric(k))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.Values, func(a, b float64) int { return cmp.Compare(b, a) })
	for _, value := range s.Values {
		if value < -1e-10*float64(len(rows))*size {
			s.Negative, s.NegativeShare = s.Negative+1, s.NegativeShare+math.Abs(value)/floats.Norm(s.Values, 1)
		}
	}
	return s, nil
}

func centredSymmetric(k *mat.Dense) *mat.Dense {
	var c mat.Dense
	c.Add(k, k.T())
	means := make([]float64, c.RawMatrix().Rows)
	for i := range means {
		means[i] = floats.Sum(c.RawRowView(i)) / float64(len(means))
	}
	overall := floats.Sum(means) / float64(len(means))
	c.Apply(func(i, j int, value float64) float64 { return (value - (means[i] + means[j]) + overall) / 2 }, &c)
	return &c
}
