package viz

import (
	"bufio"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// scene is what these tests read of a figure's element.
type scene struct {
	Tips []struct {
		Series, Kind string
		At           []int
		Texts        []string
	}
	Entries []struct{ Series string }
	Grids   []struct {
		Rows, Columns, Down, Across int
		Mantissas, Exponents, Where struct{ Offset, Bytes, Least int }
		RowNames                    []string
	}
	blob []byte
}

func sceneOf(f *Figure) (s scene) {
	packed := regexp.MustCompile(`data-scene="([^"]*)"`).FindStringSubmatch(must(f.HTML()))[1]
	content := bufio.NewReader(must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))))
	must(0, json.Unmarshal(must(content.ReadBytes('\n')), &s))
	s.blob = must(io.ReadAll(content))
	return s
}

func (s scene) texts() (texts []string) {
	for _, tips := range s.Tips {
		texts = append(texts, tips.Texts...)
	}
	return texts
}

// entries returns what the first grid holds, by its place in the matrix.
func (s scene) entries() map[[2]int]float64 {
	g, entries := s.Grids[0], map[[2]int]float64{}
	for at := range g.Rows * g.Columns {
		read := func(of struct{ Offset, Bytes, Least int }) (value int) {
			for b := range of.Bytes {
				value += int(s.blob[of.Offset+b*g.Rows*g.Columns+at]) << (8 * b)
			}
			return value + of.Least
		}
		value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", read(g.Mantissas), read(g.Exponents)), 64)
		if read(g.Mantissas) == 0 {
			value = []float64{0, math.NaN(), math.Inf(1), math.Inf(-1)}[read(g.Exponents)]
		}
		where := read(g.Where)
		entries[[2]int{at/g.Columns*g.Down + where/g.Across, at%g.Columns*g.Across + where%g.Across}] = value
	}
	return entries
}

func TestAPageHoldsAMatrixsOwnEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct{ rows, columns, digits, entries int }{
		{1, 1, 6, 1}, {7, 60, 6, 420}, {310, 205, 3, 310 * 205}, {1, 3000, 6, 3000}, {1100, 1000, 3, 367 * 334},
	} {
		m := mat.NewDense(c.rows, c.columns, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() * math.Pow10(random.IntN(600)-300) }, m)
		for _, odd := range []float64{0, math.NaN(), math.Inf(-1), math.Inf(1), 1, -9.9999999} {
			m.Set(random.IntN(c.rows), random.IntN(c.columns), odd)
		}
		entries := sceneOf(Matrix(m)).entries()
		if len(entries) != c.entries {
			t.Errorf("%d x %d: the page has %d entries, want %d", c.rows, c.columns, len(entries), c.entries)
		}
		for at, got := range entries {
			if want := m.At(at[0], at[1]); fmt.Sprintf("%.*g", c.digits, got) != fmt.Sprintf("%.*g", c.digits, want) {
				t.Fatalf("%d x %d: the page has %v at %v, want %v", c.rows, c.columns, got, at, want)
			}
		}
	}
}

func TestAnOverviewNamesTheTrueFeaturesOfEachBlock(t *testing.T) {
	names := must(dataset.New[int](mat.NewDense(1, 450, nil), nil)).Features
	a := mat.NewDense(450, 450, nil)
	a.Set(301, 17, -4)
	s := sceneOf(shown(t, simlearn.NamedMatrix{Matrix: a, Title: "A", RowNames: names, ColumnNames: names}))
	if got := s.entries()[[2]int{301, 17}]; got != -4 || !slices.Equal(s.Grids[0].RowNames, names) {
		t.Errorf("the entry is %v, and there are %d names", got, len(s.Grids[0].RowNames))
	}
}

func TestEachPointNamesItsOwnRowAndClass(t *testing.T) {
	blobs := must(dataset.Blobs(9000, 3, 0.5, 1)) // so many that the plane thins them
	lastX, rows := map[int]int{}, []int{}
	for _, tips := range sceneOf(Scatter(blobs)).Tips {
		for i, text := range tips.Texts {
			var row int
			var class string
			must(fmt.Sscanf(text, "row %d, class %s", &row, &class))
			if class != blobs.Classes[blobs.Y[row]] || tips.Series != "class "+class {
				t.Fatalf("%q is in the series %q", text, tips.Series)
			}
			lastX[row], rows = tips.At[2*i], append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return int(math.Copysign(1, blobs.At(a, 0)-blobs.At(b, 0))) })
	if len(rows) < 2000 || !slices.IsSortedFunc(rows, func(a, b int) int { return lastX[a] - lastX[b] }) {
		t.Errorf("the %d tips do not lie in the order of their rows' first feature", len(rows))
	}
}

func TestASampledViewCountsRowsAsTheDataDoes(t *testing.T) {
	labels := make([]int, 3000)
	labels[2345] = 1
	data := must(dataset.New(must(dataset.Blobs(3000, 2, 0.5, 1)).X, labels))
	model := must(baseline.KNN(1).Fit(t.Context(), data))
	texts := sceneOf(BeforeAfter(t.Context(), simlearn.SimilarityFunc(func(x, y []float64) float64 { return x[0] * y[0] }), data)).texts()
	wantAll(t, strings.Join(texts, "|"), "row 2345, class 1")
	wantAll(t, strings.Join(sceneOf(Regions(t.Context(), model, data)).texts(), "|"), "row 2345, class 1")
}

func TestALandmarkGivesItsRowAndWeight(t *testing.T) {
	split := must(must(dataset.Circles(200, 0.1, 1)).Split(dataset.FewLabels(10)))
	s := must(must(jsl.Paper15().Start(split)).At(t.Context(), 1))
	for _, f := range []*Figure{Alpha(s), Regions(t.Context(), s, split.Train)} {
		texts := strings.Join(sceneOf(f).texts(), "|")
		for _, j := range landmarksInUse(s) {
			wantAll(t, texts, fmt.Sprintf("row %d\nα = %s", s.Landmarks[j], withMinus(fmt.Sprintf("%.4g", s.Alpha.At(0, j)))))
		}
	}
}

func TestAScoreGivesItsMethodMeanAndInterval(t *testing.T) {
	for _, f := range []*Figure{Curve(handMade()), Bars(handMade())} {
		s := sceneOf(f)
		wantAll(t, strings.Join(s.texts(), "|"), "best\n5 labels per class\nmean accuracy 0.900\n95% interval 0.890 to 0.910")
		for _, tips := range s.Tips {
			if !slices.ContainsFunc(s.Entries, func(e struct{ Series string }) bool { return e.Series == tips.Series }) {
				t.Errorf("no entry of the legend hides %q", tips.Texts)
			}
		}
	}
}

func TestASavedPageHoldsUsersWordsOnlyAsText(t *testing.T) {
	const name = `"></script><img src=x>`
	path := filepath.Join(t.TempDir(), "f.html")
	f := Matrix(simlearn.NamedMatrix{Matrix: mat.NewDense(1, 1, nil), Title: name, RowNames: []string{name}})
	must(0, f.Save(path))
	page := string(must(os.ReadFile(path)))
	if strings.Contains(page, "<img") || strings.Count(page, "</script") != 1 || strings.Contains(page, "http") {
		t.Errorf("%.500s", page)
	}
	if got := sceneOf(f).Grids[0].RowNames[0]; got != name {
		t.Errorf("the name became %q", got)
	}
}

// fixedTexts returns where a figure writes each text that all the figures write.
func fixedTexts(t *testing.T, figures []*Figure) (common []string, moved []string) {
	first := whereWritten(t, figures[0])
	for text, at := range first {
		inAll, still := true, true
		for _, f := range figures[1:] {
			other, found := whereWritten(t, f)[text]
			inAll, still = inAll && found, still && other == at
		}
		if inAll && still {
			common = append(common, text)
		} else if inAll {
			moved = append(moved, text)
		}
	}
	return common, moved
}

func TestSameScalesHoldsAxesAndColoursStill(t *testing.T) {
	split := must(must(dataset.Moons(200, 0.2, 1)).Split(dataset.FewLabels(20)))
	var margins, matrices, plots, planes []*Figure
	for i, gamma := range []float64{0.001, 0.1, 1} {
		settings := jsl.Paper15()
		settings.Gamma = gamma
		margins = append(margins, Margins(must(must(settings.Start(split)).At(t.Context(), 1))))
		matrices = append(matrices, Matrix(mat.NewDiagDense(14, slices.Repeat([]float64{float64(4 * i)}, 14))))
		p := plot.New()
		p.Add(must(plotter.NewLine(plotter.XYs{{}, {X: 3, Y: 300 * gamma}})))
		plots = append(plots, Plot(p))
		planes = append(planes, Scatter(must(dataset.Blobs(100, 2+12*i, 0.1+gamma, 1)))) // the legend grows
	}
	for want, figures := range map[string][]*Figure{"margin y f(x), log scale past ±2": margins, "−8": matrices, "300": plots, "x2": planes} {
		if common, moved := fixedTexts(t, figures); slices.Contains(common, want) && moved == nil {
			t.Errorf("%q holds still anyway", want)
		}
		common, moved := fixedTexts(t, SameScales(figures...))
		if !slices.Contains(common, want) || moved != nil {
			t.Errorf("%q is not among the texts that hold still, %q, or %q moved", want, common, moved)
		}
	}
	if strings.Contains(textOf(t, matrices[1]), "−8") {
		t.Error("the figure that was given has changed")
	}
	mixed := SameScales(margins[2], planes[2], nil, Matrix(nil))
	if textOf(t, mixed[0]) != textOf(t, margins[2]) || mixed[2].Err() == nil || mixed[3].Err() == nil {
		t.Error("figures of other kinds must stay as they are, and failed ones keep their errors")
	}
}
