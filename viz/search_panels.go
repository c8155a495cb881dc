package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// gridMap draws one or two settings in ascending order, each cell at its best over the others.
func gridMap(s *eval.Search, shown []int) *Figure {
	down, across := shown[0], shown[len(shown)-1]
	rows, columns := []string{""}, ascending(valueNames(s, across))
	m := chart.CellMap{ColumnLabel: s.Axes[across].Setting, High: 1}
	if len(shown) == 2 {
		m.RowLabel, rows = s.Axes[down].Setting, ascending(valueNames(s, down))
	}
	m.RowNames, m.ColumnNames = readableList(rows), readableList(columns)
	for range rows {
		m.Cells = append(m.Cells, slices.Repeat([]chart.Cell{{Value: math.NaN(), Text: "failed"}}, len(columns)))
	}
	values := valuesOf(s)
	for _, c := range s.Cells {
		cell := &m.Cells[max(0, slices.Index(rows, valueName(c, down)))][slices.Index(columns, valueName(c, across))]
		if score := shownScore(c); cmp.Less(lead(s.Results.Protocol, cell.Value), cellLead(s, c)) { // NaN is the least
			*cell = chart.Cell{Value: score, Text: fmt.Sprintf("%.3f", score), Tip: cellTip(s, c, values(c)), Marked: tiesForBest(s, score)}
		} else if cell.Tip == "" {
			cell.Tip = cellTip(s, c, values(c))
		}
	}
	if hasBest(s) {
		m.Low, m.High = s.Best.Validation-0.02, s.Best.Validation // at least two points, or noise would fill the scale
		for _, cell := range slices.Concat(m.Cells...) {
			if isFinite(cell.Value) {
				m.Low, m.High = min(m.Low, cell.Value), max(m.High, cell.Value)
			}
		}
	}
	m.Captions = gridCaptions(s, shown)
	return figureOf(m.Picture(searchName(s) + ": " + validationName(s.Results)))
}

func readableList(values []string) []string {
	texts, list := readable(values), make([]string, len(values))
	for i, value := range values {
		list[i] = withMinus(texts[value])
	}
	return list
}

func gridCaptions(s *eval.Search, shown []int) (captions []string) {
	if s.Pending > 0 {
		captions = append(captions, progressNote(s))
	}
	ties := 0
	for _, c := range s.Cells {
		if tiesForBest(s, c.Validation) {
			ties++
		}
	}
	best := settingsText(s, valuesOf(s)(s.Best))
	if ties == 1 {
		captions = append(captions, "Best: "+best+".")
	} else if ties > 1 {
		captions = append(captions, fmt.Sprintf("%d of %d settings tie for best. The search takes %s.", ties, len(s.Cells), best))
	}
	var others []string
	for i, axis := range s.Axes {
		if !slices.Contains(shown, i) && len(axis.Values) > 1 {
			others = append(others, axis.Setting)
		}
	}
	if others != nil {
		captions = append(captions, "Each cell is at its best "+listed(others)+".")
	}
	return captions
}

// drawsAlong plots every cell's score against one of its settings, with failures along the foot.
func drawsAlong(s *eval.Search, axis int) *Figure {
	ch := chart.New(s.Axes[axis].Setting, validationName(s.Results))
	places, values := placeValues(&ch.X, valueNames(s, axis), originOf(s.Axes[axis])), valuesOf(s)
	tried := chart.Points{Series: "tried", Glyph: chart.SeriesGlyph(0)}
	best := chart.Points{Series: "best", Glyph: chart.Ring(chart.Vermilion, 0.7, 5)}
	failures := chart.Points{Series: "failed", Glyph: failureGlyph}
	for _, c := range s.Cells {
		ch.Y.Cover(c.Validation)
	}
	if !hasBest(s) {
		ch.Y.Cover(0, 1)
	}
	foot := ch.Y.Low - 0.1*max(0.01, ch.Y.High-ch.Y.Low)
	for _, c := range s.Cells {
		points, at := &tried, spot{X: places[valueName(c, axis)], Y: c.Validation}
		if c.Test.Err() != nil {
			points, at.Y = &failures, foot
		}
		points.Spots, points.Tips = append(points.Spots, at), append(points.Tips, cellTip(s, c, values(c)))
		if tiesForBest(s, c.Validation) {
			best.Spots = append(best.Spots, at)
		}
	}
	ch.Add(tried, failures, best)
	ch.Legend = chart.Legend{chart.GlyphEntry(tried.Series, tried.Glyph), chart.GlyphEntry(best.Series, chart.Ring(chart.Vermilion, 0.7, 3.5))}
	if len(best.Spots) > 1 {
		ch.Legend[1].Text = fmt.Sprintf("%d tie for best", len(best.Spots))
	}
	if failures.Spots != nil {
		ch.Legend = append(ch.Legend, chart.GlyphEntry(failures.Series, failures.Glyph))
	}
	if s.Pending > 0 {
		return panelFigure(searchName(s)+", so far: "+s.Axes[axis].Setting, ch)
	}
	return panelFigure(searchName(s)+": "+s.Axes[axis].Setting, ch)
}
