package theory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// learnedTerms sets β, c and the first term for one of JSL's own similarities.
func (b *GapBound) learnedTerms(ctx context.Context, f *gapFit, settings jsl.Settings) error {
	if cmp.Or(settings.Shape, jsl.Unshaped) != jsl.Unshaped || settings.Tilt != 0 {
		return errors.New("the bound is for JSL with no shape or tilt; set shape=none and tilt=0")
	}
	if f.scaled == nil {
		return b.suppliedTerms(ctx, f)
	}
	switch settings.Similarity {
	case jsl.Bilinear:
		b.Beta, b.C = 0, 1
	case jsl.Mahalanobis:
		b.Beta, b.C = 1, 4
	default:
		// exp(−t/2σ²) changes with t no faster than 1 − t/2σ² does.
		b.Beta, b.C = 1, 2/f.Model.Variance()
		b.note("the paper has no gaussian similarity; (β, c) are those of the mahalanobis one under A/2σ²")
	}
	signs := randomSigns(b.Labels, f.seed)
	sizes, labeled := make([]float64, signs.RawMatrix().Rows), compare.Pick(f.scaled, f.Labeled)
	const drawsAtOnce = 50
	for from := 0; from < len(sizes); from += drawsAtOnce {
		means, err := linalg.Product(ctx, compare.Span(signs, from, min(len(sizes), from+drawsAtOnce)), labeled)
		if err != nil {
			return err
		}
		for draw := range means.RawMatrix().Rows {
			sizes[from+draw] = floats.Norm(means.RawRowView(draw), 2) * math.Sqrt(b.XStar)
		}
	}
	b.Rademacher, b.RademacherError = meanAndError(sizes)
	b.Complexity = 4 * b.Rademacher * b.C * float64(b.Features) / b.Gamma

	problems, _ := f.Margins.Dims()
	for _, class := range f.Model.Info().Classes[:problems] {
		similarity, err := f.Model.ForClass(class)
		if err == nil {
			err = f.compare(ctx, similarity, func(*mat.Dense) {})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// suppliedTerms sets β and the first term for a similarity that has no A.
func (b *GapBound) suppliedTerms(ctx context.Context, f *gapFit) error {
	signs := randomSigns(b.Labels, f.seed)
	sizes := make([]float64, signs.RawMatrix().Rows)
	err := f.compare(ctx, f.Model, func(labeled *mat.Dense) {
		var means mat.Dense
		means.Mul(signs, labeled)
		for draw := range sizes {
			sizes[draw] = max(sizes[draw], floats.Norm(means.RawRowView(draw), math.Inf(1)))
		}
	})
	b.Rademacher, b.RademacherError = meanAndError(sizes)
	b.Beta, b.Complexity = f.size, 4*b.Rademacher/b.Gamma
	b.note("the similarity has no A, so β is the largest |K| met, and Rad is taken over the similarities to the landmarks, with no factor c·d")
	return err
}

// compare takes K from the labeled and the held-out rows to the landmarks, a few landmarks
// at a time. It keeps the largest size, and hands on the labeled rows' part.
func (f *gapFit) compare(ctx context.Context, similarity simlearn.Similarity, take func(labeled *mat.Dense)) error {
	labeled, err := f.train.Rows(f.Labeled)
	if err != nil {
		return err
	}
	for _, rows := range []*dataset.Data{labeled, f.held} {
		for landmarks := range slices.Chunk(f.Landmarks, max(1, min(blockSide, blockSide*blockSide/len(rows.Y)))) {
			k, size, err := similarities(ctx, similarity, rows, f.train, landmarks)
			if err != nil {
				return err
			}
			if f.size = max(f.size, size); rows == labeled {
				take(k)
			}
		}
	}
	return nil
}

// randomSigns returns a row of ±1/n for each draw. As σ_i y_i is a random sign too, labels play no part.
func randomSigns(n int, seed uint64) *mat.Dense {
	signs, random := mat.NewDense(max(50, min(2000, 2_000_000/n)), n, nil), rand.New(rand.NewPCG(seed, signStream))
	signs.Apply(func(int, int, float64) float64 { return float64(2*random.IntN(2)-1) / float64(n) }, signs)
	return signs
}

func meanAndError(values []float64) (mean, standardError float64) {
	n := float64(len(values))
	mean = floats.Sum(values) / n
	return mean, floats.Distance(values, slices.Repeat([]float64{mean}, len(values)), 2) / math.Sqrt(n*(n-1))
}
