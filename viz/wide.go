package viz

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// wideFigure returns the figure of a sound result that has many features or a PCA, or nil for any other.
func wideFigure(ctx context.Context, result any) *Figure {
	switch v := result.(type) {
	case *dataset.Data:
		if v.Kind() == dataset.KindSeries {
			return seriesExamples(v)
		}
		if isWide(v.Features) && !areObjects(v.Kind()) {
			return wideData(ctx, v)
		}
	case jsl.Snapshot:
		if isWide(v.Prior.ColumnNames) {
			return wideJSL(ctx, v)
		}
	case sila.Snapshot:
		if isWide(v.A.ColumnNames) {
			return wideSiLA(ctx, v)
		}
	case sila.AdaptiveSnapshot:
		if isWide(v.A.ColumnNames) {
			return overview(ctx, v.SinceStart())
		}
	case fit.Snapshot:
		if at := slices.IndexFunc(v.Matrices, isWideMatrix); at >= 0 {
			return wideMatrix(ctx, v.Matrices[at])
		}
	case sila.Update:
		if isWide(v.A.ColumnNames) {
			return wideUpdate(ctx, v)
		}
	case *eval.PCAModel:
		return pcaFigure(ctx, v)
	case simlearn.DescribedModel:
		if info := v.Info(); isWide(info.Features) && !areObjects(info.Kind) {
			return wideModel(ctx, v)
		}
	case simlearn.NamedMatrix:
		if isWideMatrix(v) {
			return wideMatrix(ctx, v)
		}
	}
	return nil
}

func wideData(ctx context.Context, data *dataset.Data) *Figure {
	if _, isImage := imageOf(data.Features); isImage {
		return Images(data)
	}
	return scatter(ctx, data)
}

// isWideMatrix reports whether m is rows of pixels, or a finite matrix of many features by the same features.
func isWideMatrix(m simlearn.NamedMatrix) bool {
	if isUnformed(m) {
		return isWide(m.ColumnNames)
	}
	if _, isDiagonal := m.Matrix.(mat.Diagonal); isDiagonal { // a sum of all its entries could take hours
		return isWide(m.ColumnNames) && slices.Equal(m.RowNames, m.ColumnNames) && isFinite(floats.Sum(diagonalOf(m)))
	}
	_, err := namedOf(m)
	if err != nil || !isWide(m.ColumnNames) || !isFinite(mat.Sum(m.Matrix)) {
		return false
	}
	_, isImage := imageOf(m.ColumnNames)
	return isImage || slices.Equal(m.RowNames, m.ColumnNames)
}

// wideMatrix draws a square matrix, several of them one below another, or rows of a number for each feature.
func wideMatrix(ctx context.Context, m simlearn.NamedMatrix) *Figure {
	rows, features := m.Dims()
	isByClass := m.RowNames != nil && strings.HasSuffix(m.RowNames[0], ": "+m.ColumnNames[0]) // as in "class: feature"
	switch {
	case isUnformed(m):
		return joinedAndParted(m)
	case slices.Equal(m.RowNames, m.ColumnNames):
		return overview(ctx, LessIdentity(m))
	case isByClass && rows%features == 0:
		return stackedOverview(ctx, m)
	}
	return byFeature(m)
}

// overview draws all that there is to see of a large square matrix.
func overview(ctx context.Context, a simlearn.NamedMatrix) *Figure {
	if isUnformed(a) {
		return joinedAndParted(a)
	}
	m, err := squareOf(a)
	if err != nil {
		return &Figure{err: err}
	}
	if mat.Norm(m.Matrix, math.Inf(1)) == 0 {
		return remark(m.Title + ": every entry is 0")
	}
	if _, isDiagonal := m.Matrix.(mat.Diagonal); isDiagonal {
		return byFeature(diagonalRow(m, m.Title+": the diagonal"))
	}
	s, err := spectrumOf(ctx, m)
	if err != nil {
		return &Figure{err: err}
	}
	diagonal, vectors := Diagonal(m), s.vectorsFigure()
	if _, isImage := imageOf(m.ColumnNames); isImage {
		diagonal, vectors = diagonal.Sized(1.85, 1.45), vectors.Sized(3*thirdWidth-1.85, 1.45)
	} else {
		vectors = vectors.Sized(2*thirdWidth, thirdHeight)
	}
	top := Row(wholeMatrix(m), s.valuesFigure(), Pairs(m))
	return Column(figureOf(chart.Heading(m.Title)), top, Row(diagonal, vectors))
}

// wholeMatrix is a small heat map, whose colours leave out the largest hundredth of its cells.
func wholeMatrix(m simlearn.NamedMatrix) *Figure {
	size, _ := m.Dims()
	caption := fmt.Sprintf("%s to %s", nameAt(m.ColumnNames, 0), nameAt(m.ColumnNames, size-1))
	picture := chart.Thumbnail(fmt.Sprintf("all %d × %[1]d entries", size), caption, m.Matrix, m.ColumnNames)
	return figureOf(picture).Sized(thirdWidth, thirdHeight)
}

// stackedOverview draws the diagonal of each class's matrix, and the first class's matrix in full.
func stackedOverview(ctx context.Context, stacked simlearn.NamedMatrix) *Figure {
	rows, features := stacked.Dims()
	all, isDense := stacked.Matrix.(*mat.Dense)
	if !isDense {
		all = mat.DenseCopyOf(stacked.Matrix)
	}
	matrixOf := func(class int) mat.Matrix { return all.Slice(class*features, (class+1)*features, 0, features) }
	names, values := []string{}, mat.NewDense(rows/features, features, nil)
	for class := range rows / features {
		names = append(names, strings.TrimSuffix(stacked.RowNames[class*features], ": "+stacked.ColumnNames[0]))
		values.SetRow(class, diagonalOf(matrixOf(class)))
	}
	diagonals := simlearn.NamedMatrix{Matrix: values, Title: "diagonal of A", RowNames: names, ColumnNames: stacked.ColumnNames}
	first := simlearn.NamedMatrix{
		Matrix: matrixOf(0), Title: "A of class " + names[0], RowNames: stacked.ColumnNames, ColumnNames: stacked.ColumnNames,
	}
	return Column(byFeature(lessMedians(diagonals)), overview(ctx, LessIdentity(first)))
}

// lessMedians takes from each row its median, which is the row's start wherever most entries have stayed.
func lessMedians(m simlearn.NamedMatrix) simlearn.NamedMatrix {
	rest := mat.DenseCopyOf(m.Matrix)
	for i := range rest.RawMatrix().Rows {
		row := rest.RawRowView(i)
		floats.AddConst(-slices.Sorted(slices.Values(row))[len(row)/2], row)
	}
	m.Matrix, m.Title = rest, m.Title+", less its median"
	return m
}

// wideModel returns nil for a model with no matrix.
func wideModel(ctx context.Context, model simlearn.DescribedModel) *Figure {
	if m, isJSL := model.(*jsl.Model); isJSL {
		return wideJSLModel(ctx, m)
	}
	m, hasMatrix := model.(simlearn.MatrixModel)
	if !hasMatrix {
		return nil
	}
	own := m.A()
	if isUnformed(own) {
		return joinedAndParted(own)
	}
	a, err := namedOf(own)
	if err != nil || a.ColumnNames == nil { // a model of the user's own may name nothing
		return Matrix(a)
	}
	return wideMatrix(ctx, a)
}

// stack is [Column] that passes over nil, and gives nil if nothing is left.
func stack(figures ...*Figure) *Figure {
	figures = slices.DeleteFunc(figures, func(f *Figure) bool { return f == nil })
	if len(figures) == 0 {
		return nil
	}
	return Column(figures...)
}
