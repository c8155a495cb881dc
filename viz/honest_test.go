package viz

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// firstLine returns where a chart's first line has its points across.
func firstLine(f *Figure) (x []float64) {
	for _, m := range f.picture.Panel.(*chart.Chart).Marks {
		if line, isLine := m.(chart.Line); isLine {
			for _, s := range line.Spots {
				x = append(x, s.X)
			}
			break
		}
	}
	return x
}

func TestAllLabelsStandAtTheirCount(t *testing.T) {
	p := eval.Labels(2, 5, 10, 0)
	p.Repeats = 2
	for rows, count := range map[int]float64{28: 10, 200: 70} {
		f := Curve(must(eval.Curve(t.Context(), must(dataset.Blobs(rows, 2, 0.5, 1)), p, baseline.KNN(1))))
		wantAll(t, legible(t, f), fmt.Sprintf("|all (%v)|", count))
		x := firstLine(f)
		if doublings := (x[3] - x[1]) / (x[2] - x[1]); math.Abs(doublings-math.Log2(count/5)) > 1e-9 {
			t.Errorf("all %v labels stand %v doublings past 5", count, doublings)
		}
	}
}

func TestListedValuesNeverShareASpot(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	lists := [][]string{{"0", "0.001", "1", "1000"}, {"-1000", "-1", "0", "1"}, {"1", "1.0001", "2", "all"}, {"0", "1"}, {"5"}}
	for range 500 {
		var values []string
		for range 2 + random.IntN(10) {
			values = withNew(values, fmt.Sprint(float64(random.IntN(12)-2)*math.Pow10(random.IntN(9)-4)+0))
		}
		lists = append(lists, values)
	}
	for _, values := range lists {
		a := chart.New("", "").X
		places, sorted := placeValues(&a, values, listedValues), ascending(values)
		for i := 1; i < len(sorted); i++ {
			gap := a.Scale.Place(places[sorted[i]]) - a.Scale.Place(places[sorted[i-1]])
			if !(gap >= (a.High-a.Low)/float64(10*len(values))) {
				t.Fatalf("%v are put at %v", sorted, places)
			}
		}
	}
}

func TestAWidenedGridIsSortedAndShowsItsTies(t *testing.T) {
	p := eval.Labels(5)
	p.Repeats = 2
	s := must(eval.GridSearch(t.Context(), must(dataset.Blobs(100, 2, 0.1, 1)), p, jsl.Paper15(),
		eval.Over("gamma", 0.1, 0.0017782794100389225, 0.01), eval.Over("lambda", 1, 100, 0.01, 10)))
	text := shownFor(t, s)
	wantAll(t, text, "|0.00178|0.01|0.1|0.01|1|10|100|", "12 of 12 settings tie for best")
	if strings.Contains(text, "0.0017782") || len(framedTexts(Search(s))) != 12 {
		t.Errorf("%d cells are framed in %s", len(framedTexts(Search(s))), text)
	}
	wantAll(t, Trials(s).CSV(), "0.0017782794100389225")
}

func TestShortenedValuesStayApart(t *testing.T) {
	values := []string{"0.12345678901", "0.12346678901", "0.12345", "123456789012", "mahalanobis", "1e-05"}
	if got := readableList(values); !slices.Equal(got, []string{"0.12346", "0.12347", "0.12345", "123456789012", "mahalanobis", "1e-05"}) {
		t.Errorf("got %v", got)
	}
}

func TestNoBarOfTheMarginsLeavesItsZone(t *testing.T) {
	split := must(must(dataset.Moons(100, 0.2, 1)).Split(dataset.FewLabels(20)))
	s, random := must(must(jsl.Paper15().Start(split)).At(t.Context(), 1)), rand.New(rand.NewPCG(3, 3))
	zones := map[string][2]float64{"wrong side": {math.Inf(-1), 0}, "inside the margin": {0, 1}, "no loss": {1, math.Inf(1)}}
	for power := -2; power < 13; power++ {
		margins := []float64{0, 1, -1e-17, 0.99999}
		for range 36 {
			margins = append(margins, random.NormFloat64()*math.Pow10(power))
		}
		s.Margins.Matrix = mat.NewDense(1, len(margins), margins)
		f, left := Margins(s), map[string]float64{}
		for name, zone := range zones {
			left[name] = float64(len(slices.DeleteFunc(slices.Clone(margins), func(m float64) bool { return m < zone[0] || m >= zone[1] })))
		}
		for _, m := range f.picture.Panel.(*chart.Chart).Marks {
			if bar, isBar := m.(chart.Bar); isBar {
				left[bar.Series] -= bar.To.Y
				if zone := zones[bar.Series]; bar.From.X < zone[0] || bar.To.X > zone[1] {
					t.Errorf("1e%d: a bar of %q goes from %v to %v", power, bar.Series, bar.From.X, bar.To.X)
				}
			}
		}
		if wantAll(t, legible(t, f), "|0|"); fmt.Sprint(left) != "map[inside the margin:0 no loss:0 wrong side:0]" {
			t.Errorf("1e%d: the bars miss %v", power, left)
		}
	}
}
