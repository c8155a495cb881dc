package viz

import (
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Explanation draws what carried one prediction: the strongest neighbours or landmarks, and the features.
// Red speaks for the label, and blue for the runner-up. Rows of pixels are drawn as images.
func Explanation(e *eval.Explanation) *Figure {
	if e == nil || e.Row.Check() != nil || len(e.Features) != len(e.Row.Features) && !areObjects(e.Row.Kind()) {
		return failed("the explanation is empty; get one from eval.Explain")
	}
	if witnesses, _ := e.Witnesses.Dims(); witnesses != len(e.Pulls) {
		return failed("the explanation has %d witnesses but %d pulls", witnesses, len(e.Pulls))
	}
	sides := fmt.Sprintf("← %s | %s →", shortName(e.Rival), shortName(e.Label))
	var parts []*Figure
	if shape, isImage := dataset.ImageOf(e.Row.Features); isImage {
		effects := simlearn.NamedMatrix{Matrix: mat.NewDense(1, len(e.Features), e.Features), ColumnNames: e.Row.Features}
		effects.Title = "the pixels: red is for " + shortName(e.Label)
		parts = []*Figure{witnessImages(e, shape), Images(effects)}
	} else {
		if e.Witnesses != nil {
			parts = append(parts, witnessBars(e, sides))
		}
		if e.Features != nil {
			parts = append(parts, featureBars(e, sides))
		}
	}
	if parts == nil {
		return remark(explanationTitle(e))
	}
	return Row(parts...).Titled(explanationTitle(e))
}

func shortName(name string) string {
	const mostLetters = 18
	if letters := []rune(name); len(letters) > mostLetters {
		return string(letters[:mostLetters-1]) + "…"
	}
	return name
}

func explanationTitle(e *eval.Explanation) string {
	return fmt.Sprintf("%s: why %s is %s (%.2f) and not %s (%.2f)", e.Method, rowName(e.Row, 0), e.Label, e.Confidence, e.Rival, e.RivalConfidence)
}

// rowName says "row 7" where the id is just a number, unless the row is a string.
func rowName(d *dataset.Data, row int) string {
	if text, isString := d.Object(row).(string); isString {
		return strconv.Quote(shortName(text))
	}
	if _, err := strconv.Atoi(d.ID(row)); err == nil {
		return "row " + d.ID(row)
	}
	return d.ID(row)
}

func classOf(d *dataset.Data, row int) string {
	if d.Y[row] == dataset.Unlabeled {
		return "unlabeled"
	}
	return d.Classes[d.Y[row]]
}

func witnessesTitle(e *eval.Explanation, shown int) string {
	kind := "landmarks"
	if e.AreNeighbors {
		kind = "neighbours"
	}
	if shown < len(e.Pulls) {
		return fmt.Sprintf("the strongest %d of %d %s", shown, len(e.Pulls), kind)
	}
	return "the " + kind
}

func witnessBars(e *eval.Explanation, sides string) *Figure {
	var entries []entry
	for at, pull := range e.Pulls[:min(len(e.Pulls), mostBars)] {
		entries = append(entries, entry{i: at, value: pull})
	}
	name := func(w entry) string { return rowName(e.Witnesses, w.i) + ", " + classOf(e.Witnesses, w.i) }
	return rankedBars(witnessesTitle(e, len(entries)), sides, entries, name).Sized(4, 3)
}

func featureBars(e *eval.Explanation, sides string) *Figure {
	best := leaders{most: mostBars}
	for j, effect := range e.Features {
		best.offer(entry{j: j, value: effect})
	}
	name := func(f entry) string { return e.Row.Features[f.j] + " = " + short(e.Row.At(0, f.j), 3) }
	title := "the features, against their means"
	if e.Row.X == nil {
		title = "its entries, against 0"
	}
	return rankedBars(title, sides, best.entries, name).Sized(4, 3)
}

func witnessImages(e *eval.Explanation, shape dataset.Image) *Figure {
	const across, most = 6, 11
	g := chart.Gallery{Shape: shape, Across: across, Side: 56}
	g.Tiles = []chart.Tile{{Values: mat.Row(nil, 0, e.Row), Caption: []string{"this row"}, Frame: chart.Ink}}
	for at, pull := range e.Pulls[:min(len(e.Pulls), most)] {
		caption := []string{classOf(e.Witnesses, at), short(pull, 2)}
		g.Tiles = append(g.Tiles, chart.Tile{Values: mat.Row(nil, at, e.Witnesses), Caption: caption, Tip: rowName(e.Witnesses, at), Frame: chart.SignColor(pull)})
	}
	if e.Witnesses == nil {
		return figureOf(g.Picture("the row"))
	}
	return figureOf(g.Picture(witnessesTitle(e, len(g.Tiles)-1)))
}
