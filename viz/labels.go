package viz

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// labelsInAll gives a column's training labels and those that its tuned methods took besides, or "" if none took any.
func (c sheetColumn) labelsInAll() (sum string, total int) {
	for _, score := range c.results.Scores {
		if total := c.results.TotalLabels(score); curvePointOf(score) == c.point && total > score.TrainLabels {
			return fmt.Sprintf("%d + %d = %d", score.TrainLabels, total-score.TrainLabels, total), total
		}
	}
	return "", 0
}

// addTotals adds a row that counts every label, if any method has used validation labels.
func (s sheet) addTotals(t *Table) {
	row := []string{"labels, with validation"}
	if s.isOnlyAMean() {
		row[0] = "labels of all sets, with validation"
	}
	for _, column := range s.columns() {
		sum, _ := column.labelsInAll()
		if s.hasMean && column.results == s.sets[len(s.sets)-1] {
			sum = "" // it would be a sum over the sets
		}
		row = append(row, sum)
	}
	if strings.Join(row[1:], "") != "" {
		t.Rows = append(t.Rows, row)
	}
}

// isOnlyAMean knows a comparison's Mean that is shown alone. Its counts are sums over the sets.
func (s sheet) isOnlyAMean() bool {
	var sets int
	_, err := fmt.Sscanf(s.sets[0].Data, "mean of %d sets", &sets)
	return err == nil
}

// totalsNote is for an axis that counts only the training labels.
func (s sheet) totalsNote() string {
	var totals []string
	for _, column := range s.columns() {
		if _, total := column.labelsInAll(); total > 0 {
			totals = withNew(totals, strconv.Itoa(total))
		}
	}
	if totals == nil {
		return ""
	}
	if len(totals) > 4 {
		totals = []string{totals[0], "…", totals[len(totals)-1]}
	}
	scope := "in all"
	if s.isOnlyAMean() {
		scope = "in all sets"
	}
	return fmt.Sprintf(" (with %d validation labels: %s %s)", s.sets[0].ValidationRows, strings.Join(totals, ", "), scope)
}

// CurveByTotal is [Curve] against all the labels that each method took, those of the validation rows too.
// So a tuned method stands to the right of one that is not.
func CurveByTotal(results *eval.Results) *Figure {
	s, err := newSheet(results)
	if err != nil {
		return failed("%w", err)
	}
	if results.Setting != "" {
		return failed("the results vary %s, and not the labels; draw them with Curve", results.Setting)
	}
	ch := chart.New("labels in all, those for validation too", "test "+measureName(results.Protocol))
	var totals []string
	for _, score := range results.Scores {
		if score.TrainLabels == 0 {
			return failed("the results were saved without their counts of labels; run them again")
		}
		totals = withNew(totals, strconv.Itoa(results.TotalLabels(score)))
	}
	places := placeValues(&ch.X, totals, logDraws)
	for number, method := range s.methods {
		line := seriesLine(number, method, nil, nil)
		whiskers := chart.Whiskers{Series: method, Shade: chart.SeriesColor(number).Paled(0.45)}
		for _, column := range s.columns() {
			score, found := column.score(method)
			if !found || score.Err() != nil {
				continue
			}
			x := places[strconv.Itoa(results.TotalLabels(score))]
			low, mean, high := bounds(results.Protocol, score)
			whiskers.Low, whiskers.High = append(whiskers.Low, spot{X: x, Y: low}), append(whiskers.High, spot{X: x, Y: high})
			line.Spots, line.Tips = append(line.Spots, spot{X: x, Y: mean}), append(line.Tips, s.scoreTip(column, score))
		}
		ch.Add(whiskers, line)
		ch.Legend = append(ch.Legend, chart.GlyphEntry(method, line.Marker))
	}
	title := results.Data + ": " + measureName(results.Protocol) + " against all labels used"
	return panelFigure(title, ch).Sized(5.5, 3.4).doubting(s.warnings())
}
