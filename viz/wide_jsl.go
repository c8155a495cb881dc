package viz

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Landmarks draws, as images, the landmark that speaks most strongly for each class of a JSL model,
// and under it the one against. Of many classes it draws the first ten, and of two it draws five for each.
func Landmarks(model *jsl.Model) *Figure { return landmarkImages(model, nil) }

// landmarkImages takes the landmarks' rows in the training data, which only a snapshot knows.
func landmarkImages(model *jsl.Model, rowNumbers []int) *Figure {
	if model == nil || len(model.Info().Features) == 0 {
		return &Figure{err: errEmptyModel}
	}
	rows, alpha := model.Landmarks()
	shape, isImage := imageOf(rows.ColumnNames)
	if !isImage {
		return failed(notImages, "the model")
	}
	problems, _ := alpha.Dims()
	tileOf := func(problem int, e entry) chart.Tile {
		t := chart.Tile{Values: mat.Row(nil, e.j, rows.Matrix)[:len(ownFeatures(rows.ColumnNames))], Frame: chart.SignColor(e.value)}
		t.Tip = fmt.Sprint("landmark ", e.j)
		if rowNumbers != nil {
			t.Tip += fmt.Sprint(", row ", rowNumbers[e.j])
		}
		name := "for " + alpha.RowNames[problem]
		if problems == 1 { // a landmark against one class is for the other
			name = "for " + model.Info().Classes[(cmp.Compare(e.value, 0)+1)/2]
		} else if e.value < 0 {
			name = "against " + alpha.RowNames[problem]
		}
		t.Caption = []string{name, "α = " + short(e.value, 2)}
		return t
	}
	g := chart.Gallery{Shape: shape, Across: min(problems, tilesAcross), Side: 53}
	if problems == 1 {
		for _, e := range slices.Concat(heaviest(alpha, 0, 1, tilesAcross/2), heaviest(alpha, 0, -1, tilesAcross/2)) {
			g.Tiles, g.Across = append(g.Tiles, tileOf(0, e)), tilesAcross
		}
	} else {
		g.Tiles = make([]chart.Tile, 2*g.Across)
		for problem := range g.Across {
			for line, sign := range []float64{1, -1} {
				for _, e := range heaviest(alpha, problem, sign, 1) {
					g.Tiles[line*g.Across+problem] = tileOf(problem, e)
				}
			}
		}
	}
	if !slices.ContainsFunc(g.Tiles, func(t chart.Tile) bool { return t.Values != nil }) {
		return remark("no landmark has a weight yet")
	}
	return figureOf(g.Picture("the heaviest landmarks" + firstOf(tilesAcross, problems)))
}

// heaviest returns the largest weights of one sign in a problem.
func heaviest(alpha mat.Matrix, problem int, sign float64, count int) []entry {
	best := leaders{most: count}
	for j, weight := range mat.Row(nil, problem, alpha) {
		if weight*sign > 0 {
			best.offer(entry{problem, j, weight})
		}
	}
	return best.entries
}

// landmarksIfImages returns nil unless the features are pixels.
func landmarksIfImages(model *jsl.Model, rowNumbers []int) *Figure {
	if _, isImage := imageOf(model.Info().Features); !isImage {
		return nil
	}
	return landmarkImages(model, rowNumbers)
}

// isFull tells JSL's full matrices from its diagonals, which have a row for each problem.
func isFull(model *jsl.Model, a simlearn.NamedMatrix) bool {
	rows, _ := a.Dims()
	return rows > len(model.Info().Classes)
}

func wideJSLModel(ctx context.Context, model *jsl.Model) *Figure {
	a := model.A()
	switch rows, _ := a.Dims(); {
	case rows == 0: // a similarity of the user's own
		return landmarksIfImages(model, nil)
	case isFull(model, a):
		return stack(wideMatrix(ctx, a), landmarksIfImages(model, nil))
	}
	return stack(byFeature(lessMedians(a)), landmarksIfImages(model, nil))
}

// wideJSL sets the change in A above the landmarks, or α where those are no images, and the margins.
func wideJSL(ctx context.Context, s jsl.Snapshot) *Figure {
	var change *Figure
	switch rows, _ := s.A.Dims(); {
	case rows == 0:
	case isFull(s.Model, s.A):
		change = wideMatrix(ctx, s.A)
	default:
		change = changeOfDiagonals(s)
	}
	if landmarks := landmarksIfImages(s.Model, s.Landmarks); landmarks != nil {
		return stack(change, landmarks, Margins(s).Sized(6, 2.3))
	}
	if problems, _ := s.Alpha.Dims(); problems > 4 {
		return stack(change, Alpha(s), Margins(s).Sized(6, 2.3))
	}
	return stack(change, Row(Alpha(s), Margins(s)))
}

func changeOfDiagonals(s jsl.Snapshot) *Figure {
	change := s.SinceStart()
	if mat.Norm(change.Matrix, 1) == 0 {
		return remark(fmt.Sprintf("A is still at its start, after half-step %d", s.Step))
	}
	return byFeature(change)
}
