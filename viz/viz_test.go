package viz

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// textOf returns all that a figure writes. It fails the test if level text leaves the page.
func textOf(t *testing.T, f *Figure) string {
	t.Helper()
	if err := f.Err(); err != nil {
		t.Fatal(err)
	}
	var record recorder.Canvas
	f.picture.Draw(draw.NewCanvas(&record, f.picture.Width, f.picture.Height))
	var texts []string
	rotated := false
	for _, action := range record.Actions {
		switch a := action.(type) {
		case *recorder.Rotate:
			rotated = true
		case *recorder.Pop:
			rotated = false
		case *recorder.FillString:
			texts = append(texts, a.String)
			right := a.Point.X + new(font.DefaultCache.Lookup(a.Font, a.Size)).Width(a.String)
			if !rotated && !(a.Point.X >= 0 && right <= f.picture.Width && a.Point.Y >= 0 && a.Point.Y+a.Size*0.7 <= f.picture.Height) {
				t.Errorf("%s: %q at %v is cut off", f.title, a.String, a.Point)
			}
		}
	}
	return strings.Join(texts, "|")
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestEveryResultIsDescribed(t *testing.T) {
	ctx, wine := t.Context(), must(dataset.Load("wine"))
	split := must(wine.Split(dataset.FewLabels(5)))
	joint, online := must(jsl.Paper15().Start(split)), must(sila.Paper().Start(split))
	letters := must(jsl.BBS().Start(must(must(dataset.Load("letter")).Split(dataset.Plan{Test: 0.9, Labels: 2}))))
	pair := must(jsl.BBS().Start(must(must(dataset.Load("sonar")).Split(dataset.Holdout(0.2)))))
	last, once := must(online.At(ctx, simlearn.End)), eval.Labels()
	once.Repeats = 1
	for _, c := range []struct {
		result any
		wants  []string
	}{
		{wine, []string{"178 rows, 13 features", "class_1: 71", "Forina"}},
		{split, []string{"validation", "class_0: 5"}},
		{jsl.BBS(), []string{"bbs settings", "fixed_a", "mahalanobis"}},
		{must(joint.At(ctx, 0)), []string{"the start", "45.0000", "0 of 15 landmarks", "inside the margin (45)"}},
		{must(joint.At(ctx, 2)), []string{"solved for A", "test accuracy", "proline", "class_2", "Computed on cpu/"}},
		{must(pair.At(ctx, 1)), []string{"prior R", "|for M|for R|", "Stopped: A is fixed"}},
		{must(letters.At(ctx, 1)), []string{"|Z|", "yegvx", "labeled rows × classes"}},
		{must(joint.History(ctx, 4)), []string{"hinge loss", "validation", "half-step"}},
		{must(joint.History(ctx, 0)), []string{"objective"}},
		{must(joint.At(ctx, 4)).Model, []string{"jsl-15 model", "objective", "diagonal of A"}},
		{must(online.At(ctx, 0)), []string{"A at the start", "|−1|0|1", "does not learn from the 109 unlabeled"}},
		{must(online.At(ctx, 1)), []string{"impostor", "so A was updated", "weighted sum"}},
		{must(last.Update(0)), []string{"first matrix has weight 0"}},
		{must(last.Update(2)), []string{"after the update", "change at update 2"}},
		{Row(Weights(last), Neighbors(must(last.Update(2)))), []string{"update t", "impostors", "before"}},
		{must(online.History(ctx, 15)), []string{"share of rows", "epoch"}},
		{last.Stop, []string{"Stopped: every epoch"}},
		{must(baseline.KNN(3).Fit(ctx, wine)), []string{"3NN model"}},
		{must(eval.Curve(ctx, wine, eval.Labels(0, 3), baseline.KNN(3), eval.Tuned(jsl.BBS()))), []string{" ± ", "|3|all (41.3)|", "Tuned on 27 more labeled rows"}},
		{must(eval.Curve(ctx, wine, once, baseline.KNN(3))), []string{"One split", "|all (41.3)|"}},
		{mat.NewDense(1, 2, []float64{0.25, -3}), []string{"0.25", "−3"}},
		{struct{ a, b int }{4, 2}, []string{"{4 2}"}},
	} {
		report := must(Describe(ctx, c.result))
		text := fmt.Sprint(report.Tables)
		if report.Figure != nil {
			text += textOf(t, report.Figure)
		}
		if wantAll(t, text, c.wants...); strings.Contains(text, "NaN") {
			t.Errorf("NaN in %s", text)
		}
	}
}

func TestTheColourScaleIsCentredOnZero(t *testing.T) {
	var content bytes.Buffer
	must(0, Matrix(mat.NewDense(1, 3, []float64{0, 5, 10})).WritePNG(&content, 72))
	image := must(png.Decode(&content))
	var seen []color.NRGBA
	for x := range image.Bounds().Dx() {
		seen = append(seen, color.NRGBAModel.Convert(image.At(x, 14)).(color.NRGBA))
	}
	zero, half, top := slices.Index(seen, color.NRGBA{0xf7, 0xf7, 0xf7, 255}), slices.Index(seen, chart.Diverging(0.5).Light), slices.Index(seen, chart.Diverging(1).Light)
	if zero < 0 || half < zero || top < half || slices.Contains(seen, chart.Diverging(-1).Light) {
		t.Errorf("0, 5 and 10 should be white, mid red and dark red; those are at %d, %d and %d", zero, half, top)
	}
}

func TestAwkwardMatricesStayReadable(t *testing.T) {
	long := strings.Repeat("a long name ", 20)
	wantAll(t, textOf(t, Matrix(simlearn.NamedMatrix{
		Matrix: mat.NewDense(2, 2, []float64{math.Inf(-1), math.NaN(), 1e-300, 0}), Title: "∇ $x$",
		RowNames: []string{long + "1", long + "2"}, ColumnNames: []string{"猫", "Привет"},
	})), "[U+2207] $x$", "[U+732B]", "Привет", "…", "name 1|", "name 2|", "−∞", "NaN", "1e-300")

	spike := mat.NewDiagDense(5000, nil)
	spike.SetDiag(4321, -7)
	if text := textOf(t, Matrix(spike)); !strings.Contains(text, "|−7|0|7") || strings.Count(text, "|") > 120 {
		t.Errorf("a large matrix lost its one entry, or has too many labels: %s", text)
	}
}

func TestFiguresSaveInEachFormat(t *testing.T) {
	folder := t.TempDir()
	figure := Matrix(simlearn.NamedMatrix{Matrix: mat.NewDense(1, 1, nil), RowNames: []string{"<script>α"}}).Titled("γ & ε").Sized(3, 2)
	saved := func(name string) []byte {
		must(0, figure.Save(filepath.Join(folder, name)))
		return must(os.ReadFile(filepath.Join(folder, name)))
	}
	if size := must(png.DecodeConfig(bytes.NewReader(saved("f.PNG")))); size.Width != 900 || size.Height != 600 {
		t.Errorf("the PNG is %d x %d", size.Width, size.Height)
	}
	var texts string
	for decoder := xml.NewDecoder(bytes.NewReader(saved("f.svg"))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if text, isText := must(token, err).(xml.CharData); isText {
			texts += string(text)
		}
	}
	wantAll(t, texts, "<script>α", "γ & ε")
	// Fonts in a gonum PDF would garble Greek, so there must be none.
	if pdf := string(saved("f.pdf")); !strings.Contains(pdf, "/MediaBox [0 0 216.00 144.00]") || strings.Contains(pdf, "/BaseFont") {
		t.Error("the PDF has the wrong size, or holds a font")
	}
}

func TestMistakesAreErrors(t *testing.T) {
	logOfZero := plot.New()
	logOfZero.X.Scale, logOfZero.X.Tick.Marker, logOfZero.X.Min, logOfZero.X.Max = plot.LogScale{}, plot.LogTicks{}, 0, 1
	one := mat.NewDense(1, 1, nil)
	for want, f := range map[string]*Figure{
		"matrix is empty":     Row(Matrix(one), Matrix(nil)).Titled("t"),
		"has 2 row names":     Matrix(simlearn.NamedMatrix{Matrix: one, RowNames: []string{"a", "b"}}),
		"snapshot is empty":   Column(Alpha(jsl.Snapshot{}), Margins(jsl.Snapshot{}), Weights(sila.Snapshot{})),
		"history is empty":    Trace(simlearn.History{}),
		"no results":          Curve(nil),
		"no row behind it":    Neighbors(sila.Update{}),
		"figure is empty":     nil,
		"no figures":          Row(),
		"from 1 to 40":        Matrix(one).Sized(0, math.NaN()),
		"cannot draw the fig": Plot(logOfZero),
	} {
		wantAll(t, fmt.Sprint(f.WriteSVG(io.Discard)), want)
	}
	wantAll(t, fmt.Sprint(Matrix(one).Save(filepath.Join(t.TempDir(), "f.jpg"))), "must end in .png, .svg or .pdf")
}

func TestNamesStayTextInHTML(t *testing.T) {
	page := Table{Title: "<script>", Header: []string{"$x$"}, Rows: [][]string{{`\(y\)`}}, Notes: []string{"<b>"}}.HTML()
	for _, live := range []string{"<script>", "$x", `\(`, "<b>", "<style"} {
		if strings.Contains(page, live) {
			t.Errorf("%s is live in %s", live, page)
		}
	}
}
