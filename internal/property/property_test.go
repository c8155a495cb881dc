package property

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheCasesRepeat(t *testing.T) {
	var runs [2][]int
	for i := range runs {
		Check(t, func(r *rapid.T) { runs[i] = append(runs[i], rapid.Int().Draw(r, "case")) })
	}
	if len(runs[0]) == 0 || !slices.Equal(runs[0], runs[1]) {
		t.Errorf("drew %v, and then %v", runs[0], runs[1])
	}
}
