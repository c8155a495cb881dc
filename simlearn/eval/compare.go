package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
)

// Comparison is the same methods under the same protocol on one or more data sets.
type Comparison struct {
	Sets []*Results
	// Mean, if there are several sets, averages each trial over them, and sums their held-out
	// rows. Its intervals and t-tests speak of these sets, and not of data in general.
	Mean *Results
}

// Compare is [Curve] on one data set or several. It goes on when a method fails on a split,
// and marks that trial as failed; only if all trials fail is that an error.
//
// If ctx ends, its error may come with a partial comparison: the finished sets, or else a part of the first.
func Compare[Sets *dataset.Data | []*dataset.Data](ctx context.Context, data Sets, protocol Protocol, learners ...simlearn.Learner) (*Comparison, error) {
	sets, several := any(data).([]*dataset.Data)
	if !several {
		sets = []*dataset.Data{any(data).(*dataset.Data)}
	}
	if len(sets) == 0 {
		return nil, errors.New("there is no data set to compare on")
	}
	var b batch
	var names []string
	c := &Comparison{}
	for i, set := range sets {
		results, err := b.addCurve(ctx, set, protocol, learners)
		if err != nil {
			return nil, err
		}
		if i > 0 && len(results.Protocol.Measures) != len(c.Sets[0].Protocol.Measures) {
			return nil, fmt.Errorf("only one of %s and %s has labels; name the measures to compare by", set.Name, sets[0].Name)
		}
		protocol.Measures = results.Protocol.Measures
		names = appendDistinct(names, set.Name)
		results.Data, c.Sets = names[i], append(c.Sets, results)
	}
	if err := b.run(ctx); err != nil {
		return c.soFar(b.partial), err
	}
	c.summarise()
	return c, nil
}

func (c *Comparison) summarise() {
	for _, results := range c.Sets {
		results.summarise()
	}
	if len(c.Sets) > 1 {
		c.Mean = meanOf(c.Sets)
	}
}

func meanOf(sets []*Results) *Results {
	first := sets[0]
	m := &Results{Data: fmt.Sprintf("mean of %d sets", len(sets)), Protocol: first.Protocol}
	for _, r := range sets {
		m.Backend = usage.Join(m.Backend, r.Backend)
		m.ValidationRows, m.TestRows = m.ValidationRows+r.ValidationRows, m.TestRows+r.TestRows
		m.Notes = append(m.Notes, r.Notes...)
		m.Warnings = append(m.Warnings, r.Warnings...)
	}
	for i, s := range first.Scores {
		m.Scores = append(m.Scores, m.Protocol.newScore(s.Method, s))
		var counts []float64
		m.Scores[i].TrainLabels = 0
		for _, r := range sets {
			counts = append(counts, r.Scores[i].LabelsPerClass)
			m.Scores[i].TrainLabels += r.Scores[i].TrainLabels
		}
		m.Scores[i].LabelsPerClass, m.Scores[i].Warnings = mean(counts), m.Warnings
		for number := range s.Trials {
			m.Scores[i].Trials[number] = meanTrial(sets, i, number)
		}
	}
	m.summarise()
	return m
}

func meanTrial(sets []*Results, score, number int) (m Trial) {
	var parts Score
	var chosen []string
	for _, r := range sets {
		trial := r.Scores[score].Trials[number]
		if trial.Error != "" {
			return failedTrial("on " + r.Data + ", " + trial.Error)
		}
		if trial.Chosen != "" {
			chosen = append(chosen, r.Data+": "+trial.Chosen)
		}
		parts.Trials, m.Failures = append(parts.Trials, trial), append(m.Failures, trial.Failures...)
	}
	m.Accuracy = mean(parts.each(func(t Trial) float64 { return t.Accuracy }))
	m.Balanced = mean(parts.each(func(t Trial) float64 { return t.Balanced }))
	m.Validation = mean(parts.each(func(t Trial) float64 { return t.Validation }))
	for i := range sets[0].Protocol.Measures {
		m.Measures = append(m.Measures, mean(parts.each(func(t Trial) float64 { return t.measure(i) })))
	}
	m.Chosen = strings.Join(chosen, "; ")
	return m
}

// PaperSets loads the seven data sets of the JSL paper, or those that are named. Liver and Pima may need
// a download: it leaves out any set that cannot be had, and its note says which are there and why others are not.
func PaperSets(names ...string) (sets []*dataset.Data, note string) {
	if len(names) == 0 {
		names = []string{"balance", "ionosphere", "iris", "liver", "pima", "sonar", "wine"}
	}
	var loaded []string
	for _, name := range names {
		if set, err := dataset.Load(name); err != nil {
			note += fmt.Sprintf("\nLeft out %s: %v.", name, cmp.Or(errors.Unwrap(err), err))
		} else {
			sets, loaded = append(sets, set), append(loaded, name)
		}
	}
	return sets, fmt.Sprintf("Using %d of %d sets: %s.%s", len(sets), len(names), strings.Join(loaded, ", "), note)
}

// Variants returns the learner at every combination of the axes' values, to be compared as
// methods of their own. If it has a label setting, each is labelled with its values.
func Variants(learner simlearn.Learner, axes ...simlearn.Axis) ([]simlearn.Learner, error) {
	if check.IsNil(learner) {
		return nil, errNoLearner
	}
	candidates, err := tuned{learner, axes}.candidates()
	if err != nil {
		return nil, err
	}
	variants := make([]simlearn.Learner, len(candidates))
	for i, c := range candidates {
		var words []string
		for _, s := range c.settings {
			word := fmt.Sprint(s.Value)
			if _, err := strconv.ParseFloat(word, 64); err == nil || slices.Contains([]string{"true", "false"}, word) {
				word = settingsText([]Setting{s}) // alone, it would not say what it is
			}
			words = append(words, word)
		}
		if variants[i], err = Set(c.learner, "label", cmp.Or(strings.Join(words, " "), learner.Name())); err != nil {
			variants[i] = c.learner
		}
	}
	return variants, nil
}
