package viz

import (
	"fmt"
	"math"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// confidenceBin is the labeled rows whose confidence falls in one tenth, with the sums that their means take.
type confidenceBin struct{ rows, confidence, right float64 }

func binsOf(p *eval.Predictions) (bins [10]confidenceBin, all confidenceBin) {
	for row, confidence := range p.Confidences {
		if p.Truth[row] == "" || !(0 <= confidence && confidence <= 1) {
			continue
		}
		for _, bin := range []*confidenceBin{&bins[min(9, int(10*confidence))], &all} {
			bin.rows++
			bin.confidence += confidence
			if p.IsRight(row) {
				bin.right++
			}
		}
	}
	return bins, all
}

// Reliability draws how often predictions are right against their confidence, in ten bins, each with Wilson's 95% interval.
// On the diagonal, the probabilities can be taken at their word. Use rows whose labels the fit did not see.
func Reliability(p *eval.Predictions) *Figure {
	if err := p.Check(); err != nil {
		return &Figure{err: err}
	}
	bins, all := binsOf(p)
	if all.rows == 0 {
		return failed("no predicted row has a label of its own, so none is known to be right")
	}
	ch := chart.New("confidence", "share that is right")
	line := seriesLine(0, "accuracy", nil, nil)
	whiskers := chart.Whiskers{Series: line.Series, Shade: chart.SeriesColor(0)}
	shares := chart.AreaEntry("share of the rows", chart.Ink.Paled(0.15))
	for at, bin := range bins {
		if bin.rows == 0 {
			continue
		}
		x, y := bin.confidence/bin.rows, bin.right/bin.rows
		low, high := wilson(bin.right, bin.rows)
		tip := fmt.Sprintf("%s\nmean confidence %.3f\n%.3f are right", counted(int(bin.rows), "row"), x, y)
		from, to := spot{X: float64(at)/10 + 0.005}, spot{X: float64(at+1)/10 - 0.005, Y: bin.rows / all.rows}
		ch.Add(chart.Bar{Series: "share of the rows", Shade: chart.Ink.Paled(0.15), From: from, To: to, Tip: tip})
		line.Spots, line.Tips = append(line.Spots, spot{X: x, Y: y}), append(line.Tips, tip)
		whiskers.Low, whiskers.High = append(whiskers.Low, spot{X: x, Y: low}), append(whiskers.High, spot{X: x, Y: high})
	}
	ch.Add(chart.Line{Style: dashedInk, Spots: []spot{{X: 0, Y: 0}, {X: 1, Y: 1}}}, whiskers, line)
	ch.Legend = chart.Legend{chart.GlyphEntry(line.Series, line.Marker), shares}
	title := fmt.Sprintf("mean confidence %.3f, accuracy %.3f", all.confidence/all.rows, all.right/all.rows)
	return panelFigure(title, ch).Sized(4, 3.6).doubting(p.Warnings)
}

func wilson(right, rows float64) (low, high float64) {
	const z = 1.96
	middle, reach := right+z*z/2, z*math.Sqrt(right*(rows-right)/rows+z*z/4)
	return (middle - reach) / (rows + z*z), (middle + reach) / (rows + z*z)
}
