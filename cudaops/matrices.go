//go:build cuda

package cudaops

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/search"
)

// Similarities fills the matrix a block at a time, so neither it nor x nor y need fit on the device.
func (g gpu) Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	left, right := dense(x), dense(y)
	if err := k.Check(left, right); err != nil {
		return nil, err
	}
	rows, features := left.Dims()
	columns, _ := right.Dims()
	scores := mat.NewDense(rows, columns, nil)
	err := g.use(ctx, func(c *call) error {
		s, forQueries := scoringData{measure: measureCode(k.Measure), features: features}, c.uploadMatrix(k.A)
		var forRows matrix
		var weights pointer
		if isDistance(k.Measure) && forQueries.isDiagonal {
			weights, forQueries = forQueries.values, matrix{}
		} else if isDistance(k.Measure) {
			forRows = forQueries
		}
		part := func(m *mat.Dense, from, to int, a matrix) sideData {
			return c.side(upload(c, flat(block(m, span{from, to}, span{0, features}))...), to-from, features, a)
		}
		rowBytes := 16*features + 8
		width := c.chunk(columns, 2*rowBytes, "one row")
		for first := 0; first < columns && c.goesOn(); first += width {
			c.scoped(func() {
				s.rows = part(right, first, min(columns, first+width), forRows)
				height := c.chunk(rows, rowBytes+16*s.rows.count, "one row of the matrix")
				for top := 0; top < rows && c.goesOn(); top += height {
					c.scoped(func() {
						s.queries = part(left, top, min(rows, top+height), forQueries)
						dst := block(scores, span{top, top + s.queries.count}, span{first, first + s.rows.count})
						c.readInto(dst, c.scoreAll(s, k.Measure, weights, k.Variance))
					})
				}
			})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

func block(m *mat.Dense, rows, columns span) *mat.Dense {
	return m.Slice(rows.from, rows.to, columns.from, columns.to).(*mat.Dense)
}

func (c *call) readInto(dst *mat.Dense, from pointer) {
	raw := dst.RawMatrix()
	if raw.Stride == raw.Cols {
		read(c, raw.Data[:raw.Rows*raw.Cols], from)
	} else {
		dst.Copy(mat.NewDense(raw.Rows, raw.Cols, read(c, make([]float64, raw.Rows*raw.Cols), from)))
	}
}
