package jsl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/search"
)

// CustomBBS is BBS on a similarity of the user's own. Start from [BBSWith].
type CustomBBS struct {
	Label string `json:"label"` // for tables and legends
	// Similarity gets the rows to score on the left and the landmarks on the right.
	// It need not be symmetric, positive or bounded.
	Similarity simlearn.Similarity `json:"-"`
	Gamma      float64             `json:"gamma"` // the margin γ
	Landmarks  Landmarks           `json:"landmarks"`
	Scale      dataset.Scale       `json:"scale"` // applied before the similarity sees a row
	Seed       uint64              `json:"seed"`  // for the choice of landmarks
}

// BBSWith returns [BBS] on the given similarity, which gets the rows unscaled.
// A [simlearn.SimilarityFunc] makes one of a function, and a fitted model is one already.
// Sparse rows of over 64 features, and objects, come to it as a *dataset.Data. No pair is asked for twice in a fit or a comparison.
func BBSWith(similarity simlearn.Similarity) CustomBBS {
	s := BBS()
	return CustomBBS{Label: "bbs-custom", Similarity: similarity, Gamma: s.Gamma, Landmarks: s.Landmarks, Scale: dataset.ScaleNone, Seed: s.Seed}
}

// settings returns all of c but its similarity, which goes by a name that no [Settings] can have.
func (c CustomBBS) settings() Settings {
	s := BBS()
	s.Label, s.Similarity, s.Gamma, s.Landmarks, s.Scale, s.Seed = c.Name(), "custom", c.Gamma, c.Landmarks, c.Scale, c.Seed
	if own, isOfObjects := c.own().(compare.Kernel); isOfObjects {
		s.Similarity, s.Band = Similarity(own.Measure), own.Band
	}
	return s
}

// own returns a measure of objects in the form that a model can save.
func (c CustomBBS) own() simlearn.Similarity {
	if k, isKernel := c.Similarity.(search.Kernel); isKernel && compare.KindOf(k.Measure) != dataset.KindDense {
		return compare.Kernel{Measure: k.Measure, A: k.A, Band: k.Band, Width: k.Width}
	}
	return c.Similarity
}

// Name returns the label.
func (c CustomBBS) Name() string { return cmp.Or(c.Label, "bbs-custom") }

// Grid returns the tuning grid of [BBS].
func (c CustomBBS) Grid() []simlearn.Axis { return BBS().Grid() }

// Check reports the first invalid setting.
func (c CustomBBS) Check() error {
	if c.Similarity == nil {
		return errors.New("the similarity is nil; give one to BBSWith")
	}
	if own, isOfObjects := c.own().(compare.Kernel); isOfObjects {
		if err := own.CheckObjects(compare.KindOf(own.Measure)); err != nil {
			return err
		}
	}
	s := c.settings()
	s.Similarity = Bilinear
	return s.Check()
}

// Fit returns a [*Model], which calls the similarity to predict and so cannot be saved, unless that is a measure of objects.
func (c CustomBBS) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r, err := c.settings().finish(ctx, train, sharingOf(ctx, train), c.own())
	if err != nil {
		return nil, err
	}
	return r.model(r.Steps()), nil
}

// Start returns a run at step 0. It has the similarity compare the labeled rows with
// the landmarks, and the run's fingerprint covers the answers. Progress that was saved
// before the similarity was edited is thus never taken for this run's.
func (c CustomBBS) Start(split *dataset.Split) (*Run, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r, err := c.settings().start(split, c.own())
	if err == nil {
		err = r.Advance(context.Background(), 0)
	}
	if err != nil {
		return nil, err
	}
	answers, err := r.kernel.askOwn(objects.Remember(context.Background(), r.pairs), r.train.AnyLabeled, r.kernel.landmarks)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	if _, err := answers.MarshalBinaryTo(hash); err != nil {
		return nil, err
	}
	r.base.Source.Data += fmt.Sprintf(" %x", hash.Sum(nil))
	return r, nil
}

// askOwn calls the similarity, unless the context remembers its answers. All that passes either way is copied.
func (k kernel) askOwn(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if own, isOfObjects := k.objectKernel(); isOfObjects {
		return own.Similarities(ctx, x, y)
	}
	switch left := x.(type) {
	case *sparse.Rows:
		if left.Blank != nil {
			return nil, errors.New("a scale that centres would make the sparse rows dense for your similarity; set scale=none or tfidf")
		}
		return ask(ctx, k.own, k.asData(left), k.asData(y.(*sparse.Rows)))
	case *dataset.Data:
		return ask(ctx, k.own, copyOf(left), copyOf(y.(*dataset.Data)))
	}
	askCopies := func(ctx context.Context, x, y *mat.Dense) (*mat.Dense, error) {
		return ask(ctx, k.own, mat.DenseCopyOf(x), mat.DenseCopyOf(y))
	}
	switch k.own.(type) {
	case search.Kernel, simlearn.Model: // these take less time than a look-up
		return askCopies(ctx, x.(*mat.Dense), y.(*mat.Dense))
	}
	return objects.CompareDense(ctx, k.own, askCopies, x.(*mat.Dense), y.(*mat.Dense))
}

func (k kernel) asData(rows *sparse.Rows) *dataset.Data {
	return copyOf(compare.DataOf(rows, k.features))
}

func copyOf(d *dataset.Data) *dataset.Data {
	rows := make([]int, len(d.Y))
	for i := range rows {
		rows[i] = i
	}
	return compare.Pick(d, rows).(*dataset.Data)
}

// ask checks the answer of the user's similarity.
func ask(ctx context.Context, own simlearn.Similarity, x, y mat.Matrix) (answers *mat.Dense, err error) {
	defer func() { // on a worker goroutine nobody else could recover
		if cause := recover(); cause != nil {
			answers, err = nil, fmt.Errorf("the similarity panicked: %v", cause)
		}
	}()
	answers, err = own.Similarities(ctx, x, y)
	if err != nil {
		return nil, err
	}
	rows, columns := compare.Count(x), compare.Count(y)
	if answers == nil || answers.RawMatrix().Rows != rows || answers.RawMatrix().Cols != columns {
		return nil, fmt.Errorf("the similarity was given %d rows and %d others, and must return a matrix of that shape", rows, columns)
	}
	answers = mat.DenseCopyOf(answers)
	for _, value := range answers.RawMatrix().Data {
		if !(math.Abs(value) <= 1e100) {
			return nil, fmt.Errorf("the similarity gave %v, which is too extreme to compute with; keep it near [−1, 1]", value)
		}
	}
	return answers, nil
}
