package exact

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// Pair returns the two vectors of SiLA's update for a row x: x itself, and
// v = rate·(Σ_targets y/N − Σ_impostors z/N).
func (r *Rows) Pair(rate float64, row int, targets, impostors []int) linalg.Pair {
	var q Query
	q.Set(r.RawRowView(row), Matrix{})
	v := make([]float64, len(q.X))
	add := func(sign float64, others []int) {
		for _, other := range others {
			if denominator := r.denominator(&q, other); denominator != 0 {
				AddScaled(v, sign/denominator, r.RawRowView(other))
			}
		}
	}
	add(rate, targets)
	add(-rate, impostors)
	return linalg.Pair{X: q.X, V: v}
}

// Update applies SiLA's rule to a. It adds x_m v_l to entry (m, l), and the symmetric form adds the transpose too.
func (r *Rows) Update(a Matrix, form simlearn.Form, rate float64, row int, targets, impostors []int) {
	a.add(form, r.Pair(rate, row, targets, impostors))
}

func (a Matrix) add(form simlearn.Form, pair linalg.Pair) {
	x, v := pair.X, pair.V
	for m, xm := range x {
		switch form {
		case simlearn.Diagonal:
			a.Values[m] += float64(xm * v[m])
		case simlearn.Full:
			AddScaled(a.Values[m*a.Size:(m+1)*a.Size], xm, v)
		case simlearn.Symmetric:
			line, vm := a.Values[m*a.Size:][:len(v)], v[m]
			for l, xl := range x[:len(v)] {
				line[l] += float64(xm*v[l]) + float64(xl*vm)
			}
		}
	}
}

// AddPairs gives the bits of one [Rows.Update] after another, and is far faster on a large matrix.
// Before each update it adds the pair's weight times A to sum, unless that has no values.
func (a Matrix) AddPairs(form simlearn.Form, pairs []linalg.Pair, sum Matrix) {
	if !a.Diagonal && a.Size >= 48 {
		a.addPairsTogether(form, pairs, sum)
		return
	}
	for _, pair := range pairs {
		if sum.Values != nil {
			AddScaled(sum.Values, pair.Weight, a.Values)
		}
		a.add(form, pair)
	}
}

// PairsAtOnce is how many updates take a fraction of a second, and so may pass with no look at the context.
func (a Matrix) PairsAtOnce() int { return max(1, 1<<29/len(a.Values)) }

func (a Matrix) addPairsTogether(form simlearn.Form, pairs []linalg.Pair, sum Matrix) {
	var total *mat.Dense
	if sum.Values != nil {
		total = sum.Dense()
	}
	shape := linalg.OneSided
	if form == simlearn.Symmetric && a.Symmetric {
		shape = linalg.StaySymmetric
	} else if form == simlearn.Symmetric {
		shape = linalg.TwoSided
	}
	linalg.AddPairs(a.Dense(), total, pairs, shape)
}

// Dense returns a view of a matrix that is not diagonal.
func (a Matrix) Dense() *mat.Dense { return mat.NewDense(a.Size, a.Size, a.Values) }
