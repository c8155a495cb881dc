package viz

import (
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// origin is where an axis's values came from.
type origin int

const (
	listedValues origin = iota
	evenDraws
	logDraws
)

// drawnRange is the one value of an axis from eval.Uniform or eval.LogUniform.
type drawnRange interface{ IsLog() bool }

func originOf(of simlearn.Axis) origin {
	for _, value := range of.Values {
		if span, isRange := value.(drawnRange); isRange && span.IsLog() {
			return logDraws
		} else if isRange {
			return evenDraws
		}
	}
	return listedValues
}

// placeValues sets an axis up for a setting's values, and returns where each goes. Numbers go by size, on
// the scale that [spread] chooses. Names among them, such as "all", come after.
func placeValues(a *chart.Axis, values []string, from origin) map[string]float64 {
	const mostTicks = 8
	values = ascending(values)
	var numbers []float64
	for _, value := range values {
		if number := numberIn(value); isFinite(number) {
			numbers = append(numbers, number)
		}
	}
	at, scale := spread(numbers, from)
	a.Cover(at...)
	end, step := 0.0, 1.0
	if len(at) > 0 {
		end = a.High
	}
	if len(at) > 1 && a.High > a.Low {
		step = (a.High - a.Low) / float64(min(len(at)-1, 5))
	}
	for i := range len(values) - len(numbers) {
		at = append(at, end+float64(i+1)*step)
		a.Cover(at[len(at)-1]-step/4, at[len(at)-1]+step/4)
	}
	a.Whole = !slices.ContainsFunc(numbers, func(number float64) bool { return number != math.Trunc(number) })
	switch {
	case from == listedValues && (len(values) <= mostTicks || scale != bySize) || len(numbers) < len(values):
		texts := readable(values)
		for i, value := range values {
			a.Name(at[i], withMinus(texts[value]), 70)
		}
	case scale == byRatio:
		a.Scale, a.Low, a.High = chart.Log, at[0], at[len(at)-1]
		at = numbers
	}
	if scale == byOrder {
		a.Label += ", evenly spaced"
	}
	places := map[string]float64{}
	for i, value := range values {
		places[value] = at[i]
	}
	return places
}

type spacing int

const (
	bySize spacing = iota
	byRatio
	byOrder
)

// spread places ascending numbers. They go by ratio if they span a factor of ten and were not
// drawn evenly, with a 0 one step before. Listed ones that would still crowd each other go by their order.
func spread(numbers []float64, from origin) (places []float64, scale spacing) {
	places = slices.Clone(numbers)
	positive := numbers
	if len(numbers) > 2 && numbers[0] == 0 && from == listedValues && isCrowded(numbers) {
		positive = numbers[1:]
	}
	if from != evenDraws && len(positive) > 1 && positive[0] > 0 && slices.Max(positive) >= 10*positive[0] {
		scale = byRatio
		for i, number := range numbers {
			places[i] = math.Log10(number)
		}
		if numbers[0] == 0 {
			places[0] = places[1] - (slices.Max(places)-places[1])/float64(len(positive)-1)
		}
	}
	if from == listedValues && isCrowded(places) {
		scale = byOrder
		for i := range places {
			places[i] = float64(i)
		}
	}
	return places, scale
}

// isCrowded reports whether two ascending places have under an eighth of the room that an even spacing gives.
func isCrowded(places []float64) bool {
	for i := 1; i < len(places); i++ {
		if even := (places[len(places)-1] - places[0]) / float64(len(places)-1); places[i]-places[i-1] < even/8 {
			return true
		}
	}
	return false
}
