package kernelext

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
)

const (
	mostFrames = 200
	// usualFrames is how many a probe draws when the choice is left to it.
	usualFrames = 9
)

// Scrub draws a frame for each value, and shows them under one slider. The frames
// are all in the output, so the slider needs no kernel and works in exported HTML.
// The first figures of all frames share their axes and colour scales, and so do the second, and so on.
//
// draw returns anything that [Show] takes. An error that it returns, or meets in
// [Must], is shown in that frame alone; the cell ends only if every frame fails.
func Scrub[T any](name string, values []T, draw func(T) any) { scrubValues(name, 0, values, draw) }

// ScrubFrom is [Scrub] with the slider at the value start, which must be among the values.
// That frame is also the one that shows where the slider cannot, as on GitHub.
func ScrubFrom[T any](name string, start T, values []T, draw func(T) any) {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = valueText(value)
	}
	at := slices.IndexFunc(values, func(value T) bool { return reflect.DeepEqual(value, start) })
	if at < 0 {
		at = slices.Index(texts, valueText(start)) // so that 0.3 finds 3 × 0.1
	}
	if at < 0 && len(values) > 0 {
		fail(fmt.Errorf("the scrubber over %s cannot open on %s; give one of its values: %s",
			name, valueText(start), strings.Join(texts, ", ")))
	}
	scrubValues(name, at, values, draw)
}

func scrubValues[T any](name string, start int, values []T, draw func(T) any) {
	if draw == nil {
		fail(fmt.Errorf("the scrubber over %s has no function to draw with", name))
	}
	labels := make([]string, len(values))
	for i, value := range values {
		labels[i] = name + " = " + valueText(value)
	}
	scrub(name, labels, start, func(i int) any { return draw(values[i]) })
}

// named is a learner or a backend.
type named interface{ Name() string }

func valueText(value any) string {
	switch v := value.(type) {
	case float32, float64:
		return fmt.Sprintf("%.6g", v)
	case named:
		return v.Name()
	}
	const mostLetters = 60
	text := []rune(fmt.Sprint(value))
	if len(text) > mostLetters {
		return string(text[:mostLetters]) + "…"
	}
	return string(text)
}

// Scrub shows the given steps of the run under one slider, as the function [Scrub]
// does, and opens on the last. It leaves the run's place as it was. With no steps it finishes the run and
// picks some from the first to the last. A nil draw shows each state as [Show] does.
func (k *Kept[R, S]) Scrub(draw func(S) any, steps ...int) { k.open().scrub(untyped(draw), steps) }

func (k *kept) scrub(draw func(any) any, steps []int) {
	place, furthest := k.place, simlearn.End
	if len(steps) > 0 {
		if furthest = slices.Max(steps); slices.Min(steps) < 0 {
			fail(fmt.Errorf("there is no step %d", slices.Min(steps)))
		}
	}
	k.to(furthest)
	last := k.place
	k.move(place)
	if len(steps) == 0 {
		steps = spreadSteps(last, k.run.StepsPerEpoch())
	}
	var shown []int
	var labels []string
	for _, step := range steps {
		if step = min(step, last); len(shown) == 0 || step != shown[len(shown)-1] {
			shown, labels = append(shown, step), append(labels, "step "+strconv.Itoa(step))
		}
	}
	scrub("the steps of "+k.name, labels, len(labels)-1, func(i int) any {
		return drawn(draw, Must(k.at(Context(), k.run, shown[i])))
	})
}

func drawn(draw func(any) any, state any) any {
	if draw == nil {
		return state
	}
	return draw(state)
}

// spreadSteps picks steps from 1 to last in about equal ratios, since a run changes
// most at its start. Those past a long first epoch move to the end of an epoch.
func spreadSteps(last, perEpoch int) []int {
	steps := []int{min(1, last)}
	for at := steps[0]; at < last; steps = append(steps, at) {
		left := usualFrames - len(steps)
		next := max(at+1, int(math.Round(float64(at)*math.Pow(float64(last)/float64(at), 1/float64(left)))))
		if perEpoch > 2 && next > perEpoch {
			next = (next + perEpoch - 1) / perEpoch * perEpoch
		}
		at = min(next, last)
	}
	return steps
}

// scrub records a frame for each label and shows them, starting at the given one.
func scrub(name string, labels []string, start int, draw func(i int) any) {
	if len(labels) == 0 || len(labels) > mostFrames {
		fail(fmt.Errorf("the scrubber over %s has %d frames; it must have from 1 to %d", name, len(labels), mostFrames))
	}
	ctx := Context()
	frames := make([]*frame, len(labels))
	for i, label := range labels {
		simlearn.Report(ctx, simlearn.Progress{Task: "frames", Done: i, Total: len(labels)})
		frames[i] = record(simlearn.WithProgress(ctx, nil), label, func() any { return draw(i) })
		if errors.Is(frames[i].err, context.Canceled) {
			fail(frames[i].err)
		}
		Check(ctx.Err())
	}
	if !slices.ContainsFunc(frames, func(f *frame) bool { return f.err == nil }) {
		fail(fmt.Errorf("%s: %w", labels[start], frames[start].err))
	}
	shareScales(frames)
	thisCell().bar.clear()
	out := thisCell().out
	if page, isNotebook := out.(notebook); isNotebook {
		page.scrubber(name, frames, start)
		return
	}
	for _, f := range frames {
		out.text(f.label)
		f.replay(out)
	}
}
