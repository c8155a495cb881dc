package viz

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func wideSiLA(ctx context.Context, s sila.Snapshot) *Figure {
	var visit *Figure
	if showsVisit(s) {
		visit = visitImages(s.Visit, nil, s.Visited())
	}
	return stack(visit, overview(ctx, s.SinceStart()))
}

// wideUpdate draws no spectrum, as the change has a rank of 2 at most.
func wideUpdate(ctx context.Context, u sila.Update) *Figure {
	if isUnformed(u.Change) {
		return joinedAndParted(u.Change)
	}
	if u.Visit == nil {
		return overview(ctx, LessIdentity(u.A))
	}
	panels := []*Figure{Neighbors(u).Sized(thirdWidth, thirdHeight), mostChanged(u)}
	if _, isDiagonal := u.Change.Matrix.(mat.Diagonal); !isDiagonal {
		panels = append(panels, changedDiagonal(u))
	}
	return stack(visitImages(u.Visit, u.After, u.Rows), Row(panels...))
}

// mostChanged draws the pairs of features that an update changed most, or the features if A is diagonal.
func mostChanged(u sila.Update) *Figure {
	if _, isDiagonal := u.Change.Matrix.(mat.Diagonal); isDiagonal {
		return changedDiagonal(u)
	}
	return Pairs(u.Change).Titled("the pairs that change most")
}

func changedDiagonal(u sila.Update) *Figure {
	return Diagonal(u.Change).Titled("the change of the diagonal").Sized(thirdWidth, thirdHeight)
}

// visitImages draws a row, its targets and impostors, and what sets those apart. Rows has them in that
// order, and after may be nil. It returns nil unless the features are pixels.
func visitImages(v, after *sila.Visit, rows simlearn.NamedMatrix) *Figure {
	const mostOfARole = 3
	shape, isImage := imageOf(rows.ColumnNames)
	if !isImage {
		return nil
	}
	g := chart.Gallery{Shape: shape, Across: 1 + 2*mostOfARole, Side: 62}
	g.Tiles = []chart.Tile{{Values: mat.Row(nil, 0, rows.Matrix), Caption: []string{fmt.Sprint("row ", v.Row), v.Class}}}
	difference := make([]float64, len(rows.ColumnNames))
	for i, n := range slices.Concat(v.Targets, v.Impostors) {
		role, place, sign := "target", i, 1.0
		if i >= len(v.Targets) {
			role, place, sign = "impostor", i-len(v.Targets), -1
		}
		t := chart.Tile{Values: mat.Row(nil, 1+i, rows.Matrix), Frame: chart.SignColor(sign)}
		floats.AddScaled(difference, sign/float64(len(v.Targets)), t.Values)
		similarity := short(n.Similarity, 3)
		if after != nil {
			similarity += " → " + short(slices.Concat(after.Targets, after.Impostors)[i].Similarity, 3)
		}
		t.Caption, t.Tip = []string{role, n.Class, similarity}, fmt.Sprint("row ", n.Row)
		if place < mostOfARole {
			g.Tiles = append(g.Tiles, t)
		}
	}
	neighbors := figureOf(g.Picture("the row, and its similarities"))
	if len(v.Targets) == 0 {
		return neighbors
	}
	apart := chart.Gallery{Shape: shape, Across: 1, Side: g.Side, Signed: true}
	apart.Tiles = []chart.Tile{{Values: difference, Caption: []string{"mean target", "less mean", "impostor"}}}
	return Row(neighbors, figureOf(apart.Picture("what sets them apart")))
}
