package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Measure is a way to score a model on held-out rows. Put some in [Protocol.Measures].
type Measure struct {
	Name          string
	LowerIsBetter bool `json:",omitempty"`

	own ownMeasure
}

type ownMeasure func(ctx context.Context, model simlearn.Model, rows *dataset.Data) (float64, error)

// Accuracy is the share of labeled rows that a model gets right.
func Accuracy() Measure { return Measure{Name: "accuracy"} }

// BalancedAccuracy is the mean of that share over the classes.
func BalancedAccuracy() Measure { return Measure{Name: "balanced"} }

// RecallAt is the share of rows that have one of their class among their k nearest. Like the next
// three it has each labeled row search the others, and is that of a [retrieval.Ranking].
func RecallAt(k int) Measure { return Measure{Name: "recall@" + strconv.Itoa(k)} }

// PrecisionAt is the share of a row's k nearest that are of its class.
func PrecisionAt(k int) Measure { return Measure{Name: "precision@" + strconv.Itoa(k)} }

// MAP is the mean average precision.
func MAP() Measure { return Measure{Name: "map"} }

// MAPAtR is MAP@R, which looks only as far down as a row has others of its class.
func MAPAtR() Measure { return Measure{Name: "map@r"} }

// AUC is the area under the ROC curve of the pairs. Like the next two it is that
// of [retrieval.Matches], and draws pairs from the labels if the rows have none.
func AUC() Measure { return Measure{Name: "auc"} }

// EER is the equal error rate of the pairs.
func EER() Measure { return Measure{Name: "eer", LowerIsBetter: true} }

// PairAccuracy is the share of pairs that a model's threshold gets right. A trial first sets
// that as [Calibrate] does, which takes four more fits. Tuning takes each setting at its best threshold.
func PairAccuracy() Measure { return Measure{Name: "pair-accuracy"} }

// TripletAccuracy is the share of the rows' triplets whose positive scores above the negative.
func TripletAccuracy() Measure { return Measure{Name: "triplet-accuracy"} }

var ownMeasures sync.Map // by name, for a sweep's worker

// CustomMeasure makes a measure of a function, which must leave the rows unchanged and may be called from several
// goroutines at once. For a sweep, make it in a package's variable, since a worker runs your program until it gets there.
func CustomMeasure(name string, score func(ctx context.Context, model simlearn.Model, rows *dataset.Data) (float64, error)) Measure {
	if score == nil {
		score = func(context.Context, simlearn.Model, *dataset.Data) (float64, error) {
			return 0, errors.New("its function is nil")
		}
	}
	ownMeasures.Store(name, ownMeasure(score))
	registry.Announce(registry.MeasureKind(name))
	return Measure{Name: name, own: score}
}

// MeasureNamed returns one of goodsim's by its name, such as "recall@1" or "map".
func MeasureNamed(name string) (Measure, error) {
	m := Measure{Name: strings.ToLower(strings.TrimSpace(name))}
	m.LowerIsBetter = m.Name == EER().Name
	if m.builtIn() == nil {
		return Measure{}, noSuchMeasure(name)
	}
	return m, nil
}

func noSuchMeasure(name string) error {
	const all = "accuracy, balanced, recall@K, precision@K, map, map@r, auc, eer, pair-accuracy and triplet-accuracy"
	return fmt.Errorf("there is no measure %q; the measures are %s, with K from 1", name, all)
}

// Of scores a model on some rows.
func (m Measure) Of(ctx context.Context, model simlearn.Model, rows *dataset.Data) (float64, error) {
	if err := m.check(); err != nil {
		return 0, err
	}
	return newExam(ctx, model, rows).score(m)
}

// function returns the user's, or nil. A measure that was read from a file has only its name.
func (m Measure) function() ownMeasure {
	if m.own != nil || m.builtIn() != nil {
		return m.own
	}
	known, _ := ownMeasures.Load(m.Name)
	own, _ := known.(ownMeasure)
	return own
}

func (m Measure) check() error {
	switch isBuiltIn, isOwn := m.builtIn() != nil, m.function() != nil; {
	case isBuiltIn && isOwn:
		return fmt.Errorf("goodsim has a measure called %q; give yours another name", m.Name)
	case !isBuiltIn && !isOwn:
		return noSuchMeasure(m.Name)
	}
	return nil
}

// lead is larger for a better value.
func (m Measure) lead(value float64) float64 {
	if m.LowerIsBetter {
		return -value
	}
	return value
}

func hasMeasure(measures []Measure, wanted ...Measure) bool {
	return slices.ContainsFunc(wanted, func(w Measure) bool {
		return slices.ContainsFunc(measures, func(m Measure) bool { return m.Name == w.Name })
	})
}

// Measured is a measure's mean over the trials, and half the width of its 95% interval.
type Measured struct {
	Name       string
	Mean, CI95 float64
}
