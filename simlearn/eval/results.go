package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

const (
	// mostTrials keeps a slip of the finger from exhausting memory.
	mostTrials = 10_000_000
	// roundingError is how far apart two means of the same scores can lie.
	roundingError = 1e-12
)

// Results is a comparison of methods on one data set.
type Results struct {
	Data     string
	Backend  string
	Protocol Protocol
	// The number of labeled rows that each split holds out; folds may differ from the first by a few.
	// Validation labels often outnumber training labels.
	ValidationRows, TestRows int
	Scores                   []Score  // by method, then along the curve
	Setting                  string   // the setting that a [SettingCurve] varies
	Notes                    []string // each data set's own, after its name
	Warnings                 []string // the doubts about each data set and its fits, after its name
}

// Score is one method at one point of a curve. If a trial failed, its means are NaN:
// those of the other trials would leave out the splits that the method finds hard.
type Score struct {
	Method   string
	Labels   int     // a class; 0 means all, or that Share applies
	Accuracy float64 // the mean over the trials, from 0 to 1
	CI95     float64 // half the width of the 95% Student interval; NaN for one trial
	Trials   []Trial // in the same order of splits for every method

	Balanced, BalancedCI95 float64 // the same for balanced accuracy
	Share                  float64 // of the labels, if the protocol has shares
	Value                  string  // of the setting, in a [SettingCurve]
	// Behind tests whether the best method at this point is better than this one. For the best, its Difference is 0.
	Behind TTest
	// LabelsPerClass is how many labeled training rows the mean class had on the first split, which tells
	// what "all" or a share came to. It is 0 in results that were saved without it.
	LabelsPerClass float64
	// TrainLabels is the labeled training rows of all classes, likewise. See also [Results.TotalLabels].
	TrainLabels int
	Warnings    []string   // those of its [Results]
	Measures    []Measured // one for each of the protocol's
	Pairs       int        // the training pairs or triplets, if the protocol has numbers of them
}

func (s Score) budget() budget { return budget{s.Labels, s.Share, s.Pairs} }

// newResults checks all that can be checked before the work starts. It also returns a blank score for each budget.
func newResults(ctx context.Context, data *dataset.Data, protocol Protocol, learners int, isSearch bool) (*Results, []Score, error) {
	if err := cmp.Or(protocol.check(), data.Check()); err != nil {
		return nil, nil, err
	}
	trials := float64(learners) * float64(len(protocol.budgets())) * float64(protocol.Splits())
	if trials > mostTrials {
		return nil, nil, fmt.Errorf("that makes %.0f trials, and the most is %d; use fewer splits or settings", trials, mostTrials)
	}
	protocol.Labels, protocol.Shares = slices.Clone(protocol.Labels), slices.Clone(protocol.Shares)
	protocol.Pairs = slices.Clone(protocol.Pairs)
	protocol = protocol.withMeasures(data)
	classes := len(data.Classes)
	if isSearch || len(protocol.Measures) > 0 && !hasMeasure(protocol.Measures, Accuracy(), BalancedAccuracy()) {
		classes = 0 // no trial keeps a confusion matrix
	}
	if err := checkTrials(trials, classes); err != nil {
		return nil, nil, err
	}
	if len(protocol.Labels)+len(protocol.Shares)+len(protocol.Pairs) == 0 {
		protocol.Labels = []int{0}
	}
	_, usual := usage.Track(ctx, search.BackendOf(ctx)) // until a trial says what computed it
	results := &Results{Data: data.Name, Backend: usual(), Protocol: protocol}
	if len(data.Notes) > 0 {
		results.Notes = []string{data.Name + ": " + strings.Join(data.Notes, "; ")}
	}
	for _, warning := range data.Warnings() {
		results.Warnings = append(results.Warnings, data.Name+": "+warning)
	}
	var blanks []Score
	for _, b := range protocol.budgets() {
		blank := Score{Labels: b.Labels, Share: b.Share, Pairs: b.Pairs, Warnings: results.Warnings}
		// Folds differ in what they leave of each class, and repeats hardly do.
		for fold := max(1, min(protocol.Folds, 20)) - 1; fold >= 0; fold-- {
			split, err := protocol.recipe(b, fold).split(data)
			if err != nil {
				return nil, nil, err
			}
			if split.Test == nil {
				return nil, nil, fmt.Errorf("%s has too few labeled rows to hold any out for testing", data.Name)
			}
			results.ValidationRows, results.TestRows = heldOutRows(split.Validation), heldOutRows(split.Test)
			blank.TrainLabels, blank.LabelsPerClass = countLabels(split.Train)
		}
		blanks = append(blanks, blank)
	}
	return results, blanks, nil
}

// heldOutRows counts those with a label, or all if pairs or triplets stand in for labels.
func heldOutRows(part *dataset.Data) int {
	if isOnlyLinked(part) {
		return len(part.Y)
	}
	labeled, _ := countLabels(part)
	return labeled
}

func countLabels(train *dataset.Data) (labeled int, perClass float64) {
	if train == nil {
		return 0, 0
	}
	classes := map[int]bool{}
	for _, class := range train.Y {
		if class != dataset.Unlabeled {
			labeled++
			classes[class] = true
		}
	}
	return labeled, float64(labeled) / float64(max(1, len(classes)))
}

// newScore returns a score with room for its trials, and the same labels as another.
func (p Protocol) newScore(method string, like Score) Score {
	var measures []Measured
	for _, m := range p.Measures {
		measures = append(measures, Measured{Name: m.Name})
	}
	return Score{
		Method: method, Trials: make([]Trial, p.Splits()), Measures: measures, Pairs: like.Pairs,
		Labels: like.Labels, Share: like.Share, LabelsPerClass: like.LabelsPerClass, TrainLabels: like.TrainLabels, Warnings: like.Warnings,
	}
}

func (r *Results) summarise() {
	for i := range r.Scores {
		r.Scores[i].summarise()
	}
	r.testAgainstBest()
	r.passOnDoubts()
	r.doubtOneClass()
}

func (s *Score) summarise() {
	s.Accuracy, s.CI95 = meanAndCI95(s.each(func(t Trial) float64 { return t.Accuracy }))
	s.Balanced, s.BalancedCI95 = meanAndCI95(s.each(func(t Trial) float64 { return t.Balanced }))
	s.Measures = slices.Clone(s.Measures) // the points of a level share theirs
	for i := range s.Measures {
		s.Measures[i].Mean, s.Measures[i].CI95 = meanAndCI95(s.each(func(t Trial) float64 { return t.measure(i) }))
	}
}

// each measures the trials that are not pending.
func (s Score) each(measure func(Trial) float64) (values []float64) {
	for _, trial := range s.Trials {
		if !trial.Pending {
			values = append(values, measure(trial))
		}
	}
	return values
}

// Score returns a method's score at a number of labels a class, where 0 means all, or at
// a number of pairs. On a curve over shares or a setting, it is the method's first.
func (r *Results) Score(method string, labels int) (Score, error) {
	var known []string
	for i := 0; r != nil && i < len(r.Scores); i++ {
		s := r.Scores[i]
		if strings.EqualFold(s.Method, method) && cmp.Or(s.Pairs, s.Labels) == labels {
			return s, nil
		}
		known = append(known, fmt.Sprintf("%s at %d", s.Method, cmp.Or(s.Pairs, s.Labels)))
	}
	return Score{}, fmt.Errorf("there is no score for %s at %d labels; there are %s", method, labels, cmp.Or(strings.Join(slices.Compact(known), ", "), "none"))
}

// TotalLabels is how many labels one of the scores took: those of the training rows, and if its method was
// tuned, those of the validation rows. It is 0 in results that were saved without the count.
func (r *Results) TotalLabels(s Score) int {
	if r != nil && s.TrainLabels > 0 && slices.ContainsFunc(s.Trials, func(t Trial) bool { return t.Chosen != "" }) {
		return s.TrainLabels + r.ValidationRows
	}
	return s.TrainLabels
}

// Err says why the first failed trial failed, and is nil if none did.
func (s Score) Err() error {
	for number, trial := range s.Trials {
		if trial.Error != "" {
			return fmt.Errorf("%s, split %d: %s", s.Method, number+1, trial.Error)
		}
	}
	return nil
}

// Confusion returns the sum of the trials' confusion matrices.
func (s Score) Confusion() (total Confusion) {
	for _, trial := range s.Trials {
		total.add(trial.Confusion)
	}
	return total
}
