package viz

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

const emptySnapshot = "the snapshot is empty; get one from a run"

// landmarksInUse returns the landmarks that have a weight in any problem.
func landmarksInUse(s jsl.Snapshot) (used []int) {
	for j := range s.Landmarks {
		if slices.ContainsFunc(mat.Col(nil, j, s.Alpha), func(weight float64) bool { return weight != 0 }) {
			used = append(used, j)
		}
	}
	return used
}

// landmarkTip gives a landmark's row, and its weight in each problem that uses it.
func landmarkTip(s jsl.Snapshot, j int) string {
	tip := fmt.Sprintf("landmark %d, row %d", j, s.Landmarks[j])
	for problem, weight := range mat.Col(nil, j, s.Alpha) {
		if weight != 0 {
			tip += fmt.Sprintf("\nα = %s in %s", short(weight, 4), s.Alpha.RowNames[problem])
		}
	}
	return tip
}

// Alpha draws the weight of each landmark, in the colour of the class that it is about.
// With more than four one-vs-all problems it is a heat map of the landmarks in use.
func Alpha(s jsl.Snapshot) *Figure {
	if s.Model == nil {
		return failed(emptySnapshot)
	}
	problems, landmarks := s.Alpha.Dims()
	used := landmarksInUse(s)
	title := fmt.Sprintf("α: %d of %d landmarks in use", len(used), landmarks)
	if problems > 4 && len(used) > 0 {
		values, names := mat.NewDense(problems, len(used), nil), make([]string, len(used))
		for at, j := range used {
			values.SetCol(at, mat.Col(nil, j, s.Alpha))
			names[at] = fmt.Sprint("row ", s.Landmarks[j])
		}
		return Matrix(simlearn.NamedMatrix{Matrix: values, Title: title, RowNames: s.Alpha.RowNames, ColumnNames: names})
	}
	ch := chart.New("landmark", "α")
	ch.X.Whole = true
	ch.X.Cover(0, float64(landmarks-1))
	ch.Add(chart.Rule{Style: chart.ThinLine})
	classes := s.Model.Info().Classes
	for class := 0; class < len(classes) && problems <= 4; class++ {
		series, problem := "class "+classes[class], min(class, problems-1)
		entry := chart.GlyphEntry(series, chart.SeriesGlyph(class)).Saying(classes[class])
		if problems == 1 {
			entry.Text = "for " + classes[class]
		}
		ch.Legend = append(ch.Legend, entry)
		for j, weight := range mat.Row(nil, problem, s.Alpha) {
			// Of two classes, a positive weight speaks for the second.
			if weight == 0 || problems == 1 && (weight > 0) != (class == 1) {
				continue
			}
			ch.Add(chart.Line{Series: series, Style: chart.SeriesLine(class), Spots: []spot{{X: float64(j), Y: 0}, {X: float64(j), Y: weight}}})
			addPoint(ch, series, entry.Glyph, spot{X: float64(j), Y: weight}, landmarkTip(s, j))
		}
	}
	return panelFigure(title, ch)
}

// Margins draws a histogram of y f(x) on the labeled rows, over all one-vs-all problems. A row below 0
// is on the wrong side, and one below 1 adds to the loss. Past ±2 the scale is logarithmic.
func Margins(s jsl.Snapshot) *Figure {
	if s.Model == nil {
		return failed(emptySnapshot)
	}
	const binsPerUnit = 10 // so 0 and 1 are edges, and no bar lies in two zones
	counts := map[int]int{}
	for _, m := range mat.DenseCopyOf(s.Margins).RawMatrix().Data {
		if m > 1-1e-6 { // the optimum holds many rows at exactly 1, give or take rounding
			m = max(m, 1)
		}
		if isFinite(m) {
			counts[int(math.Floor(chart.Squeezed.Place(m)*binsPerUnit))]++
		}
	}
	ch := chart.New("margin y f(x)", "labeled rows")
	if problems, _ := s.Margins.Dims(); problems > 1 {
		ch.Y.Label = "labeled rows × classes"
	}
	ch.X.Scale, ch.Y.Whole = chart.Squeezed, true
	ch.X.Cover(-0.5, 1.5)
	edge := func(bin int, share float64) float64 {
		return chart.Squeezed.Value((float64(bin) + share) / binsPerUnit)
	}
	for _, zone := range []struct {
		name     string
		shade    chart.Color
		from, to int
	}{
		{"wrong side", chart.Wrong, math.MinInt, 0},
		{"inside the margin", chart.Short, 0, binsPerUnit},
		{"no loss", chart.Ink.Paled(0.5), binsPerUnit, math.MaxInt},
	} {
		total := 0
		for _, bin := range slices.Sorted(maps.Keys(counts)) {
			if bin < zone.from || bin >= zone.to {
				continue
			}
			total += counts[bin]
			ch.Add(chart.Bar{
				Series: zone.name, Shade: zone.shade, From: spot{X: edge(bin, 0.05), Y: 0}, To: spot{X: edge(bin, 0.95), Y: float64(counts[bin])},
				Tip: fmt.Sprintf("%s\n%d from %s to %s", zone.name, counts[bin], short(edge(bin, 0), 3), short(edge(bin, 1), 3)),
			})
		}
		ch.Legend = append(ch.Legend, chart.AreaEntry(zone.name, zone.shade).Saying(fmt.Sprintf("%s (%d)", zone.name, total)))
	}
	ch.Add(chart.Rule{Style: chart.GuideLine, At: 0, Upright: true}, chart.Rule{Style: chart.GuideLine, At: 1, Upright: true})
	return panelFigure(s.Margins.Title, ch).doubting(classWarnings(s.Model.Info().Classes))
}

// fullMatrices draws each problem's full A, three to a row.
func fullMatrices(stacked simlearn.NamedMatrix, problems []string, features int) *Figure {
	const most = 6
	var panels, rows []*Figure
	all := mat.DenseCopyOf(stacked)
	for c, problem := range problems[:min(most, len(problems))] {
		title := "A: " + problem
		if len(problems) > most {
			title += fmt.Sprintf(" (%d of %d)", c+1, len(problems))
		}
		a := all.Slice(c*features, (c+1)*features, 0, features)
		panels = append(panels, Matrix(simlearn.NamedMatrix{Matrix: a, Title: title, RowNames: stacked.ColumnNames, ColumnNames: stacked.ColumnNames}))
	}
	for row := range slices.Chunk(panels, 3) {
		rows = append(rows, Row(row...))
	}
	return Column(rows...)
}

// jslOverview sets A under its prior, where there is one row of each, above α and the margins.
func jslOverview(s jsl.Snapshot) *Figure {
	a := s.A
	problems, _ := s.Alpha.Dims()
	switch rows, features := a.Dims(); {
	case rows == 0: // a similarity of the user's own
		return Row(Alpha(s), Margins(s))
	case rows > problems:
		return Column(fullMatrices(a, s.Alpha.RowNames, features), Row(Alpha(s), Margins(s)))
	case problems == 1:
		var stacked mat.Dense
		stacked.Stack(s.Prior, s.A)
		a.Matrix, a.RowNames = &stacked, []string{"prior R", "A"}
	case problems > 4:
		return Column(Row(Matrix(a), Margins(s)), Alpha(s))
	}
	return Column(Matrix(a), Row(Alpha(s), Margins(s)))
}
