package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// tridiagonal is QᵀAQ, where Q is a product of reflections I − vvᵀ with |v|² = 2.
type tridiagonal struct {
	diagonal, beside []float64
	reflections      *mat.Dense // row k holds the k-th v, to the right of the diagonal
}

// negligible is far below the rounding error of a matrix whose largest entry is near 1.
const negligible = 1e-40

// tridiagonalize is Householder's reduction. It overwrites a, and uses only its upper triangle.
func tridiagonalize(ctx context.Context, a *mat.Dense) (*tridiagonal, error) {
	size, _ := a.Dims()
	t := &tridiagonal{make([]float64, size), make([]float64, size), a}
	scratch := make([]float64, size)
	for k := range size {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.diagonal[k] = a.At(k, k)
		v := a.RawRowView(k)[k+1:]
		length := math.Sqrt(floats.Dot(v, v))
		if length <= negligible {
			clear(v)
			continue
		}
		t.beside[k] = -math.Copysign(length, v[0])
		v[0] -= t.beside[k]
		floats.Scale(1/math.Sqrt(length*math.Abs(v[0])), v)
		reflectBothSides(a.Slice(k+1, size, k+1, size).(*mat.Dense), v, scratch[:len(v)])
	}
	return t, nil
}

// reflectBothSides turns A into A − vwᵀ − wvᵀ, where w = Av − (vᵀAv/2)·v.
func reflectBothSides(a *mat.Dense, v, w []float64) {
	clear(w)
	for i := range v {
		row := a.RawRowView(i)[i:]
		w[i] += floats.Dot(row, v[i:])
		floats.AddScaled(w[i+1:], v[i], row[1:])
	}
	floats.AddScaled(w, -floats.Dot(v, w)/2, v)
	for i := range v {
		row := a.RawRowView(i)[i:]
		floats.AddScaled(row, -v[i], w[i:])
		floats.AddScaled(row, -w[i], v[i:])
	}
}

// basis returns Qᵀ. Row i starts as that of the identity, and only the reflections before i move it.
func (t *tridiagonal) basis(ctx context.Context) (*mat.Dense, error) {
	const band = 16 // rows that take each reflection while it is in the cache
	size := len(t.diagonal)
	q := Identity(size)
	for top := 0; top < size; top += band {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		bottom := min(size, top+band)
		for k := bottom - 2; k >= 0; k-- {
			v := t.reflections.RawRowView(k)[k+1:]
			for i := max(top, k+1); i < bottom; i++ {
				row := q.RawRowView(i)[k+1:]
				floats.AddScaled(row, -floats.Dot(row, v), v)
			}
		}
	}
	return q, nil
}

// diagonalize is the implicit QR iteration with Wilkinson's shift. It turns the rows of vectors along.
func (t *tridiagonal) diagonalize(ctx context.Context, vectors *mat.Dense) error {
	d, e := t.diagonal, t.beside
	rounding := max(negligible, 0x1p-56*(floats.Norm(d, math.Inf(1))+floats.Norm(e, math.Inf(1))))
	isZero := func(k int) bool { return math.Abs(e[k]) <= max(rounding, 0x1p-53*(math.Abs(d[k])+math.Abs(d[k+1]))) }
	for last, sweeps := len(d)-1, 0; last > 0; {
		if isZero(last - 1) {
			last--
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		sweeps++
		if sweeps > 50*len(d) {
			return ErrNoEigenvalues
		}
		first := last - 1
		for first > 0 && !isZero(first-1) {
			first--
		}
		t.chase(first, last, vectors)
	}
	return nil
}

// chase takes one shifted step on the rows from first to last, by chasing a bulge down the diagonal.
func (t *tridiagonal) chase(first, last int, vectors *mat.Dense) {
	d, e := t.diagonal, t.beside
	half := (d[last-1] - d[last]) / 2
	shift := d[last] - e[last-1]*e[last-1]/(half+math.Copysign(math.Hypot(half, e[last-1]), half))
	x, bulge := d[first]-shift, e[first]
	for k := first; k < last; k++ {
		length := math.Hypot(x, bulge)
		c, s := 1.0, 0.0
		if length > 1e-300 {
			c, s = x/length, bulge/length
		}
		if k > first {
			e[k-1] = length
		}
		turn := s*(d[k+1]-d[k]) + 2*c*e[k]
		d[k], d[k+1], e[k] = d[k]+s*turn, d[k+1]-s*turn, c*turn-e[k]
		if k+1 < last {
			x, bulge, e[k+1] = e[k], s*e[k+1], c*e[k+1]
		}
		rotate(vectors.RawRowView(k), vectors.RawRowView(k+1), c, s)
	}
}

func rotate(x, y []float64, c, s float64) {
	y = y[:len(x)]
	for j, value := range x {
		x[j], y[j] = c*value+s*y[j], c*y[j]-s*value
	}
}

// Identity returns I.
func Identity(size int) *mat.Dense {
	identity := mat.NewDense(size, size, nil)
	for j := range size {
		identity.Set(j, j, 1)
	}
	return identity
}
