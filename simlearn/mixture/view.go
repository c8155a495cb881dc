package mixture

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// view is a way to see rows. It takes those of another view, and applies each of its parts that is set, in their order here.
type view struct {
	Name string `json:"name"`
	From int    `json:"from"` // an earlier view, or input

	Root      bool       `json:"root"` // square roots, with their signs
	Quantiles *mat.Dense `json:"-"`    // a sorted sample of each column, as a row
	Center    []float64  `json:"center"`
	Factors   []float64  `json:"factors"`
	Map       *mat.Dense `json:"-"`
	Unit      bool       `json:"unit"` // each row over its length
}

// input stands for the scaled rows.
const input = -1

// apply returns a new matrix.
func (v *view) apply(ctx context.Context, rows *mat.Dense) (_ *mat.Dense, err error) {
	x := mat.DenseCopyOf(rows)
	count, columns := x.Dims()
	parallel.Lines(count, columns, func(from, to int) {
		for i := from; i < to; i++ {
			v.applyByColumn(x.RawRowView(i))
		}
	})
	if v.Map != nil {
		x, err = linalg.Product(ctx, x, v.Map.T())
	}
	for i := range count {
		row := x.RawRowView(i)
		if v.Unit {
			floats.Scale(1/max(1e-100, math.Sqrt(floats.Dot(row, row))), row)
		}
		for j, value := range row {
			if math.Abs(value) < exact.Smallest { // too small for a search
				row[j] = 0
			}
		}
	}
	return x, cmp.Or(err, ctx.Err())
}

func (v *view) applyByColumn(row []float64) {
	for j := 0; v.Root && j < len(row); j++ {
		if row[j] != 0 {
			row[j] = math.Copysign(math.Sqrt(math.Abs(row[j])), row[j])
		}
	}
	for j := 0; v.Quantiles != nil && j < len(row); j++ {
		sorted := v.Quantiles.RawRowView(j)
		below, _ := slices.BinarySearch(sorted, row[j])
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(row[j], math.Inf(1)))
		row[j] = float64(below+upTo)/float64(2*len(sorted)) - 0.5
	}
	if v.Center != nil {
		floats.Sub(row, v.Center)
	}
	if v.Factors != nil {
		floats.Mul(row, v.Factors)
	}
}

// sight is some rows in each view, worked out as they are asked for.
type sight struct {
	views []view
	seen  map[int]mat.Matrix // dense, but for the input and the first view of wide sparse rows
}

func look(views []view, scaled mat.Matrix) sight {
	return sight{views, map[int]mat.Matrix{input: scaled}}
}

// in is for a view that is dense.
func (s sight) in(ctx context.Context, number int) (*mat.Dense, error) {
	rows, err := s.rowsIn(ctx, number)
	dense, _ := rows.(*mat.Dense)
	return dense, err
}

func (s sight) rowsIn(ctx context.Context, number int) (mat.Matrix, error) {
	if s.seen[number] != nil {
		return s.seen[number], nil
	}
	rows, err := s.rowsIn(ctx, s.views[number].From)
	switch source := rows.(type) {
	case *sparse.Rows:
		rows, err = s.views[number].applySparse(ctx, source)
	case *mat.Dense:
		rows, err = s.views[number].apply(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	s.seen[number] = rows
	return rows, nil
}
