package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/viz/internal/chart"
)

func isFinite(value float64) bool { return chart.IsFinite(value) }

func short(value float64, digits int) string { return chart.Number(value, digits) }

func withMinus(number string) string { return chart.WithMinus(number) }

// numberIn returns the finite number that a setting's value spells, or else NaN.
func numberIn(value string) float64 {
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || !isFinite(number) {
		return math.NaN()
	}
	return number
}

// readable gives computed values, such as 0.0017782794100389225, the fewest digits that keep all of them apart.
// Names, whole numbers and values short enough to have been typed stay as they are.
func readable(values []string) map[string]string {
	const longestTyped = 8
	for digits := 3; ; digits++ {
		texts, taken := map[string]string{}, map[string]bool{}
		for _, value := range values {
			text, number := value, numberIn(value)
			if len(value) > longestTyped && isFinite(number) && number != math.Trunc(number) {
				text = fmt.Sprint(numberIn(strconv.FormatFloat(number, 'g', digits, 64)))
			}
			texts[value], taken[text] = text, true
		}
		if len(taken) == len(texts) || digits == 17 {
			return texts
		}
	}
}

// ascending returns a setting's numbers by size, and then its names as they came.
func ascending(values []string) []string {
	size := func(value string) float64 {
		if number := numberIn(value); isFinite(number) {
			return number
		}
		return math.Inf(1)
	}
	return slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(size(a), size(b)) })
}
