package chart

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestTicksAreRoundAndWithinTheAxis(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		length vg.Length
		want   string
	}{
		{Axis{Low: 0, High: 1}, 200, "0.0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{Low: 1, High: 1, Whole: true}, 100, "0 1 2"},
		{Axis{Low: -1e200, High: 1e200}, 100, "−1e+200 0 1e+200"},
		{Axis{Scale: Log, Low: -3, High: 1, Floor: 0.001}, 240, "≤ 0.001 0.01 0.1 1 10"},
		{Axis{Scale: Squeezed, Low: -0.5, High: 1.5}, 240, "0 −0.5 0.5 1 1.5"},
		{Axis{Scale: Squeezed, Low: -0.5, High: Squeezed.Place(1000)}, 240, "0 1 10 100 1000"},
	} {
		var labels []string
		for _, tick := range c.axis.ticks(c.length) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAScaleKeepsTheOrderAndCanBeUndone(t *testing.T) {
	for _, scale := range []Scale{Linear, Log, Squeezed} {
		for value := 1e-9; value < 1e12; value *= 1.7 {
			back := scale.Value(scale.Place(value))
			if math.Abs(back/value-1) > 1e-12 || scale.Place(value) >= scale.Place(1.01*value) {
				t.Errorf("scale %d puts %v at %v, and gives back %v", scale, value, scale.Place(value), back)
			}
		}
	}
}
