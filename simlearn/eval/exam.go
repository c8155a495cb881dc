package eval

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// exam is a model on some held-out rows. It does once the work that measures share.
type exam struct {
	ctx   context.Context
	model simlearn.Model
	rows  *dataset.Data

	confusion func() (Confusion, error)
	ranking   func() (*retrieval.Ranking, error)
	matches   func() (*retrieval.Matches, error)
	// threshold, unless it is nil, takes the place of the model's.
	threshold func(*retrieval.Matches) float64
}

func newExam(ctx context.Context, model simlearn.Model, rows *dataset.Data) *exam {
	e := &exam{ctx: ctx, model: model, rows: rows}
	e.confusion = sync.OnceValues(func() (Confusion, error) { return ConfusionOf(ctx, model, rows) })
	e.ranking = sync.OnceValues(func() (*retrieval.Ranking, error) {
		gallery, err := retrieval.Index(ctx, model, rows)
		if err != nil {
			return nil, err
		}
		return gallery.Rank(ctx, nil)
	})
	e.matches = sync.OnceValues(func() (*retrieval.Matches, error) {
		m, err := retrieval.Match(ctx, model, rows)
		if err == nil && m.ROC() == nil {
			err = fmt.Errorf("the %d pairs held out of %s are all of one kind; hold out more rows", len(m.Pairs), rows.Name)
		}
		return m, err
	})
	return e
}

func (e *exam) score(m Measure) (value float64, err error) {
	if own := m.function(); own != nil {
		value, err = own(e.ctx, e.model, e.rows)
	} else {
		value, err = m.builtIn()(e)
	}
	if err == nil && !(math.Abs(value) <= math.MaxFloat64) {
		err = fmt.Errorf("it gave %v", value)
	}
	if err != nil {
		return 0, fmt.Errorf("the measure %s: %w", m.Name, err)
	}
	return value, nil
}

// builtIn is nil unless the name is that of one of goodsim's.
func (m Measure) builtIn() func(*exam) (float64, error) {
	kind, text, _ := strings.Cut(m.Name, "@")
	k, _ := strconv.Atoi(text)
	switch {
	case kind == "recall" && k > 0:
		return ranked(func(r *retrieval.Ranking) float64 { return r.RecallAt(k) })
	case kind == "precision" && k > 0:
		return ranked(func(r *retrieval.Ranking) float64 { return r.PrecisionAt(k) })
	}
	return map[string]func(*exam) (float64, error){
		"accuracy":         predicted(Confusion.Accuracy),
		"balanced":         predicted(Confusion.Balanced),
		"map":              ranked(func(r *retrieval.Ranking) float64 { return r.MAP }),
		"map@r":            ranked(func(r *retrieval.Ranking) float64 { return r.MAPAtR }),
		"auc":              matched((*retrieval.Matches).AUC),
		"eer":              matched((*retrieval.Matches).EER),
		"pair-accuracy":    (*exam).pairAccuracy,
		"triplet-accuracy": (*exam).tripletAccuracy,
	}[m.Name]
}

func valueOf[T any](work func() (T, error), value func(T) float64) (float64, error) {
	result, err := work()
	if err != nil {
		return 0, err
	}
	return value(result), nil
}

func predicted(value func(Confusion) float64) func(*exam) (float64, error) {
	return func(e *exam) (float64, error) { return valueOf(e.confusion, value) }
}

func ranked(value func(*retrieval.Ranking) float64) func(*exam) (float64, error) {
	return func(e *exam) (float64, error) { return valueOf(e.ranking, value) }
}

func matched(value func(*retrieval.Matches) float64) func(*exam) (float64, error) {
	return func(e *exam) (float64, error) { return valueOf(e.matches, value) }
}

func (e *exam) pairAccuracy() (float64, error) {
	shared, err := e.matches()
	if err != nil {
		return 0, err
	}
	m := *shared
	if e.threshold != nil {
		m.Calibration = simlearn.Calibration{Threshold: e.threshold(shared), Pairs: len(m.Pairs)}
	}
	if m.Calibration.Pairs == 0 {
		return 0, fmt.Errorf("%s has no threshold; set one with retrieval.Calibrate", m.Method)
	}
	return m.Accuracy(), nil
}

func (e *exam) tripletAccuracy() (float64, error) {
	if e.rows == nil || len(e.rows.Triplets) == 0 {
		return 0, fmt.Errorf("no triplet lies wholly within the held-out rows; hold out more, or go by %s", AUC().Name)
	}
	return valueOf(e.matches, func(m *retrieval.Matches) (right float64) {
		for scores := m.Scores[len(e.rows.Pairs):]; len(scores) > 0; scores = scores[2:] {
			if scores[0] > scores[1] {
				right++
			}
		}
		return right / float64(len(e.rows.Triplets))
	})
}
