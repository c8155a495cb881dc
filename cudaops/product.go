//go:build cuda

package cudaops

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
)

// Multiply declines a product that is mostly copying.
func (g gpu) Multiply(ctx context.Context, p offload.Product) (taken bool, err error) {
	const termsToANumber = 64
	if work := productLoad(p); work[productTerm] < termsToANumber*work[productNumber] {
		return false, nil
	}
	return true, g.multiply(ctx, p)
}

// factor is one side of a product: a line for each of the result's rows, or for each of its columns.
type factor struct {
	*mat.Dense
	linesAreRows bool
}

func factorOf(m mat.Matrix, linesAreRows bool) factor {
	if transposed, ok := m.(mat.Transpose); ok {
		return factorOf(transposed.Matrix, !linesAreRows)
	}
	return factor{dense(m), linesAreRows}
}

func (c *call) uploadFactor(f factor, lines, terms span) operandData {
	if f.linesAreRows {
		return operandData{upload(c, flat(block(f.Dense, lines, terms))...), terms.size(), 1}
	}
	return operandData{upload(c, flat(block(f.Dense, terms, lines))...), 1, lines.size()}
}

// multiply works a block at a time, so no matrix need fit on the device.
func (g gpu) multiply(ctx context.Context, p offload.Product) error {
	rows, columns := p.Dst.Dims()
	_, terms := p.A.Dims()
	result := p.Dst
	if p.Adds {
		result = mat.NewDense(rows, columns, nil) // so that after a fault the CPU can start again
	}
	left, right := factorOf(p.A, true), factorOf(p.B, false)
	err := g.use(ctx, func(c *call) error {
		height, width, depth := c.productBlock(rows, columns, terms)
		for _, down := range spans(rows, height) {
			for _, across := range spans(columns, width) {
				if p.UpperOnly && across.to <= down.from || !c.goesOn() {
					continue
				}
				c.scoped(func() {
					c.readInto(block(result, down, across), c.sumBlock(p, left, right, down, across, spans(terms, depth)))
				})
			}
		}
		return nil
	})
	if err == nil && p.Adds {
		p.Dst.Copy(result)
	}
	return err
}

// productBlock halves a product's longest side until a block fits, and one tile's terms make a short launch.
func (c *call) productBlock(rows, columns, terms int) (height, width, depth int) {
	sides := []int{rows, columns, min(terms, max(1, int(c.launchSeconds/(tileSide*tileSide*float64Term))))}
	budget := c.budget()
	for 8*(sides[0]*sides[1]+(sides[0]+sides[1])*sides[2]) > budget && slices.Max(sides) > 1 {
		longest := slices.Index(sides, slices.Max(sides))
		sides[longest] = divideUp(sides[longest], 2)
	}
	return sides[0], sides[1], sides[2]
}

func spans(count, size int) (parts []span) {
	for from := 0; from < count; from += size {
		parts = append(parts, span{from, min(count, from+size)})
	}
	return parts
}

// sumBlock returns a block of the product, whose chains go on from one part of the terms to the next.
func (c *call) sumBlock(p offload.Product, left, right factor, down, across span, parts []span) pointer {
	kernel := "sumFusedProducts"
	if p.Unfused {
		kernel = "sumProducts"
	}
	s := sumsData{rows: down.size(), columns: across.size(), adds: flag(p.Adds), upperOnly: flag(p.UpperOnly && down.from >= across.from)}
	s.entries = reserve[float64](c, s.rows*s.columns)
	if p.Adds {
		write(c, s.entries, flat(block(p.Dst, down, across)))
	}
	for _, terms := range parts {
		if !c.goesOn() {
			break
		}
		c.scoped(func() {
			s.terms, s.x = terms.size(), c.uploadFactor(left, down, terms)
			s.y = s.x // in a Gram matrix
			if left != right || down != across {
				s.y = c.uploadFactor(right, across, terms)
			}
			c.sum(kernel, s)
		})
		s.adds = 1
	}
	return s.entries
}
