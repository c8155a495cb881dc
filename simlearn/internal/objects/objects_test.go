package objects

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func levenshtein(a, b []rune) int {
	above := make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range a {
		row := []int{i + 1}
		for j := range b {
			row = append(row, min(above[j]+int(differ(a[i], b[j])), above[j+1]+1, row[j]+1))
		}
		above = row
	}
	return above[len(b)]
}

func TestEditDistancesAndScriptsAreTheTextbooks(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		length := rapid.OneOf(rapid.IntRange(0, 12), rapid.IntRange(61, 66), rapid.IntRange(126, 130)).Draw(t, "length")
		return string(rapid.SliceOfN(rapid.SampledFrom([]rune("abÿĀ語")), length, length).Draw(t, "letters"))
	})
	property.Check(t, func(r *rapid.T) {
		x, y := testkit.Must(NewStrings(rapid.SliceOfN(text, 1, 4).Draw(r, "x"))), testkit.Must(NewStrings(rapid.SliceOfN(text, 1, 150).Draw(r, "y")))
		ctx := Remember(t.Context(), nil)
		testkit.Must(Compare(ctx, Pick(x, []int{0}), Pick(y, []int{0}), 0)) // so that the rest go a row at a time
		packed, remembered, scripts := testkit.Must(Compare(t.Context(), x, y, 0)), testkit.Must(Compare(ctx, x, y, 0)), testkit.Must(Scripts(ctx, x, y))
		for i, a := range x.items {
			for j, b := range y.items {
				want, script := levenshtein(a.letters, b.letters), scripts[i*Len(y)+j]
				if packed.At(i, j) != float64(want) || remembered.At(i, j) != float64(want) || len(script) != want || !balances(a, b, script) {
					r.Fatalf("%q to %q: %v, %v and %v; want %d", At(x, i), At(y, j), packed.At(i, j), remembered.At(i, j), script, want)
				}
			}
		}
	})
}

// balances reports whether a script takes away and adds the right letters.
func balances(a, b *item, script []Edit) bool {
	before, after := slices.Clone(a.letters), slices.Clone(b.letters)
	for _, e := range script {
		before, after = append(before, e.To), append(after, e.From)
	}
	isNone := func(letter rune) bool { return letter == NoLetter }
	return slices.Equal(slices.Sorted(slices.Values(slices.DeleteFunc(before, isNone))), slices.Sorted(slices.Values(slices.DeleteFunc(after, isNone))))
}

func TestWarpingIsTheFullTables(t *testing.T) {
	series := rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 14)
	property.Check(t, func(r *rapid.T) {
		a, b, band := series.Draw(r, "a"), series.Draw(r, "b"), rapid.IntRange(0, 5).Draw(r, "band")
		table := mat.NewDense(len(a)+1, len(b)+1, slices.Repeat([]float64{math.Inf(1)}, (len(a)+1)*(len(b)+1)))
		table.Set(0, 0, 0)
		for i := range a {
			for j := range b {
				if band == 0 || i-j <= band+max(0, len(a)-len(b)) && j-i <= band+max(0, len(b)-len(a)) {
					table.Set(i+1, j+1, float64((a[i]-b[j])*(a[i]-b[j]))+min(table.At(i, j), table.At(i+1, j), table.At(i, j+1)))
				}
			}
		}
		both, want := testkit.Must(NewSeries([][]float64{a, b})), math.Sqrt(table.At(len(a), len(b)))
		if got := testkit.Must(Compare(t.Context(), both, both, band)); !mat.Equal(got, square(0, want, want, 0)) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func square(values ...float64) *mat.Dense { return mat.NewDense(2, 2, values) }

// The values are those of tslearn's dtw, with sakoe_chiba_radius for a band.
func TestWarpingIsTslearns(t *testing.T) {
	both := testkit.Must(NewSeries([][]float64{{0, 5, 1, 1, 1, 1, 2, 7}, {0, 0, 0, 1, 5, 2, 7}}))
	for band, want := range map[int]float64{0: 2.23606797749979, 1: 5.830951894845301, 2: 5.0} {
		if got := testkit.Must(Compare(t.Context(), both, both, band)).At(0, 1); math.Abs(got-want) > 1e-12 {
			t.Errorf("band %d: got %v, want %v", band, got, want)
		}
	}
}

func TestAMemoryComputesEachPairOnceAmongGoroutines(t *testing.T) {
	const count = 30
	var calls [count][count]atomic.Int32
	var fails atomic.Bool
	set := testkit.Must(NewValues(rand.New(rand.NewPCG(1, 1)).Perm(count), func(x, y int) float64 {
		if x == 7 && fails.Load() {
			panic("out of order")
		}
		calls[x][y].Add(1)
		return float64(x - 2*y)
	}))
	ctx := Remember(t.Context(), nil)
	fails.Store(true)
	testkit.WantErrors(t, map[string]error{"panicked: out of order": testkit.ErrorOf(Compare(ctx, set, set, 0))})
	fails.Store(false)
	calls = [count][count]atomic.Int32{}
	var all sync.WaitGroup
	for seed := range uint64(8) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, 2))
			x, y := Pick(set, append(random.Perm(count)[:20], 3, 3)), Pick(set, random.Perm(count)[:20])
			k := testkit.Must(Compare(ctx, x, y, 0))
			k.Apply(func(i, j int, got float64) float64 { return math.Abs(got - float64(At(x, i).(int)-2*At(y, j).(int))) }, k)
			if mat.Sum(k) != 0 {
				t.Error("a similarity is wrong")
			}
		})
	}
	all.Wait()
	for at := range count * count {
		if got := calls[at/count][at%count].Load(); got > 1 {
			t.Fatalf("a pair was computed %d times", got)
		}
	}
}

func TestAFullMemoryStillAnswers(t *testing.T) {
	defer func(before int64) { mostBytes = before }(mostBytes)
	mostBytes = 100
	set := testkit.Must(NewStrings(strings.Fields("kitten sitting mitten bitten fit sit knitting")))
	ctx, want := Remember(t.Context(), nil), testkit.Must(Compare(t.Context(), set, set, 0))
	for range 2 {
		if got := testkit.Must(Compare(ctx, set, set, 0)); !mat.Equal(got, want) || got.At(0, 1) != 3 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTheEditsOfLongStringsStayWithinTheMemorysLimit(t *testing.T) {
	defer func(before int64) { mostBytes = before }(mostBytes)
	mostBytes = 100_000
	var texts []string
	for letter := range 20 {
		texts = append(texts, strings.Repeat(string(rune('a'+letter)), 200))
	}
	set, m := testkit.Must(NewStrings(texts)), &Memory{}
	testkit.Must(Scripts(Remember(t.Context(), m), set, set))
	held := 0
	for _, column := range m.tables[Edit{}].(*table[[]Edit]).columns {
		held += 8 * len(slices.Concat(column.results...))
	}
	if held == 0 || held > int(mostBytes) {
		t.Errorf("it holds %d bytes of edits", held)
	}
}
