package viz

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/table"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
)

// describePCAModel gives the model's own table, with whatever more the inner model's tables tell.
func describePCAModel(ctx context.Context, m *eval.PCAModel) (Report, error) {
	if m == nil {
		return Report{}, errEmptyModel
	}
	r, err := describeModel(m, "")
	inner, isDescribed := m.Inner().(simlearn.DescribedModel)
	if err != nil || !isDescribed {
		return r, err
	}
	tables, err := Tables(ctx, inner)
	if err != nil {
		return Report{}, err
	}
	own := &r.Tables[0]
	own.Rows = append(own.Rows, tables[0].Rows[len(own.Rows):]...)
	innerNotes := table.Table(tables[0]).ShownNotes() // why it stopped comes first
	if len(innerNotes) > 0 && !slices.Contains(own.Notes, innerNotes[0]) {
		own.Notes = slices.Insert(own.Notes, 0, innerNotes[0])
	}
	own.warn(tables[0].Warnings...)
	r.Tables = append(r.Tables, tables[1:]...)
	return r, nil
}

// pcaFigure sets the first components above the inner model's figure.
func pcaFigure(ctx context.Context, m *eval.PCAModel) *Figure {
	axes := m.Components()
	count, features := axes.Dims()
	drawn := min(count, tilesAcross)
	axes.Matrix = mat.DenseCopyOf(axes.Matrix).Slice(0, drawn, 0, features)
	axes.Title, axes.RowNames = axes.Title+firstOf(drawn, count), axes.RowNames[:drawn]
	var components *Figure
	if isWide(axes.ColumnNames) {
		components = byFeature(axes)
	} else {
		components = Matrix(axes)
	}
	inner, isDescribed := m.Inner().(simlearn.DescribedModel)
	if !isDescribed {
		return components
	}
	const mostInHeatMap = 16 // of more, a heat map shows little but the identity
	if count > mostInHeatMap {
		return stack(components, wideModel(ctx, inner))
	}
	r, err := describe(ctx, inner)
	if err != nil {
		return &Figure{err: err}
	}
	return stack(components, r.Figure)
}
