package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Scale says where along an axis a value lies.
type Scale int

const (
	// Linear places a value at itself.
	Linear Scale = iota
	// Log places a value at its logarithm to base 10.
	Log
	// Squeezed is linear from −2 to 2 and logarithmic beyond, so that 0 and 1 stay apart however far the values reach.
	Squeezed
)

// Place returns where a value lies.
func (s Scale) Place(value float64) float64 {
	switch {
	case s == Log:
		return math.Log10(value)
	case s == Squeezed && math.Abs(value) > 2:
		return math.Copysign(2+2*math.Log10(math.Abs(value)/2), value)
	}
	return value
}

// Value undoes [Scale.Place].
func (s Scale) Value(place float64) float64 {
	switch {
	case s == Log:
		return math.Pow(10, place)
	case s == Squeezed && math.Abs(place) > 2:
		return math.Copysign(2*math.Pow(10, math.Abs(place)/2-1), place)
	}
	return place
}

// Axis is a side of a chart. Set its scale before it covers anything.
type Axis struct {
	Label     string
	Scale     Scale
	Low, High float64     // the places covered so far
	Whole     bool        // ticks fall on whole numbers
	FromLow   bool        // there is no room under Low, as at the foot of bars
	Named     bool        // the ticks are names, and none can be spared
	Floor     float64     // on a log scale, a value that also stands for all below it
	Ticks     []plot.Tick // at places, instead of round numbers
}

// Cover widens the axis to hold the values that can be placed.
func (a *Axis) Cover(values ...float64) {
	for _, value := range values {
		if place := a.Scale.Place(value); IsFinite(place) {
			a.Low, a.High = min(a.Low, place), max(a.High, place)
		}
	}
}

// Name puts a name at a place, cut to a width.
func (a *Axis) Name(place float64, name string, width vg.Length) {
	a.Ticks = append(a.Ticks, plot.Tick{Value: place, Label: FitTick(name, width)})
}

// ends returns the covered range with a little room, even if that is one point or none.
func (a Axis) ends() (low, high float64) {
	if a.Low > a.High {
		a.Low, a.High = 0, 1
	}
	if a.Scale == Log && a.High-a.Low < 1 { // too short to hold a power of ten
		a.Low, a.High = math.Floor(a.Low), max(a.High, math.Floor(a.High)+1)
	}
	room := 0.04 * (a.High - a.Low)
	if room <= 1e-12*math.Abs(a.Low) {
		room = max(0.05, 0.05*math.Abs(a.Low))
		if a.Whole {
			room = 1
		}
	}
	if a.FromLow {
		return a.Low, a.High + room
	}
	return a.Low - room, a.High + room
}

// ticks returns those within the axis, for a given length.
func (a Axis) ticks(length vg.Length) []plot.Tick {
	low, high := a.ends()
	ticks, about := slices.Clone(a.Ticks), max(3, float64(length/40))
	switch {
	case ticks != nil:
	case a.Scale == Log:
		ticks = decadeTicks(low, high, min(8, about), a.Floor)
	case a.Scale == Squeezed:
		ticks = squeezedTicks(max(-low, high))
	default:
		ticks = roundTicks(low, high, about, a.Whole)
	}
	return slices.DeleteFunc(ticks, func(t plot.Tick) bool { return t.Value < low || t.Value > high })
}

// apply sets up gonum's axis.
func (a Axis) apply(to *plot.Axis, length vg.Length) {
	to.Min, to.Max = a.ends()
	to.Tick.Marker = plot.ConstantTicks(a.ticks(length))
	to.Label.Text = drawable(a.Label)
	if a.Scale == Squeezed && max(-a.Low, a.High) > 2.01 {
		to.Label.Text += ", log scale past ±2"
	}
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = textStyle(labelSize, regular).Font, Ink
	to.Tick.Label.Font, to.Tick.Label.Color = textStyle(tickSize, regular).Font, Ink
	to.Label.Padding, to.Padding = 3, 3
	to.Tick.Length, to.Tick.Color, to.Color = 3, FaintInk, FaintInk
}

// uncrowd keeps the labels of a level axis apart: it stands names upright, and leaves numbers out.
func (a Axis) uncrowd(level *plot.Axis, length vg.Length) {
	const gap = 2
	ticks := slices.Clone(level.Tick.Marker.Ticks(level.Min, level.Max))
	slices.SortStableFunc(ticks, func(p, q plot.Tick) int { return cmp.Compare(p.Value, q.Value) })
	style, free, crowded := &level.Tick.Label, vg.Length(math.Inf(-1)), false
	for i, tick := range ticks {
		at, half := length*vg.Length(level.Norm(tick.Value)), style.Width(tick.Label)/2
		if at-half < free {
			ticks[i].Label, crowded = "", true
		} else {
			free = at + half + gap
		}
	}
	if crowded && a.Named {
		style.Rotation, style.XAlign, style.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	} else if crowded {
		level.Tick.Marker = plot.ConstantTicks(ticks)
	}
}

// roundStep returns the smallest of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

func roundTicks(low, high, about float64, whole bool) (ticks []plot.Tick) {
	step := roundStep((high - low) / about / 1.3)
	if whole {
		step = max(1, step)
	}
	first := math.Ceil(low / step)
	for i := 0.0; i < 100 && (first+i)*step <= high; i++ {
		value := (first+i)*step + 0 // not −0
		label := strconv.FormatFloat(value, 'f', max(0, -int(math.Floor(math.Log10(step)+1e-9))), 64)
		if len(label) > 8 {
			label = strconv.FormatFloat(value, 'g', 6, 64)
		}
		ticks = append(ticks, plot.Tick{Value: value, Label: WithMinus(label)})
	}
	return ticks
}

// decadeTicks marks powers of ten, and three times each if there is room.
func decadeTicks(low, high, most, floor float64) (ticks []plot.Tick) {
	step := math.Ceil((high - low) / most)
	factors := []int{1}
	if 2*(high-low) <= most {
		factors = []int{1, 3}
	}
	for power := int(math.Floor(low/step) * step); float64(power) <= high; power += int(step) {
		for _, factor := range factors {
			value := float64(factor) * math.Pow10(power)
			label := fmt.Sprintf("%de%d", factor, power)
			if power >= -3 && power <= 4 {
				label = fmt.Sprintf("%.*f", max(0, -power), value)
			}
			if value == floor {
				label = "≤ " + label
			}
			ticks = append(ticks, plot.Tick{Value: float64(power) + math.Log10(float64(factor)), Label: label})
		}
	}
	return ticks
}

// squeezedTicks always has 0 and 1, and leaves out more of the rest the further the axis reaches.
func squeezedTicks(reach float64) []plot.Tick {
	sizes := []float64{1, 2, 5, 10, 20}
	switch {
	case reach <= 2:
		sizes = []float64{0.5, 1, 1.5, 2}
	case reach > 4.5:
		sizes = []float64{1}
		for _, tick := range decadeTicks(1, reach/2, 4, 0) {
			if tick.Value >= 1 && tick.Value == math.Trunc(tick.Value) {
				sizes = append(sizes, Log.Value(tick.Value))
			}
		}
	}
	ticks := []plot.Tick{{Value: 0, Label: "0"}}
	for _, size := range sizes {
		for _, value := range []float64{-size, size} {
			if value != -1 || reach <= 4.5 { // it would crowd out 0
				ticks = append(ticks, plot.Tick{Value: Squeezed.Place(value), Label: Number(value, 3)})
			}
		}
	}
	return ticks
}
