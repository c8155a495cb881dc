package viz

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/sila"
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
	if u.Visit == nil {
		return overview(ctx, LessIdentity(u.A))
	}
	similarities := neighborsIn(u, [2]int{1, 0}) // warm targets and cold impostors, as in the images
	panels := []*Figure{similarities.Sized(thirdWidth, thirdHeight), mostChanged(u)}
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
	g := gallery{shape: shape, across: 1 + 2*mostOfARole, side: 62}
	g.tiles = []tile{{values: mat.Row(nil, 0, rows.Matrix), caption: []string{fmt.Sprint("row ", v.Row), v.Class}}}
	difference := make([]float64, len(rows.ColumnNames))
	for i, n := range slices.Concat(v.Targets, v.Impostors) {
		role, place, sign := "target", i, 1.0
		if i >= len(v.Targets) {
			role, place, sign = "impostor", i-len(v.Targets), -1
		}
		t := tile{values: mat.Row(nil, 1+i, rows.Matrix), frame: signShade(sign).Color}
		floats.AddScaled(difference, sign/float64(len(v.Targets)), t.values)
		similarity := short(n.Similarity, 3)
		if after != nil {
			similarity += " → " + short(slices.Concat(after.Targets, after.Impostors)[i].Similarity, 3)
		}
		t.caption = []string{role, n.Class, similarity}
		if place < mostOfARole {
			g.tiles = append(g.tiles, t)
		}
	}
	neighbors := g.figure("the row, and its similarities")
	if len(v.Targets) == 0 {
		return neighbors
	}
	apart := gallery{shape: shape, across: 1, side: g.side, signed: true}
	apart.tiles = []tile{{values: difference, caption: []string{"mean target", "less mean", "impostor"}}}
	return Row(neighbors, apart.figure("what sets them apart"))
}
