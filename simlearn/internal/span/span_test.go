package span

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func TestCoordinatesStandForTheRowsUnderAnyMap(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		size, random := rapid.IntRange(1, 9), rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		rows, rank, columns := size.Draw(r, "rows"), size.Draw(r, "rank"), size.Draw(r, "columns")
		x := product(Gaussian(random, rows, rank), Gaussian(random, rank, columns))
		s := Must(Of(t.Context(), x))
		width := s.Coordinates.RawMatrix().Cols
		if width > min(rows, columns) || !floats.EqualApprox(s.Vector(s.Coordinates.RawRowView(rows-1)), x.RawRowView(rows-1), 1e-10) {
			r.Fatalf("%d coordinates, or they do not give the row back", width)
		}
		l := Gaussian(random, width, width)
		short, long := product(s.Coordinates, l.T()), product(x, s.Map(l).T())
		if !mat.EqualApprox(product(short, short.T()), product(long, long.T()), 1e-9) {
			r.Fatal("the mapped rows have other lengths or angles")
		}
	})
}
