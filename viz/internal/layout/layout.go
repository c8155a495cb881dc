// Package layout places rows on a plane by how alike they are.
package layout

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Closeness returns minus the squared distances, up to a factor. Their classical scaling is the principal components.
func Closeness(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	alike := mat.NewDense(rows, rows, nil)
	for i := range rows {
		for j := range rows {
			alike.Set(i, j, floats.Distance(x.RawRowView(i), x.RawRowView(j), 2))
		}
	}
	if largest := mat.Max(alike); largest != 0 {
		alike.Apply(func(_, _ int, distance float64) float64 { return -(distance / largest) * (distance / largest) }, alike)
	}
	return alike
}

// ClassicalScaling returns two coordinates for each row, and their shares of the variance: the
// top eigenvectors of H(K + Kᵀ)H, where H centres. The longer has a mean square of 1.
func ClassicalScaling(alike *mat.Dense) (points *mat.Dense, shares [2]float64, err error) {
	n, _ := alike.Dims()
	means, centred := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n {
		means[i] = (mat.Sum(alike.RowView(i)) + mat.Sum(alike.ColView(i))) / float64(n)
	}
	overall := floats.Sum(means) / float64(n)
	for i := range n {
		for j := i; j < n; j++ {
			centred.SetSym(i, j, alike.At(i, j)+alike.At(j, i)-means[i]-means[j]+overall)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(centred, true) {
		return nil, shares, errors.New("the similarities have no eigendecomposition")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values, noise := eigen.Values(nil), 1e-13*float64(n)*max(mat.Max(alike), -mat.Min(alike))
	points = mat.NewDense(n, 2, nil)
	for side := range shares {
		if value := values[n-1-side]; value > noise {
			shares[side] = value / floats.Norm(values, 1)
			points.SetCol(side, floats.ScaleTo(make([]float64, n), math.Sqrt(float64(n)*value/values[n-1]), mat.Col(nil, n-1-side, &vectors)))
		}
	}
	return points, shares, nil
}

// NeighborAgreement is the share of labeled rows whose most alike other labeled row is of their class.
func NeighborAgreement(alike *mat.Dense, classes []int) float64 {
	var agree, labeled float64
	for i, class := range classes {
		nearest := -1
		for j := 0; j < len(classes) && class != dataset.Unlabeled; j++ {
			if j != i && classes[j] != dataset.Unlabeled && (nearest < 0 || alike.At(i, j) > alike.At(i, nearest)) {
				nearest = j
			}
		}
		if nearest >= 0 {
			if labeled++; classes[nearest] == class {
				agree++
			}
		}
	}
	return agree / labeled
}
