package retrieval

import (
	"cmp"
	"math"
	"slices"
)

// Rates is what comes of calling pairs the same from a threshold on.
type Rates struct {
	Threshold   float64
	True, False float64 // the shares of the same pairs, and of the different ones, that reach it
}

// ROC returns the rates at each score, from the highest down, after those at infinity.
// It is nil unless there are pairs of both kinds, and the measures made of it are then NaN.
func (m *Matches) ROC() []Rates {
	same, different := m.counts()
	if same == 0 || different == 0 {
		return nil
	}
	order := make([]int, len(m.Scores))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(m.Scores[b], m.Scores[a]) })
	curve := []Rates{{Threshold: math.Inf(1)}}
	var right, wrong float64
	for at, i := range order {
		if m.Pairs[i].Same {
			right++
		} else {
			wrong++
		}
		if at+1 == len(order) || m.Scores[order[at+1]] != m.Scores[i] {
			curve = append(curve, Rates{m.Scores[i], right / same, wrong / different})
		}
	}
	return curve
}

func (m *Matches) counts() (same, different float64) {
	if m == nil || len(m.Pairs) != len(m.Scores) {
		return 0, 0
	}
	for _, p := range m.Pairs {
		if p.Same {
			same++
		}
	}
	return same, float64(len(m.Pairs)) - same
}

// AUC returns the area under the ROC curve: the chance that a same pair scores above a different one, with a tie as half.
func (m *Matches) AUC() (area float64) {
	curve := m.ROC()
	if curve == nil {
		return math.NaN()
	}
	for i, r := range curve[1:] {
		area += float64((r.False - curve[i].False) * (r.True + curve[i].True) / 2)
	}
	return area
}

// EER returns the equal error rate, at which as large a share of the same pairs is missed as of the different ones is taken.
func (m *Matches) EER() float64 {
	curve := m.ROC()
	excess := func(r Rates) float64 { return r.False - (1 - r.True) }
	for i, r := range curve {
		if excess(r) >= 0 {
			before := curve[i-1] // the first point misses all
			return r.False - float64((r.False-before.False)*excess(r)/(excess(r)-excess(before)))
		}
	}
	return math.NaN()
}

// Accuracy returns the share of pairs that [Matches.Same] gets right, or NaN if the model has no threshold.
func (m *Matches) Accuracy() float64 {
	said, right := m.Same(), 0.0
	for i, same := range said {
		if i < len(m.Pairs) && same == m.Pairs[i].Same {
			right++
		}
	}
	return right / float64(len(said))
}

// BestThreshold returns the one that gets most of these pairs right. It lies half-way between two scores.
func (m *Matches) BestThreshold() float64 {
	curve := m.ROC()
	if curve == nil {
		return math.NaN()
	}
	same, different := m.counts()
	lead := func(r Rates) float64 { return math.Round(r.True*same) - math.Round(r.False*different) }
	best := 0
	for i, r := range curve {
		if lead(r) > lead(curve[best]) {
			best = i
		}
	}
	if best == len(curve)-1 {
		return curve[best].Threshold
	}
	above := math.Nextafter(curve[best+1].Threshold, math.Inf(1))
	if best == 0 {
		return above
	}
	return max(above, curve[best].Threshold/2+curve[best+1].Threshold/2)
}
