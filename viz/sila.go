package viz

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/sila"
)

// Weights draws w_t, the number of rows for which each matrix A_t stood.
func Weights(s sila.Snapshot) *Figure {
	weights := s.Weights()
	if weights == nil {
		return failed(emptySnapshot)
	}
	ch := newChart("update t", "weight")
	ch.x.whole, ch.y.whole = true, true
	ch.x.cover(0, float64(len(weights)-1))
	ch.y.cover(0, float64(slices.Max(weights)))
	ch.layers = append(ch.layers, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		// Bars thinner than a line can be drawn are merged into their tallest.
		merged := len(weights)/int(max(1, 2*c.Size().X)) + 1
		for t := 0; t < len(weights); t += merged {
			tallest := slices.Max(weights[t:min(len(weights), t+merged)])
			half := min(12, max(0.3, 0.4*(at(1, 0).X-at(0, 0).X)))
			foot, top := at(float64(t), 0), at(float64(t), float64(tallest))
			fillRectangle(c, blue, max(c.Min.X, foot.X-half), foot.Y, min(c.Max.X, top.X+half), top.Y)
		}
	})
	return ch.figure(fmt.Sprintf("weights of the %d matrices", len(weights)))
}

// Neighbors draws how an update moved the row's similarity to each target and impostor.
func Neighbors(u sila.Update) *Figure { return neighborsIn(u, [2]int{0, 1}) }

// neighborsIn takes the numbers of the series that stand for targets and for impostors.
func neighborsIn(u sila.Update, series [2]int) *Figure {
	if u.Visit == nil || u.After == nil {
		return failed("update %d has no row behind it; the first real update is 1", u.T)
	}
	ch := newChart("", "similarity to the row")
	ch.x.ticks = []plot.Tick{{Value: 0, Label: "before"}, {Value: 1, Label: "after"}}
	ch.x.cover(-0.2, 1.2)
	for kind, lists := range [][2][]sila.Neighbor{{u.Visit.Targets, u.After.Targets}, {u.Visit.Impostors, u.After.Impostors}} {
		for i := range min(len(lists[0]), len(lists[1])) {
			ch.addSeries(series[kind], "", []float64{0, 1}, []float64{lists[0][i].Similarity, lists[1][i].Similarity})
		}
	}
	ch.legend = []legendEntry{{"targets", seriesGlyph(series[0])}, {"impostors", seriesGlyph(series[1])}}
	return ch.figure(fmt.Sprintf("row %d, class %s", u.Visit.Row, u.Visit.Class)).Sized(2.5, 2.75)
}
