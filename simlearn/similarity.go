package simlearn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Similarity scores pairs of rows, and larger means more alike. A model that has
// learned one takes raw rows, and scales them as it does to predict.
type Similarity interface {
	// Similarities returns K(x_i, y_j), with a row for each row of x.
	Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error)
}

// Transformer is a model whose similarity is a distance or an angle in some other space.
type Transformer interface {
	// Transform returns raw rows in that space.
	Transform(rows mat.Matrix) (*mat.Dense, error)
}

// SearchModel is a model that says how a [Backend] can search by its similarity. Package retrieval
// takes any other [Similarity] too, but must then ask it for the score of every pair.
type SearchModel interface {
	Model
	// Space is the zero value if the model has none.
	Space() Space
}

// Space is a similarity in the steps that a search takes.
type Space struct {
	// Scale returns raw rows as the model sees them, before anything that it has learned.
	Scale func(ctx context.Context, rows mat.Matrix) (*mat.Dense, error)
	// Map, unless it is nil, takes those to where they are compared.
	Map     func(ctx context.Context, scaled *mat.Dense) (*mat.Dense, error)
	Measure Measure    // any but the gaussian
	A       mat.Matrix // nil is the identity
	// Score, unless it is nil, puts the measure's values on a scale that does not grow with training. It keeps their order.
	Score func(value float64) float64

	// For sparse rows and objects, these take the place of Scale, Map and A: Take
	// returns raw rows as the model sees them, and Between compares what it returns.
	Take    func(rows mat.Matrix) (mat.Matrix, error)
	Between Similarity
}

// SimilarityFunc makes a [Similarity] of a function of two rows. The function must
// leave them unchanged, and is called from several goroutines at once.
type SimilarityFunc func(x, y []float64) float64

// Similarities returns f(x_i, y_j). A panic in f, or a result that is not finite, is an error.
func (f SimilarityFunc) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if f == nil {
		return nil, errors.New("the similarity function is nil")
	}
	if check.IsEmpty(x) || check.IsEmpty(y) {
		return nil, errors.New("there are no rows to compare")
	}
	left, leftErr := denseCopy(x)
	right, rightErr := denseCopy(y)
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return nil, err
	}
	rows, features := left.Dims()
	columns, others := right.Dims()
	if features != others {
		return nil, fmt.Errorf("rows of %d features cannot be compared with rows of %d", features, others)
	}
	if err := check.RoomForSimilarities(rows, columns); err != nil {
		return nil, err
	}
	scores := mat.NewDense(rows, columns, nil)
	err := parallel.For(ctx, rows, func(i int) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the similarity function panicked on row %d: %v", i, cause)
			}
		}()
		for j := range columns {
			score := f(left.RawRowView(i)[:features:features], right.RawRowView(j)[:features:features])
			if !(math.Abs(score) <= math.MaxFloat64) {
				return fmt.Errorf("the similarity function gave %v for rows %d and %d", score, i, j)
			}
			scores.Set(i, j, score)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// denseCopy refuses objects, which have no numbers to copy.
func denseCopy(rows mat.Matrix) (*mat.Dense, error) {
	if d, isData := rows.(*dataset.Data); isData && d.X == nil {
		return dataset.Align(d, d.Features)
	}
	return mat.DenseCopyOf(rows), nil
}
