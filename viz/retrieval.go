package viz

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Nearest draws up to four queries of pixels beside their nearest rows, with a line for each of the given searches.
// A query has a blue frame, and a neighbour of another class a red one.
func Nearest(searches ...*retrieval.Neighbors) *Figure {
	const mostQueries, mostRanks = 4, 9
	if err := checkNeighbors(searches); err != nil {
		return &Figure{err: err}
	}
	queries := searches[0].Queries
	shape, isImage := dataset.ImageOf(queries.Features)
	ranks := mostRanks
	for _, n := range searches {
		isImage = isImage && len(n.Gallery.Features) == len(queries.Features) && len(n.Queries.Features) == len(queries.Features)
		for _, list := range n.Lists {
			ranks = min(ranks, len(list))
		}
	}
	if !isImage {
		return failed("the rows are no images; show the neighbours themselves for a table of them")
	}
	g := chart.Gallery{Shape: shape, Across: 1 + ranks, Side: 56}
	for query := range min(mostQueries, len(queries.Y)) {
		class := classOf(queries, query)
		for _, n := range searches {
			g.Tiles = append(g.Tiles, chart.Tile{
				Values: mat.Row(nil, query, queries), Caption: []string{class, n.Method}, Tip: rowName(queries, query), Frame: chart.SignColor(-1),
			})
			for _, found := range n.Lists[query][:ranks] {
				tile := chart.Tile{
					Values: mat.Row(nil, found.Row, n.Gallery), Caption: []string{found.Label, short(found.Score, 3)}, Tip: rowName(n.Gallery, found.Row),
				}
				if found.Label != "" && queries.Y[query] != dataset.Unlabeled && found.Label != class {
					tile.Frame = chart.SignColor(1)
				}
				g.Tiles = append(g.Tiles, tile)
			}
		}
	}
	title := "queries in blue" + firstOf(mostQueries, len(queries.Y)) + " and their nearest rows; red is another class"
	return figureOf(g.Picture(title))
}

// Recall draws recall@k against k, on a log scale, for each ranking.
func Recall(rankings ...*retrieval.Ranking) *Figure {
	if len(rankings) == 0 || slices.ContainsFunc(rankings, func(r *retrieval.Ranking) bool { return r.Depth() == 0 }) {
		return failed("the ranking is empty; get one from a retrieval.Gallery")
	}
	ch := chart.New("k", "recall@k")
	var names []string
	for number, r := range rankings {
		names = append(names, distinctFrom(names, r.Method))
		line := seriesLine(number, names[number], nil, nil)
		for _, k := range []int{1, 2, 3, 5, 10, 20, 50, 100} {
			if k > r.Depth() {
				break
			}
			at := spot{X: math.Log2(float64(k)), Y: r.RecallAt(k)}
			line.Spots, line.Tips = append(line.Spots, at), append(line.Tips, fmt.Sprintf("%s\nrecall@%d %.3f", names[number], k, at.Y))
			ch.X.Ticks = withNew(ch.X.Ticks, plot.Tick{Value: at.X, Label: strconv.Itoa(k)})
		}
		ch.Add(line)
		ch.Legend = append(ch.Legend, chart.GlyphEntry(line.Series, line.Marker))
	}
	return panelFigure("queries with their class among the k nearest", ch).Sized(4.6, 3.4)
}

// distinctFrom numbers a name that is taken.
func distinctFrom(names []string, name string) string {
	if slices.Contains(names, name) {
		return fmt.Sprintf("%s (%d)", name, len(names)+1)
	}
	return name
}

// ROC draws the share of same pairs that pass a threshold against that of different ones. A marker shows each model's own threshold.
func ROC(all ...*retrieval.Matches) *Figure {
	ch := chart.New("different pairs taken for the same", "same pairs found")
	ch.Add(chart.Line{Style: dashedInk, Spots: []spot{{X: 0, Y: 0}, {X: 1, Y: 1}}})
	title := "ROC curve"
	var names []string
	for number, m := range all {
		curve := m.ROC()
		if curve == nil {
			return failed("a ROC curve needs both same and different pairs")
		}
		names = append(names, distinctFrom(names, fmt.Sprintf("%s, AUC %.3f", m.Method, m.AUC())))
		marked := seriesLine(number, names[number], nil, nil)
		line := chart.Line{Series: marked.Series, Style: marked.Style}
		for i, r := range curve {
			at := spot{X: r.False, Y: r.True}
			tip := fmt.Sprintf("%s\nfrom a score of %s\n%.3f of the same, %.3f of the different", m.Method, short(r.Threshold, 4), r.True, r.False)
			const finest = 0.004 // of the axes; nearer points would only make the page heavy
			if last := len(line.Spots) - 1; i == 0 || i == len(curve)-1 || at.X+at.Y-line.Spots[last].X-line.Spots[last].Y >= finest {
				line.Spots = append(line.Spots, at)
			}
			if m.Calibration.Pairs > 0 && r.Threshold >= m.Calibration.Threshold {
				marked.Spots, marked.Tips = []spot{at}, []string{tip}
				title = "ROC curve, marked at the model's threshold"
			}
		}
		ch.Add(line, marked)
		ch.Legend = append(ch.Legend, chart.GlyphEntry(marked.Series, marked.Marker))
	}
	if len(all) == 0 {
		return failed("there are no matches to draw")
	}
	return panelFigure(title, ch).Sized(4.2, 3.8)
}
