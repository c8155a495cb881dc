package viz

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// ownFeatures leaves out a last name such as "(constant)", of a feature that a method has added.
func ownFeatures(names []string) []string {
	if last := len(names) - 1; last > 0 && slices.Contains([]string{"(constant)", "(isolation)"}, names[last]) {
		return names[:last]
	}
	return names
}

func imageOf(features []string) (dataset.Image, bool) { return dataset.ImageOf(ownFeatures(features)) }

// isWide reports whether there are too many features for a name on each, or for two to stand for all.
func isWide(features []string) bool {
	const wideFrom, smallestImage = 64, 16
	count := len(ownFeatures(features))
	if count >= wideFrom || count < smallestImage {
		return count >= wideFrom
	}
	_, isImage := imageOf(features)
	return isImage
}

const (
	tilesAcross, mostTiles = 10, 40

	notImages = "the features of %s are not known as pixels; say so with AsImages, before the fit"
)

// Images draws rows as images, if [dataset.ImageOf] knows their features. Of a [dataset.Data] it draws the
// first few of each class. Of a [simlearn.NamedMatrix], such as a linear model's weights, it draws
// the first 40 rows on one scale of colour, from blue through white to red.
func Images(rows mat.Matrix) *Figure {
	if data, isData := rows.(*dataset.Data); isData {
		return examples(data)
	}
	m, err := namedOf(rows)
	if err != nil {
		return &Figure{err: err}
	}
	shape, isImage := imageOf(m.ColumnNames)
	if !isImage {
		return failed(notImages, "the matrix")
	}
	count, _ := m.Dims()
	g := chart.Gallery{Shape: shape, Across: tilesAcross, Side: 53, Signed: true}
	if count <= 2 {
		g.Side = 130
	}
	for i := range min(count, mostTiles) {
		t := chart.Tile{Values: mat.Row(nil, i, m.Matrix)[:len(ownFeatures(m.ColumnNames))]}
		if m.RowNames != nil {
			t.Caption = []string{m.RowNames[i]}
		}
		g.Tiles = append(g.Tiles, t)
	}
	return figureOf(g.Picture(m.Title + firstOf(mostTiles, count)))
}

func firstOf(most, count int) string {
	if count <= most {
		return ""
	}
	return fmt.Sprintf(" (the first %d of %d)", most, count)
}

// examples gives each class a column of rows, or with many classes one row each. A few rows are all drawn, in order.
func examples(data *dataset.Data) *Figure {
	if err := data.Check(); err != nil {
		return &Figure{err: err}
	}
	shape, isImage := dataset.ImageOf(data.Features)
	if !isImage {
		return failed(notImages, data.Name)
	}
	g := chart.Gallery{Shape: shape, Across: tilesAcross, Side: 53}
	for _, row := range exampleRows(data) {
		class := "unlabeled"
		if data.Y[row] != dataset.Unlabeled {
			class = data.Classes[data.Y[row]]
		}
		g.Tiles = append(g.Tiles, chart.Tile{Values: mat.Row(nil, row, data), Caption: []string{class}, Tip: fmt.Sprint("row ", row)})
	}
	return figureOf(g.Picture(fmt.Sprintf("%s: %d of %s", data.Name, len(g.Tiles), counted(len(data.Y), "row"))))
}

// exampleRows takes a row of each class in turn. Unlabeled rows come only once the labeled ones are used up.
func exampleRows(data *dataset.Data) []int {
	rows, turns, seen := make([]int, len(data.Y)), make([]int, len(data.Y)), map[int]int{}
	for row, class := range data.Y {
		rows[row], turns[row] = row, seen[class]*len(data.Classes)+class
		if class == dataset.Unlabeled {
			turns[row] = (len(rows) + 1) * len(data.Classes)
		}
		seen[class]++
	}
	if len(rows) <= mostTiles {
		return rows
	}
	slices.SortStableFunc(rows, func(a, b int) int { return turns[a] - turns[b] })
	return rows[:min(mostTiles, max(2*tilesAcross, len(data.Classes)))]
}

// featuresText lists features, or says what images they are the pixels of.
func featuresText(features []string) string {
	shape, isImage := dataset.ImageOf(features)
	if !isImage || !isWide(features) {
		return listed(features)
	}
	return fmt.Sprintf("%v, from %s to %s", shape, features[0], features[len(features)-1])
}

// plainName shortens a pixel's name for an axis.
func plainName(feature string) string {
	if strings.HasPrefix(feature, "px_r") {
		return strings.TrimPrefix(feature, "px_")
	}
	return feature
}

// byFeature draws rows that have a number for each of many features: as images, or else by the largest numbers.
func byFeature(m simlearn.NamedMatrix) *Figure {
	if _, isImage := imageOf(m.ColumnNames); isImage {
		return Images(m)
	}
	return strongestFeatures(m)
}
