package dataset

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// balance lists every way to put 1 to 5 weights at distance 1 to 5 on each arm
// of a scale. The class is the side that goes down, or B if neither does.
func balance() (*Data, error) {
	const rows = 5 * 5 * 5 * 5
	x, labels := mat.NewDense(rows, 4, nil), make([]string, rows)
	for i := range rows {
		row := x.RawRowView(i)
		for j, place := range []int{125, 25, 5, 1} {
			row[j] = float64(i/place%5 + 1)
		}
		labels[i] = []string{"R", "B", "L"}[cmp.Compare(row[0]*row[1], row[2]*row[3])+1]
	}
	d, err := New(x, labels)
	if err != nil {
		return nil, err
	}
	d.Features = []string{"left_weight", "left_distance", "right_weight", "right_distance"}
	return d, nil
}

// Waveform draws rows from Breiman's waveform generator, version 2. Each of the
// three classes mixes two of three triangular waves over 21 features; 19 more
// features are pure noise. All get standard normal noise and two decimals.
func Waveform(rows int, seed uint64) (*Data, error) {
	if most := (Limits{}).WithDefaults().Cells / 40; rows < 1 || rows > most {
		return nil, fmt.Errorf("rows is %d; it must be at least 1, and at most %d", rows, most)
	}
	wave := func(peak, j int) float64 { return max(0, 6-math.Abs(float64(j+1-peak))) }
	peaks := [3][2]int{{7, 15}, {7, 11}, {11, 15}}
	random := rand.New(rand.NewPCG(seed, waveformStream))
	x, labels := mat.NewDense(rows, 40, nil), make([]int, rows)
	for i := range rows {
		labels[i] = random.IntN(3)
		pair, mix := peaks[labels[i]], random.Float64()
		for j := range 40 {
			value := mix*wave(pair[0], j) + (1-mix)*wave(pair[1], j) + random.NormFloat64()
			x.Set(i, j, math.Round(100*value)/100)
		}
	}
	d, err := New(x, labels)
	if err != nil {
		return nil, err
	}
	d.Name, d.Credit = "waveform", builtins()["waveform"].credit
	d.Notes = []string{fmt.Sprintf("generated with seed %d: the same distribution as UCI's file, but other rows", seed)}
	return d, nil
}

func originalOrGeneratedWaveform() (*Data, error) {
	if d, err := localCopy("waveform"); d != nil || err != nil {
		return d, err
	}
	return Waveform(5000, 1)
}
