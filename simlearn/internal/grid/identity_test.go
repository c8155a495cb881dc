package grid

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestAnIdentityFollowsTheContentAlone(t *testing.T) {
	g := Of(With(t.Context(), nil))
	property.Check(t, func(r *rapid.T) {
		rows, columns := rapid.IntRange(2, 40).Draw(r, "rows"), rapid.IntRange(2, 40).Draw(r, "columns")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		wide, labels := Gaussian(random, rows, columns+3), make([]int, rows)
		labels[0] = 1
		fresh := func() *dataset.Data { return Must(dataset.New(wide.Slice(0, rows, 0, columns), labels)) }
		want, view := g.Identify(fresh()), fresh()
		if view.X = wide.Slice(0, rows, 0, columns).(*mat.Dense); g.Identify(view) != want {
			r.Fatal("a view of the same numbers has another identity")
		}
		i, j := random.IntN(rows), random.IntN(columns)
		for name, change := range map[string]func(*dataset.Data){
			"a last bit":           func(d *dataset.Data) { d.X.Set(i, j, math.Nextafter(d.X.At(i, j), 99)) },
			"a hidden label":       func(d *dataset.Data) { d.Y[i] = dataset.Unlabeled },
			"the name":             func(d *dataset.Data) { d.Name += "2" },
			"a class":              func(d *dataset.Data) { d.Classes[1] = "2" },
			"where two names part": func(d *dataset.Data) { d.Features[0], d.Features[1] = "x", "1x2" },
		} {
			changed := fresh()
			if change(changed); g.Identify(changed) == want {
				r.Fatalf("%s goes unnoticed", name)
			}
		}
	})
}
