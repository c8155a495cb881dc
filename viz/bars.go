package viz

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Bars draws a group of bars for each data set or point of a curve, with a bar and a 95%
// interval for each method. A cross stands for a method that failed.
func Bars[C Compared](compared C) *Figure {
	s, err := newSheet(compared)
	if err != nil {
		return failed("%w", err)
	}
	const mostBars = 100 // in one panel
	var panels []*Figure
	columns := s.columns()
	count := (len(columns)*len(s.methods) + mostBars - 1) / mostBars
	for part := range slices.Chunk(columns, (len(columns)+count-1)/count) {
		panels = append(panels, s.bars(part))
	}
	if len(panels) == 1 {
		return panels[0]
	}
	return Column(panels...)
}

var failureGlyph = draw.GlyphStyle{Color: chart.Ink, Shape: draw.CrossGlyph{}, Radius: 2.6}

func (s sheet) bars(columns []sheetColumn) *Figure {
	ch := chart.New("", "test "+measureName(s.protocol()))
	if len(s.sets) == 1 && !s.allLabels() {
		ch.X.Label = s.along()
	}
	ch.X.Named, ch.Y.FromLow = true, true
	ch.X.Cover(-0.45, float64(len(columns))-0.55)
	ch.Y.Cover(0, 1)
	width := max(chart.PanelWidth+60, min(640, vg.Length(len(columns))*max(60, 9*vg.Length(len(s.methods)+2))+60))
	for j, column := range columns {
		ch.X.Name(float64(j), column.name, (width-70)/vg.Length(len(columns))-4)
	}
	thickness, anyFailed := 0.84/float64(len(s.methods)), false
	for number, method := range s.methods {
		shade := chart.SeriesColor(number).Paled(1 / float64(1+number/chart.SeriesColors))
		ch.Legend = append(ch.Legend, chart.AreaEntry(method, shade))
		for j, column := range columns {
			x := float64(j) - 0.42 + (float64(number)+0.5)*thickness
			if score, found := column.score(method); score.Err() != nil {
				addPoint(ch, "failed", failureGlyph, spot{X: x, Y: 0.03}, method+" "+failedText(score))
				anyFailed = true
			} else if found {
				low, mean, high := bounds(s.protocol(), score)
				from, to := spot{X: x - 0.45*thickness, Y: 0}, spot{X: x + 0.45*thickness, Y: mean}
				ch.Add(
					chart.Bar{Series: method, Shade: shade, From: from, To: to, Tip: s.scoreTip(column, score)},
					chart.Whiskers{Series: method, Shade: chart.Ink, Low: []spot{{X: x, Y: low}}, High: []spot{{X: x, Y: high}}},
				)
			}
		}
	}
	if anyFailed {
		ch.Legend = append(ch.Legend, chart.GlyphEntry("failed", failureGlyph))
	}
	return panelFigure(s.title(), ch).Sized(float64(width/vg.Inch), 3.6).doubting(s.warnings())
}
