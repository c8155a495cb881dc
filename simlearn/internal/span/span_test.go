package span

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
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
		if width > min(rows, columns) || !mat.EqualApprox(Must(s.Rows(t.Context(), s.Coordinates)), x, 1e-10) {
			r.Fatalf("%d coordinates, or they do not give the row back", width)
		}
		l := Gaussian(random, width, width)
		short, long := product(s.Coordinates, l.T()), product(x, Must(s.Map(t.Context(), l)).T())
		if !mat.EqualApprox(product(short, short.T()), product(long, long.T()), 1e-9) {
			r.Fatal("the mapped rows have other lengths or angles")
		}
	})
}

// The rows fill several bands, and each is nearly a copy of the one before.
func TestTheBasisStaysOrthonormalForNearlyDependentRows(t *testing.T) {
	for _, novelty := range []float64{1, 1e-3, 1e-9, 0} {
		x := Gaussian(rand.New(rand.NewPCG(1, 1)), 130, 140)
		for i := 1; i < 130; i++ {
			floats.AddScaledTo(x.RawRowView(i), x.RawRowView(i-1), novelty, x.RawRowView(i))
		}
		s := Must(Of(t.Context(), x))
		rank, _ := s.Basis.Dims()
		if !mat.EqualApprox(product(s.Basis, s.Basis.T()), linalg.Identity(rank), 1e-12) || (rank == 1) != (novelty == 0) {
			t.Errorf("novelty %v: the %d rows are not an orthonormal basis", novelty, rank)
		}
		if !mat.EqualApprox(product(s.Coordinates, s.Basis), x, 1e-10) {
			t.Errorf("novelty %v: the coordinates do not give the rows back", novelty)
		}
	}
}
