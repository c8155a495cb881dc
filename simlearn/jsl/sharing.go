package jsl

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// sharing is a fit's part in a tuning grid. Its zero value shares nothing.
type sharing struct {
	grid *grid.Grid
	data identity // of the training data
}

// identity keeps the rows apart from their labels, as the folds of a cross-validation differ only in those.
type identity struct {
	rows   grid.Identity
	labels string
}

func sharingOf(ctx context.Context, train *dataset.Data) sharing {
	g := grid.Of(ctx)
	if g == nil || train == nil {
		return sharing{}
	}
	var labels []byte
	for _, class := range train.Y {
		labels = binary.AppendVarint(labels, int64(class))
	}
	rows := *train
	rows.Y, rows.ClassWeight = nil, dataset.ClassWeight{}
	return sharing{g, identity{g.Identify(&rows), fmt.Sprint(string(labels), train.ClassWeights())}}
}

// fit returns a finished model. Those that differ only in their tilt are one fit.
func (h sharing) fit(ctx context.Context, s Settings, train *dataset.Data) (simlearn.Model, error) {
	type key struct {
		data     identity
		settings Settings
	}
	type fitted struct {
		model       *Model
		unitOffsets []float64
	}
	level := s
	level.Tilt = 0
	f, err := grid.Once(h.grid, key{h.data, level}, func() (f fitted, err error) {
		r, err := level.finish(ctx, train, h, nil)
		if err != nil {
			return f, err
		}
		f.model = r.model(r.Steps())
		if err = r.doubtOneClass(ctx, f.model, r.Steps()); err == nil && h.isTilted(s) {
			f.unitOffsets, err = f.model.unitOffsets(ctx, r.train.shapedAnchors)
		}
		return f, err
	})
	if err != nil {
		return nil, err
	}
	if f.unitOffsets == nil && s.Tilt != 0 { // a wrapper has changed the grid's settings
		return sharing{}.fit(ctx, s, train)
	}
	return f.model.tilted(s.Tilt, f.unitOffsets), nil
}

// isTilted reports whether these settings or any others in the grid have a tilt.
func (h sharing) isTilted(s Settings) bool {
	return s.Tilt != 0 || h.grid != nil && slices.ContainsFunc(h.grid.Learners, func(learner simlearn.Learner) bool {
		other, _ := learner.(Settings)
		return other.Tilt != 0
	})
}

// prepare returns the scaled and shaped training data. Only the matrices are shared.
func (h sharing) prepare(ctx context.Context, s Settings, train *dataset.Data) (*training, error) {
	type scaledKey struct {
		data  identity
		scale dataset.Scale
	}
	type shapedKey struct {
		rows  grid.Identity
		scale dataset.Scale
		shape Shape
	}
	t, err := grid.Once(h.grid, scaledKey{h.data, s.Scale}, func() (training, error) {
		return scaledTraining(train, s.Scale)
	})
	if err != nil {
		return nil, err
	}
	if err := s.checkOn(&t.Training); err != nil {
		return nil, err
	}
	t.shaped, err = grid.Once(h.grid, shapedKey{h.data.rows, s.Scale, s.Shape}, func() (shaped, error) {
		return t.inShape(ctx, s.Shape)
	})
	if err != nil {
		return nil, err
	}
	if t.shaper != nil {
		t.SetRows(t.shapedRows)
	}
	t.Method = s.Name()
	return &t, nil
}

// scoresOnce returns a single fit's scores before its offsets, in a matrix that the caller may change.
// A grid scores all its fits on the same rows, so they share the shaped rows, and tilts share the scores.
func (m *Model) scoresOnce(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	type scoresKey struct {
		fit  *weights
		rows grid.Identity
	}
	type shapedKey struct {
		anchors mat.Matrix // one for each scaling of each training set
		shape   Shape
		rows    grid.Identity
	}
	var h sharing
	if data, isData := rows.(*dataset.Data); isData && m.anchors != nil {
		h = sharingOf(ctx, data)
	}
	shape := func() (mat.Matrix, error) { return learned{model: m}.shaped(ctx, rows) }
	score := func() (*mat.Dense, error) {
		x, err := grid.Once(h.grid, shapedKey{m.anchors, m.meta.Settings.Shape, h.data.rows}, shape)
		if err != nil {
			return nil, err
		}
		return m.shapedScores(ctx, x)
	}
	const mostKept = 1 << 18 // for each fit, until the grid ends
	if !h.isTilted(Settings{}) {
		return score()
	}
	if count, _ := rows.Dims(); count*len(m.a) > mostKept {
		return score()
	}
	scores, err := grid.Once(h.grid, scoresKey{&m.alpha[0], h.data.rows}, score)
	if err != nil {
		return nil, err
	}
	return mat.DenseCopyOf(scores), nil
}

func (h sharing) landmarks(ctx context.Context, s Settings, t *frame.Training, k *kernel) (landmarkSet, error) {
	type key struct {
		landmarksKey
		most int
	}
	most := s.mostLandmarks(len(t.Y))
	shared := key{h.landmarksKey(s), most}
	if s.Landmarks != UnlabeledRows {
		shared.data.labels = ""
	}
	if objects.Are(t.Kind) { // they go by the similarity, whose pairs are remembered anyway
		h.grid = nil
	}
	return grid.Once(h.grid, shared, func() (landmarkSet, error) {
		rows, err := s.Landmarks.choose(ctx, t, k, s.Seed^s.Shape.salt(), most)
		if err != nil {
			return landmarkSet{}, err
		}
		return landmarksAt(t, rows), nil
	})
}

// landmarksKey is all that the landmarks can depend on, but for a limit on their number.
type landmarksKey struct {
	data      identity
	landmarks Landmarks
	scale     dataset.Scale
	shape     Shape
	seed      uint64
}

func (h sharing) landmarksKey(s Settings) landmarksKey {
	return landmarksKey{h.data, s.Landmarks, s.Scale, s.Shape, s.Seed}
}

// firstStepKey is all that a problem's first exact α step depends on. λ is no part of it.
type firstStepKey struct {
	landmarksKey
	similarity Similarity
	form       simlearn.Form
	bandwidth  float64
	prior      Prior
	positive   int
	gamma      float64
}

func (h sharing) firstStepKey(s Settings, positive int, gamma float64) firstStepKey {
	return firstStepKey{h.landmarksKey(s), s.Similarity, s.Form, s.Bandwidth, s.Prior, positive, gamma}
}

// firstAlpha solves the first α step at a γ. It starts from the solution at the
// grid's next larger γ, whose smaller budget makes that feasible here.
func (h sharing) firstAlpha(ctx context.Context, p *problem, gamma float64) (weights, error) {
	key := h.firstStepKey(*p.settings, p.positive, gamma)
	return grid.Once(h.grid, key, func() (start weights, err error) {
		if larger := h.nextGamma(key); !math.IsInf(larger, 1) {
			if start, err = h.firstAlpha(ctx, p, larger); err != nil {
				return start, err
			}
		}
		return p.alphaBy(ctx, hinge.InBudget, p.firstA(), gamma, start)
	})
}

func (h sharing) nextGamma(key firstStepKey) float64 {
	next := math.Inf(1)
	for i := 0; h.grid != nil && i < len(h.grid.Learners); i++ {
		if s, isJSL := h.grid.Learners[i].(Settings); isJSL && s.Gamma > key.gamma && h.firstStepKey(s, key.positive, key.gamma) == key {
			next = min(next, s.Gamma)
		}
	}
	return next
}
