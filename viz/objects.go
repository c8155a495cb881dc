package viz

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// plainMeasures are those that rows which are not dense have before any learning.
var plainMeasures = map[dataset.Kind]simlearn.Measure{
	dataset.KindSparse: simlearn.Cosine, dataset.KindWords: simlearn.Cosine, dataset.KindCharacters: simlearn.Cosine,
	dataset.KindStrings: simlearn.Edit, dataset.KindSeries: simlearn.DTW,
	dataset.KindValues: simlearn.Function, dataset.KindSimilarities: simlearn.Precomputed,
}

func areObjects(kind dataset.Kind) bool {
	return kind != dataset.KindDense && plainMeasures[kind] != simlearn.Cosine
}

// plainCloseness returns how alike each pair of rows is under that measure, with a distance as minus half its square.
func plainCloseness(ctx context.Context, rows *dataset.Data) (*mat.Dense, error) {
	measure := plainMeasures[rows.Kind()]
	alike, err := search.Kernel{Measure: measure}.Similarities(ctx, rows, rows)
	if err == nil && (measure == simlearn.Edit || measure == simlearn.DTW) {
		alike.Apply(func(_, _ int, score float64) float64 { return -score * score / 2 }, alike)
	}
	return alike, err
}

// scatterObjects is classical scaling of a sample.
func scatterObjects(ctx context.Context, data *dataset.Data) *Figure {
	numbers, err := embeddedSample(data)
	if err != nil {
		return &Figure{err: err}
	}
	sample, _ := data.Rows(numbers) // they exist
	alike, err := plainCloseness(ctx, sample)
	if err != nil {
		return &Figure{err: err}
	}
	figure, _ := embed(data.Name, alike, sample, numbers, nil)
	return figure.doubting(data.Warnings())
}

// kindRows says what the rows are, for the table of some data.
func kindRows(d *dataset.Data) (rows [][]string) {
	switch d.Kind() {
	case dataset.KindDense:
		return [][]string{{"features", featuresText(d.Features)}}
	case dataset.KindStrings:
		var examples []string
		for _, row := range exampleRows(d)[:min(len(exampleRows(d)), 6)] {
			examples = append(examples, labeledName(d, row))
		}
		return [][]string{{"lengths", lengthsText(d)}, {"examples", listed(examples)}}
	case dataset.KindSeries:
		return [][]string{{"lengths", lengthsText(d)}}
	case dataset.KindValues:
		return [][]string{{"values", fmt.Sprintf("of the type %T", d.Object(0))}}
	case dataset.KindSimilarities:
		return [][]string{{"similarities to", counted(len(d.Features), "row")}}
	}
	entries := fmt.Sprintf("%d, or %s a row", len(d.Sparse.Values), short(float64(len(d.Sparse.Values))/float64(len(d.Y)), 3))
	return [][]string{{"features", featuresText(d.Features)}, {"sparse entries", entries}}
}

func lengthsText(d *dataset.Data) string {
	lengths := make([]int, len(d.Y))
	for row := range lengths {
		switch object := d.Object(row).(type) {
		case string:
			lengths[row] = len([]rune(object))
		case []float64:
			lengths[row] = len(object)
		}
	}
	slices.Sort(lengths)
	if lengths[0] == lengths[len(lengths)-1] {
		return strconv.Itoa(lengths[0])
	}
	return fmt.Sprintf("%d to %d, with a median of %d", lengths[0], lengths[len(lengths)-1], lengths[len(lengths)/2])
}

// seriesExamples draws a few series of each of the first classes.
func seriesExamples(d *dataset.Data) *Figure {
	const mostClasses, mostEach, mostPoints = 6, 4, 500
	var panels []*Figure
	for _, class := range slices.Compact(slices.Sorted(slices.Values(d.Y))) {
		ch, first, drawn := chart.New("point", "value"), slices.Index(d.Y, class), 0
		for row := first; row < len(d.Y) && drawn < mostEach; row++ {
			if d.Y[row] != class {
				continue
			}
			points := d.Object(row).([]float64)
			line := chart.Line{Style: chart.SeriesLine(drawn)}
			for at := 0; at < len(points); at += 1 + len(points)/mostPoints {
				line.Spots = append(line.Spots, spot{X: float64(at), Y: points[at]})
			}
			line.Tips = valueTips(ch, rowName(d, row), line.Spots)
			ch.Add(line)
			drawn++
		}
		panels = append(panels, panelFigure(fmt.Sprintf("%s: the first %d", classOf(d, first), drawn), ch).Sized(thirdWidth, 2.1))
	}
	return wrapped(3, panels[:min(len(panels), mostClasses)])
}
