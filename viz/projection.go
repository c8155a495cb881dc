package viz

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// projection lays rows on a plane: that of their first two features, or of two principal components if they are wide.
type projection struct {
	source *dataset.Data
	pca    *dataset.PCA // nil for the first two features
}

// newProjection finds components on a fixed sample of the rows, which is plenty for two.
func newProjection(ctx context.Context, data *dataset.Data) (projection, error) {
	const mostRows = 1000
	if !isWide(data.Features) {
		return projection{source: data}, nil
	}
	rows := rand.New(rand.NewPCG(1, 2)).Perm(len(data.Y))
	sample, err := data.Rows(rows[:min(len(rows), mostRows)])
	if err != nil {
		return projection{}, err
	}
	pca, _ := dataset.FitPCA(ctx, sample, 2) // rows that are all alike have no components, but can still be drawn
	if pca != nil && len(pca.Shares) < 2 {
		pca = nil
	}
	return projection{data, pca}, ctx.Err()
}

// view returns rows whose first two features are their place on the plane.
func (p projection) view(ctx context.Context, rows *dataset.Data) (*dataset.Data, error) {
	if p.pca == nil {
		aligned, err := dataset.Align(rows, p.source.Features)
		view := *rows
		view.X, view.Features = aligned, p.source.Features
		return &view, err
	}
	view, err := p.pca.Apply(ctx, rows)
	if err != nil {
		return nil, err
	}
	for k, share := range p.pca.Shares {
		view.Features[k] = fmt.Sprintf("component %d (%.0f%%)", k+1, 100*share)
	}
	return view, nil
}

// lift returns a function that sets row to the point of the source's space that lies at a spot of the plane.
func (p projection) lift() func(row []float64, at spot) {
	if p.pca == nil {
		means := p.source.Means()
		return func(row []float64, at spot) {
			copy(row, means)
			row[0], row[1] = at.X, at.Y
		}
	}
	return func(row []float64, at spot) {
		floats.AddScaledTo(row, p.pca.Center, at.X, p.pca.Axes.RawRowView(0))
		floats.AddScaled(row, at.Y, p.pca.Axes.RawRowView(1))
	}
}
