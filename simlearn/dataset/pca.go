package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// PCA is a projection on principal components: a row x becomes Axes·(x − Center).
type PCA struct {
	Features []string
	Center   []float64  // the training rows' mean
	Axes     *mat.Dense // an orthonormal row for each component, the one with the most variance first
	Shares   []float64  // of the training rows' variance, along each axis
	Notes    []string   // what the user should know about the fit
	Kind     Kind       // of the training rows
}

// FitPCA finds the first count principal components of every row of train, labeled or not, or as many
// as there are. It centres the features and does not scale them, so they should share a unit.
func FitPCA(ctx context.Context, train *Data, count int) (*PCA, error) {
	if count < 1 {
		return nil, fmt.Errorf("a PCA to %d components was asked for; ask for at least 1", count)
	}
	if err := train.Check(); err != nil {
		return nil, err
	}
	if train.hasObjects() {
		return nil, fmt.Errorf("%s holds %s, which have no features for a PCA; %s", train.Name, objects.Describe(train.Kind()), objects.Takers(train.Kind()))
	}
	rows, features := train.Dims()
	p := &PCA{Features: slices.Clone(train.Features), Kind: train.Kind()}
	var deviations []float64
	for _, column := range train.moments() {
		p.Center, deviations = append(p.Center, column.Mean), append(deviations, column.Deviation)
	}
	var err error
	if train.isSparse() {
		centred := train.sparseRows().Scaled(p.Center, slices.Repeat([]float64{1}, features), func(j int) float64 { return deviations[j] })
		p.Axes, err = linalg.SparseComponents(ctx, centred, min(count, rows, features))
	} else {
		p.Axes, err = linalg.Components(ctx, train.X, p.Center, min(count, rows, features))
	}
	if err != nil {
		return nil, err
	}
	if err := p.measure(ctx, train, floats.Norm(deviations, 2)); err != nil {
		return nil, err
	}
	if len(p.Shares) < count {
		p.Notes = append(p.Notes, doubt.FewComponents.Note(count, rows, features, len(p.Shares)))
	}
	widest := floats.MaxIdx(deviations)
	share := square(deviations[widest] / floats.Norm(deviations, 2))
	if share > 0.9 && len(p.Shares) < features {
		p.Notes = append(p.Notes, doubt.WideColumn.Note(p.Features[widest], 100*share))
	}
	return p, nil
}

func square(x float64) float64 { return x * x }

// measure finds each axis's share of the variance, and drops those that hold only rounding,
// which a learner's scaling would blow up into features.
func (p *PCA) measure(ctx context.Context, train *Data, totalDeviation float64) error {
	projected, err := p.project(ctx, train)
	if err != nil {
		return fmt.Errorf("%s %w", train.Name, err)
	}
	for _, column := range column.Moments(projected) {
		share := square(column.Deviation / totalDeviation)
		if !(1e-15 < share && share < 2) {
			break
		}
		p.Shares = append(p.Shares, share)
	}
	if p.Shares == nil {
		return fmt.Errorf("the rows of %s are all the same, so they have no principal component", train.Name)
	}
	p.Axes = mat.DenseCopyOf(p.Axes.Slice(0, len(p.Shares), 0, len(p.Features)))
	return nil
}

// project takes rows that have the PCA's features.
func (p *PCA) project(ctx context.Context, rows *Data) (projected *mat.Dense, err error) {
	if rows.isSparse() {
		projected, err = p.projectSparse(ctx, rows.sparseRows())
	} else {
		projected, err = p.projectDense(ctx, rows.X)
	}
	if err != nil {
		return nil, err
	}
	if at := column.FirstNotFinite(projected.RawMatrix().Data); at >= 0 {
		return nil, fmt.Errorf("row %d is too large to project; divide the features by a constant", at/projected.RawMatrix().Cols)
	}
	return projected, nil
}

func (p *PCA) projectSparse(ctx context.Context, x *sparse.Rows) (*mat.Dense, error) {
	const harmless = 1e4 // a centre no larger costs few digits when it is taken out after the product
	centred := x.Scaled(p.Center, slices.Repeat([]float64{1}, x.Columns), func(int) float64 { return harmless })
	return linalg.Product(ctx, centred, p.Axes.T())
}

// projectDense works through the rows in chunks, so that it holds no centred copy of them.
func (p *PCA) projectDense(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	rows, features := x.Dims()
	count, _ := p.Axes.Dims()
	chunk := min(rows, max(96, 1<<19/features))
	projected, centred := mat.NewDense(rows, count, nil), mat.NewDense(chunk, features, nil)
	for from := 0; from < rows; from += chunk {
		to := min(rows, from+chunk)
		for i := from; i < to; i++ {
			floats.SubTo(centred.RawRowView(i-from), x.RawRowView(i), p.Center)
		}
		err := linalg.Mul(ctx, projected.Slice(from, to, 0, count).(*mat.Dense), centred.Slice(0, to-from, 0, features), p.Axes.T())
		if err != nil {
			return nil, err
		}
	}
	return projected, nil
}

// Apply returns rows on the components, as the features pc1, pc2, …. Their columns are matched as in
// [AlignAs]. A [Data] keeps its name and labels, and any other matrix becomes unlabeled rows.
func (p *PCA) Apply(ctx context.Context, rows mat.Matrix) (*Data, error) {
	if p == nil || check.IsEmpty(p.Axes) || p.Axes.RawMatrix().Cols != len(p.Features) || len(p.Center) != len(p.Features) {
		return nil, errors.New("the PCA is empty, or its parts disagree; get one from FitPCA")
	}
	x, err := p.aligned(rows)
	if err != nil {
		return nil, err
	}
	projected, err := p.project(ctx, x)
	if err != nil {
		return nil, err
	}
	count, components := projected.Dims()
	result := &Data{Name: "data", X: projected, Y: slices.Repeat([]int{Unlabeled}, count)}
	if d, isData := rows.(*Data); isData {
		result = d.withRows(projected, slices.Clone(d.Y))
	}
	result.Features = make([]string, components)
	for k := range result.Features {
		result.Features[k] = "pc" + strconv.Itoa(k+1)
	}
	return result, nil
}

// aligned leaves sparse rows so, and makes no copy of rows that need no change.
func (p *PCA) aligned(rows mat.Matrix) (*Data, error) {
	d, isData := rows.(*Data)
	switch {
	case isData && d != nil && d.X != nil && d.Check() == nil && slices.Equal(d.Features, p.Features):
		return d, nil
	case p.Kind == KindDense && d.isSparse():
		return AlignAs(rows, KindSparse, p.Features)
	case d.Kind() == KindDense:
		return AlignAs(rows, KindDense, p.Features)
	case objects.Are(p.Kind):
		return nil, errors.New("a PCA has no use for objects")
	}
	return AlignAs(rows, p.Kind, p.Features)
}

// PCA returns the split on the first count principal components of its training rows. It is for runs
// that step; package eval's PCA gives a model that takes raw rows.
func (s *Split) PCA(ctx context.Context, count int) (*Split, error) {
	if s == nil {
		return nil, errors.New("there is no split to project")
	}
	p, err := FitPCA(ctx, s.Train, count)
	if err != nil {
		return nil, err
	}
	projected := *s
	for _, part := range []**Data{&projected.Train, &projected.Validation, &projected.Test} {
		if *part == nil {
			continue
		}
		*part, err = p.Apply(ctx, *part)
		if err != nil {
			return nil, err
		}
		(*part).Notes = append((*part).Notes, p.Notes...)
	}
	return &projected, nil
}
