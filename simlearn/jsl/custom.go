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
func BBSWith(similarity simlearn.Similarity) CustomBBS {
	s := BBS()
	return CustomBBS{Label: "bbs-custom", Similarity: similarity, Gamma: s.Gamma, Landmarks: s.Landmarks, Scale: dataset.ScaleNone, Seed: s.Seed}
}

// settings returns all of c but its similarity, which goes by a name that no [Settings] can have.
func (c CustomBBS) settings() Settings {
	s := BBS()
	s.Label, s.Similarity, s.Gamma, s.Landmarks, s.Scale, s.Seed = c.Name(), "custom", c.Gamma, c.Landmarks, c.Scale, c.Seed
	return s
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
	s := c.settings()
	s.Similarity = Bilinear
	return s.Check()
}

// Fit returns a [*Model], which calls the similarity to predict and so cannot be saved.
func (c CustomBBS) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r, err := c.settings().finish(ctx, train, sharingOf(ctx, train), c.Similarity)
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
	r, err := c.settings().start(split, c.Similarity)
	if err == nil {
		err = r.Advance(context.Background(), 0)
	}
	if err != nil {
		return nil, err
	}
	answers, err := askOwn(context.Background(), c.Similarity, r.train.Labeled, r.kernel.landmarks)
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

// askOwn calls the user's similarity and checks its answer. All that passes either way is copied.
func askOwn(ctx context.Context, own simlearn.Similarity, x, y *mat.Dense) (answers *mat.Dense, err error) {
	defer func() { // on a worker goroutine nobody else could recover
		if cause := recover(); cause != nil {
			answers, err = nil, fmt.Errorf("the similarity panicked: %v", cause)
		}
	}()
	if answers, err = own.Similarities(ctx, mat.DenseCopyOf(x), mat.DenseCopyOf(y)); err != nil {
		return nil, err
	}
	rows, columns := x.RawMatrix().Rows, y.RawMatrix().Rows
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
