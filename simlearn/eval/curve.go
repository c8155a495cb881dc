// Package eval compares learners on the same splits, tunes them, and knows every method by name.
//
// A [Protocol] says how to split. [Curve], [SettingCurve] and [Compare] set methods side
// by side, and [GridSearch] and [RandomSearch] map one method's settings. In all of them a
// learner is given training rows only, and test rows are only ever predicted.
//
// [Tuned] wraps a learner so that it chooses its own settings, and [Custom] makes a learner of
// a function. [Method], [Set] and [LoadModel] reach any method, setting or saved model by name.
package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Curve scores each learner on test rows, at each number or share of labels, or number of pairs. All get
// the same splits, and run with their settings as given unless wrapped in [Tuned].
// The first trial that fails is its error; [Compare] goes on.
//
// If ctx ends, its error comes with partial results on the repeats that every learner has finished, if
// there are any. Their first warning says so.
func Curve(ctx context.Context, data *dataset.Data, protocol Protocol, learners ...simlearn.Learner) (*Results, error) {
	b := batch{strict: true}
	results, err := b.addCurve(ctx, data, protocol, learners)
	if err != nil {
		return nil, err
	}
	if err := b.run(ctx); err != nil {
		return results.soFar(b.partial), err
	}
	results.summarise()
	return results, nil
}

func (b *batch) addCurve(ctx context.Context, data *dataset.Data, protocol Protocol, learners []simlearn.Learner) (*Results, error) {
	names, err := distinctNames(learners)
	if err != nil {
		return nil, err
	}
	results, blanks, err := newResults(ctx, data, protocol, len(learners), false)
	if err != nil {
		return nil, err
	}
	results.Scores = make([]Score, len(learners)*len(blanks))
	entries := make([]*entry, len(results.Scores))
	for i := range entries {
		results.Scores[i] = results.Protocol.newScore(names[i/len(blanks)], blanks[i%len(blanks)])
		entries[i] = newEntry(learners[i/len(blanks)], &results.Scores[i])
	}
	b.add(data, results, false, entries)
	return results, nil
}

// SettingCurve measures each learner's test accuracy at each value of a setting, such as
// Over("landmarks", 5, 15, 50). A learner without the setting runs once, as a level to
// compare with, and a [Tuned] one tunes its other settings. Failed trials are marked as such.
// If ctx ends, it returns what [Curve] does.
func SettingCurve(ctx context.Context, data *dataset.Data, protocol Protocol, axis simlearn.Axis, learners ...simlearn.Learner) (*Results, error) {
	names, err := distinctNames(learners)
	if err != nil {
		return nil, err
	}
	results, blanks, err := newResults(ctx, data, protocol, len(learners)*len(axis.Values), false)
	if err != nil {
		return nil, err
	}
	if len(blanks) > 1 {
		return nil, fmt.Errorf("a curve over %s takes one number or share of labels; run one for each", axis.Setting)
	}
	hasSetting := func(learner simlearn.Learner) bool {
		_, found := settingOf(learner, axis.Setting)
		return found
	}
	var entries []*entry
	for i, learner := range learners {
		level := results.Protocol.newScore(names[i], blanks[0])
		var candidates []candidate
		if !hasSetting(learner) && slices.ContainsFunc(learners, hasSetting) {
			entries = append(entries, newEntry(learner, &level))
		} else if candidates, err = (tuned{learner, []simlearn.Axis{axis}}).candidates(); err != nil {
			return nil, err
		}
		for j, value := range axis.Values {
			score := level
			if score.Value = fmt.Sprint(value); candidates != nil {
				score.Trials = slices.Clone(level.Trials)
				entries = append(entries, newEntry(candidates[j].learner, &score))
			}
			results.Scores = append(results.Scores, score) // a copy, which shares the trials
		}
	}
	var b batch
	b.add(data, results, false, entries)
	results.Setting = axis.Setting
	if err := b.run(ctx); err != nil {
		return results.soFar(b.partial), err
	}
	results.summarise()
	return results, nil
}

// distinctNames names a PCA that not all learners have, and numbers those that still share a name.
func distinctNames(learners []simlearn.Learner) (names []string, err error) {
	if len(learners) == 0 {
		return nil, errors.New("there is no learner to evaluate")
	}
	shared := sharedComponents(learners)
	for _, learner := range learners {
		if check.IsNil(learner) {
			return nil, errNoLearner
		}
		name := learner.Name()
		if components := componentsOf(learner); components != shared {
			name = fmt.Sprintf("%s after PCA %d", name, components)
		}
		names = appendDistinct(names, name)
	}
	return names, nil
}

func appendDistinct(names []string, name string) []string {
	distinct := name
	for number := 2; slices.Contains(names, distinct); number++ {
		distinct = fmt.Sprintf("%s (%d)", name, number)
	}
	return append(names, distinct)
}
