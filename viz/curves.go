package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Curve draws each method's test accuracy, or the protocol's first measure, against the labels, the pairs or
// the setting that was varied,
// with its 95% interval. A method has no point where it failed.
func Curve(results *eval.Results) *Figure {
	s, err := newSheet(results)
	if err != nil {
		return failed("%w", err)
	}
	const mostBands = 4 // more would hide each other
	measure, columns := measureName(results.Protocol), s.columns()
	ch := chart.New(s.along(), "test "+measure)
	place := s.placePoints(&ch.X)
	ch.X.Label += s.totalsNote()
	slices.SortStableFunc(columns, func(a, b sheetColumn) int { return cmp.Compare(place[a.point], place[b.point]) })
	width, asBands := ch.X.High-ch.X.Low, len(columns) > 1 && len(s.methods) <= mostBands
	var lines []chart.Mark
	for number, method := range s.methods {
		// Methods stand side by side where their intervals are lines.
		shift := (float64(number) - float64(len(s.methods)-1)/2) / float64(len(s.methods))
		if asBands {
			shift = 0
		} else if len(columns) > 1 {
			shift *= 0.25 * width / float64(len(columns))
		} else {
			ch.X.Cover(place[columns[0].point]-0.7, place[columns[0].point]+0.7)
		}
		line, band := seriesLine(number, method, nil, nil), chart.Band{Series: method, Shade: chart.SeriesColor(number)}
		entry := chart.GlyphEntry(method, line.Marker)
		for _, column := range columns {
			if score, found := column.score(method); score.Err() != nil {
				entry.Text = method + " (had failures)"
			} else if found {
				x := place[column.point] + shift
				low, mean, high := bounds(results.Protocol, score)
				band.Low, band.High = append(band.Low, spot{X: x, Y: low}), append(band.High, spot{X: x, Y: high})
				line.Spots, line.Tips = append(line.Spots, spot{X: x, Y: mean}), append(line.Tips, s.scoreTip(column, score))
			}
		}
		switch {
		case len(line.Spots) <= 1:
			ch.Add(chart.Whiskers(band))
		case asBands:
			ch.Add(band)
		default:
			band.Shade = band.Shade.Paled(0.45) // so that the lines stand out from a thicket of intervals
			ch.Add(chart.Whiskers(band))
		}
		lines, ch.Legend = append(lines, line), append(ch.Legend, entry)
	}
	ch.Add(lines...)
	against := "labels"
	if s.points[0].pairs > 0 {
		against = "training pairs"
	}
	title := results.Data + ": " + measure + " against " + cmp.Or(results.Setting, against)
	return panelFigure(title, ch).Sized(5.5, 3.4).doubting(s.warnings())
}

// scoreTip gives the method, the place on the curve, the mean and its interval.
func (s sheet) scoreTip(column sheetColumn, score eval.Score) string {
	where := column.point.budget()
	if column.point.value != "" {
		where = s.along() + " = " + column.point.value
	} else if column.point.labels == 0 && score.LabelsPerClass > 0 {
		where += ", " + short(score.LabelsPerClass, 3) + " per class"
	}
	if total := column.results.TotalLabels(score); total > score.TrainLabels {
		where += fmt.Sprintf(", %d in all with validation", total)
	}
	if len(s.sets) > 1 {
		where = column.results.Data + ", " + where
	}
	low, mean, high := bounds(s.protocol(), score)
	tip := fmt.Sprintf("%s\n%s\nmean %s %.3f", score.Method, where, measureName(s.protocol()), mean)
	if _, spread := measured(s.protocol(), score); math.IsNaN(spread) {
		return tip + "\none split, so no interval"
	}
	return tip + fmt.Sprintf("\n95%% interval %.3f to %.3f", low, high)
}

// placePoints sets up an axis for the sheet's points, and returns where each goes.
func (s sheet) placePoints(a *chart.Axis) map[curvePoint]float64 {
	if s.along() == "labels per class" || s.along() == "training pairs" {
		return s.placeLabels(a)
	}
	texts := make([]string, len(s.points))
	for i, p := range s.points {
		texts[i] = p.value
		if s.sets[0].Setting == "" {
			texts[i] = strconv.FormatFloat(100*p.share, 'g', 6, 64)
			a.Label = "share of labels, %"
		}
	}
	places, byText := map[curvePoint]float64{}, placeValues(a, texts, listedValues)
	for i, p := range s.points {
		places[p] = byText[texts[i]]
	}
	return places
}

// placeLabels puts counts of labels or pairs on a log scale, and all labels at their own count.
func (s sheet) placeLabels(a *chart.Axis) map[curvePoint]float64 {
	places, last := map[curvePoint]float64{}, 0.0
	for _, p := range s.points {
		place, name := math.Log2(float64(p.labels+p.pairs)), p.String()
		if p.labels+p.pairs == 0 {
			place = last + 1 // for results that were saved without the count
			if score, _ := (sheetColumn{results: s.sets[0], point: p}).score(s.methods[0]); score.LabelsPerClass > 0 {
				place, name = math.Log2(score.LabelsPerClass), "all ("+short(score.LabelsPerClass, 3)+")"
			}
			// Its label is the one to keep where two would collide.
			near := 0.12 * (max(place, a.High) - a.Low)
			a.Ticks = slices.DeleteFunc(a.Ticks, func(tick plot.Tick) bool { return math.Abs(tick.Value-place) <= near })
		}
		places[p], last = place, place
		a.Cover(place)
		a.Ticks = append(a.Ticks, plot.Tick{Value: place, Label: name})
	}
	return places
}
