package viz

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// embeddings returns noisy rows of 64 features, in which a class raises a third of them. The first two are constant.
func embeddings(classes int) *dataset.Data {
	const rows, features = 48, 64
	random, x, labels := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, features, nil), make([]string, rows)
	for i := range rows {
		labels[i] = []string{"ant", "bee", "cat"}[i%classes]
		for j := 2; j < features; j++ {
			x.Set(i, j, 10+random.NormFloat64())
			if j%3 == i%classes {
				x.Set(i, j, x.At(i, j)+0.6)
			}
		}
	}
	return must(dataset.New(x, labels))
}

func pictures(classes int) *dataset.Data { return must(embeddings(classes).AsImages(4, 16)) }

func rastersOf(f *Figure) (rasters []*image.RGBA) {
	var record recorder.Canvas
	f.picture.Draw(draw.NewCanvas(&record, f.picture.Width, f.picture.Height))
	for _, action := range record.Actions {
		if drawn, isImage := action.(*recorder.DrawImage); isImage {
			rasters = append(rasters, drawn.Image.(interface{ Pixels() *image.RGBA }).Pixels())
		}
	}
	return rasters
}

func shown(t *testing.T, result any) *Figure {
	t.Helper()
	return must(Describe(t.Context(), result)).Figure
}

// brightest returns the feature whose pixel is lightest.
func brightest(r *image.RGBA) int {
	pixels := slices.Collect(slices.Chunk(r.Pix, 4))
	lightest := slices.MaxFunc(pixels, bytes.Compare)
	return slices.IndexFunc(pixels, func(pixel []byte) bool { return bytes.Equal(pixel, lightest) })
}

func largestIn(data *dataset.Data, row int) int {
	return slices.Index(data.X.RawRowView(row), slices.Max(data.X.RawRowView(row)))
}

func TestAnImageIsUprightAndSharpInEveryFormat(t *testing.T) {
	x := mat.NewDense(1, 12, []float64{9, 0, 0, 0, 9, 0, 0, 0, 9, 0, 0, 0})
	f := Images(must(must(dataset.New[int](x, nil)).AsImages(2, 2)))
	red, green, blue := color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}, color.RGBA{0, 0, 255, 255}
	pixels := must(f.Image(72))
	for want, at := range map[color.RGBA][2]int{red: {30, 48}, green: {35, 48}, blue: {30, 53}} {
		if got := pixels.RGBAAt(at[0], at[1]); got != want {
			t.Errorf("the PNG has %v at %v, want %v", got, at, want)
		}
	}
	var svg, pdf bytes.Buffer
	must(0, f.WriteSVG(&svg))
	encoded := regexp.MustCompile(`data:image/png;base64,([^"]*)`).FindStringSubmatch(svg.String())
	inner := must(png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded[1]))))
	if middle := inner.Bounds().Dx() / 2; middle < 100 || inner.At(middle-1, 0) != red || inner.At(middle, 0) != green {
		t.Errorf("the SVG's image of %v is not sharp", inner.Bounds())
	}
	must(0, f.WritePDF(&pdf))
	// The page's y axis is turned over, so the bottom line is stored first, after a byte for its filter.
	_, object, _ := strings.Cut(pdf.String(), "/Subtype /Image")
	_, stream, _ := strings.Cut(object, "stream\n")
	if stored := must(io.ReadAll(must(zlib.NewReader(strings.NewReader(stream))))); !bytes.Equal(stored[1:4], []byte{0, 0, 255}) {
		t.Errorf("the PDF's image starts with %v", stored[1:4])
	}
}

// A = 5 I + 3 uuᵀ − 2 vvᵀ, with u on x3 and x9, and v on x20 and x40.
func plantedMatrix(features []string) simlearn.NamedMatrix {
	a := mat.NewDense(len(features), len(features), nil)
	for i := range features {
		a.Set(i, i, 5)
	}
	for _, e := range []entry{{2, 8, 1.5}, {19, 39, -1}} {
		for _, at := range [][2]int{{e.i, e.i}, {e.i, e.j}, {e.j, e.i}, {e.j, e.j}} {
			a.Set(at[0], at[1], a.At(at[0], at[1])+e.value)
		}
	}
	return simlearn.NamedMatrix{Matrix: a, Title: "A", RowNames: features, ColumnNames: features}
}

func TestALargeMatrixShowsWhatWasPlantedInIt(t *testing.T) {
	a := plantedMatrix(embeddings(2).Features)
	// The mean of the diagonal is 5 + 1/64, and the two planted values hold all but 0.1% of the rest.
	wantAll(t, textOf(t, shown(t, a)), "A, less 5.02 I", "|x3 · x9|", "|x20 · x40|", "λ = 2.98", "λ = −2.02", "100% of the squared norm")
	if pairs := strongestPairs(must(squareOf(a)), 5); !slices.Equal(pairs, []entry{{2, 8, 1.5}, {19, 39, -1}}) {
		t.Errorf("the strongest pairs are %v", pairs)
	}
	if a.At(0, 0) != 5 {
		t.Error("drawing changed the matrix")
	}
	withConstant := plantedMatrix(append(slices.Clone(pictures(2).Features), "(constant)"))
	withConstant.Matrix.(*mat.Dense).Set(64, 64, 1000)
	vector := rastersOf(Eigenvectors(t.Context(), LessIdentity(withConstant)))[0]
	for feature := range 64 {
		shade := color.NRGBA(vector.RGBAAt(feature%16, feature/16))
		if isBlank := shade == chart.Diverging(0).Light; isBlank == (feature == 2 || feature == 8) {
			t.Errorf("the first eigenvector has %v at feature %d", shade, feature)
		}
	}
}

func TestALowRankMatrixKeepsItsOwnSpectrum(t *testing.T) {
	a := plantedMatrix(embeddings(2).Features)
	for i := range 64 {
		a.Matrix.(*mat.Dense).Set(i, i, a.At(i, i)-5)
	}
	text := textOf(t, shown(t, a))
	if strings.Contains(text, "less") || strings.Count(text, "λ =") != 2 || !strings.Contains(text, "λ = 3|") {
		t.Errorf("a matrix of rank 2 shows %s", text)
	}
}

func TestHardLargeMatrices(t *testing.T) {
	for _, features := range [][]string{embeddings(2).Features, pictures(2).Features} {
		for _, factor := range []float64{0, 1e-150, 1e150, math.Inf(1)} {
			a := plantedMatrix(features)
			a.Matrix.(*mat.Dense).Scale(factor, a.Matrix)
			want := map[float64]string{0: "every entry is 0", math.Inf(1): "infinite or NaN"}[factor]
			if want == "" {
				want = "100% of the squared norm"
			}
			wantAll(t, textOf(t, shown(t, a)), want)
		}
	}
	for _, f := range []*Figure{
		Images(nil), Images(embeddings(2)), Images((*dataset.Data)(nil)), Pairs(mat.NewDense(2, 3, nil)), Diagonal(nil),
		Spectrum(t.Context(), simlearn.NamedMatrix{}), Landmarks(nil), Landmarks(&jsl.Model{}), Matrix(sila.Snapshot{}.SinceStart()),
	} {
		if f.Err() == nil {
			t.Errorf("%q was drawn", f.Title())
		}
	}
}

func TestWideRowsLieOnTheirPrincipalComponents(t *testing.T) {
	data := embeddings(2)
	p := must(newPlane(t.Context(), data))
	var oracle stat.PC
	oracle.PrincipalComponents(data.X, nil)
	for k, want := range oracle.VarsTo(nil)[:2] {
		if got := stat.Variance(mat.Col(nil, k, p.data.X), nil); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("axis %d has the variance %v, want %v", k+1, got, want)
		}
	}
	lifted := must(data.Rows([]int{0}))
	p.lift()(lifted.X.RawRowView(0), spot{X: 3, Y: -4})
	if back := must(p.view(t.Context(), lifted)); math.Hypot(back.At(0, 0)-3, back.At(0, 1)+4) > 1e-9 {
		t.Errorf("the grid's point (3, −4) is a row at %v", back.X.RawRowView(0))
	}
	model := must(must(eval.Method("knn")).Fit(t.Context(), data))
	wantAll(t, textOf(t, Regions(t.Context(), model, data)), "component 1 (", "on a plane through the mean")
	wantAll(t, textOf(t, shown(t, data)), "component 2 (")
	data.X.Zero()
	wantAll(t, textOf(t, Scatter(data)), "x1")
}

func TestSiLAOnImages(t *testing.T) {
	data, settings := pictures(3), sila.Default()
	settings.Scale, settings.Metric = dataset.ScaleStandard, simlearn.Dice // which starts from 2 I
	// Rows and labeled rows are then counted differently.
	data.Y[0] = dataset.Unlabeled
	run := must(settings.Start(&dataset.Split{Train: data}))
	wantAll(t, textOf(t, shown(t, must(run.At(t.Context(), 0)))), "every entry is 0")
	s := must(run.At(t.Context(), 40))
	var changes mat.Dense
	changes.CloneFrom(must(s.Update(0)).Change)
	for update := 1; update <= s.Updates; update++ {
		changes.Add(&changes, must(s.Update(update)).Change)
	}
	if s.Updates == 0 || !mat.EqualApprox(&changes, s.SinceStart(), 1e-12) {
		t.Errorf("the change since the start is not the sum of the %d updates", s.Updates)
	}
	wantAll(t, textOf(t, shown(t, s)), "less its start", "the spectrum", "strongest pairs of pixels", "the first eigenvectors", "impostor")
	u := must(s.Update(1))
	for _, f := range []*Figure{shown(t, u), Update(u, data)} {
		wantAll(t, textOf(t, f), "target", " → ", "the pairs that change most")
		for i, n := range slices.Concat([]sila.Neighbor{{Row: u.Visit.Row}}, u.Visit.Targets, u.Visit.Impostors) {
			if brightest(rastersOf(f)[i]) != largestIn(data, n.Row) || !mat.EqualApprox(rowOf(u.Rows, i), rowOf(data, n.Row), 1e-12) {
				t.Errorf("image %d is not row %d", i, n.Row)
			}
		}
	}
	batches := must(sila.Adaptive().Start(&dataset.Split{Train: data}))
	first := must(batches.At(t.Context(), 1))
	if !mat.EqualApprox(first.SinceStart(), first.Change, 1e-12) {
		t.Error("the change since the start is not the first batch's")
	}
	wantAll(t, textOf(t, shown(t, first)), "all 64 × 64 entries", "less its start")
}

func rowOf(m mat.Matrix, row int) mat.Vector {
	values := mat.Row(nil, row, m)
	return mat.NewVecDense(len(values), values)
}

func TestJSLOnImages(t *testing.T) {
	data, settings := pictures(3), jsl.Paper15()
	run := must(settings.Start(&dataset.Split{Train: data}))
	start := must(run.At(t.Context(), 0))
	wantAll(t, textOf(t, shown(t, start)), "A is still at its start", "no landmark has a weight yet")
	s := must(run.At(t.Context(), 2))
	var change mat.Dense
	change.Sub(s.A, start.A)
	if mat.Norm(&change, 2) == 0 || !mat.Equal(&change, s.SinceStart()) {
		t.Error("the change since the start is not A less the first A")
	}
	wantAll(t, textOf(t, shown(t, s)), "less its start", "for ant", "against cat", "margins after half-step 2")
	for class, drawn := range rastersOf(Landmarks(s.Model))[:3] {
		alpha := mat.Row(nil, class, s.Alpha)
		if row := s.Landmarks[slices.Index(alpha, slices.Max(alpha))]; brightest(drawn) != largestIn(data, row) {
			t.Errorf("the landmark for class %d is not row %d", class, row)
		}
	}
}

func TestEveryModelOfWideDataIsShown(t *testing.T) {
	methods := []string{"logistic", "sllc", "lmnn-diag", "sila", "sila form diagonal", "jsl", "jsl shape isolation", "bbs form full"}
	if !testing.Short() {
		methods = append(methods, slices.DeleteFunc(eval.Methods(), func(name string) bool { return name == "gesl" })...)
	}
	for _, method := range methods {
		words := strings.Fields(method)
		learner := must(eval.Method(words[0]))
		if len(words) > 1 {
			learner = must(eval.Set(learner, words[1], words[2]))
		}
		for _, data := range []*dataset.Data{embeddings(2), pictures(3)} {
			model := must(learner.Fit(t.Context(), data))
			f := shown(t, model)
			if slices.Contains([]string{"knn", "poisson", "rbf-svm"}, method) && f == nil { // they learn no matrix
				continue
			}
			text := textOf(t, f)
			if method == "mixture" {
				wantAll(t, text, "the candidates' weights")
				continue
			}
			_, isImage := imageOf(data.Features)
			isDrawn := slices.ContainsFunc(rastersOf(f), func(r *image.RGBA) bool { return r.Rect.Dx() == 16 })
			if !strings.Contains(text, "every entry is 0") && (isDrawn != isImage || !isImage && !strings.Contains(text, "strongest")) {
				t.Errorf("%s on %s shows %s", method, data.Features[0], text)
			}
			if tables := must(Tables(t.Context(), model)); strings.Contains(tables[0].String(), "4 × 16 images") != isImage {
				t.Errorf("%s is described as %s", method, tables[0])
			}
		}
	}
}

func TestAModelBehindAPCA(t *testing.T) {
	data := pictures(3)
	for components, want := range map[int]string{4: "|pc4|", 20: "all 20 × 20 entries"} {
		model := must(eval.PCA(components, sila.Default()).Fit(t.Context(), data))
		r := must(Describe(t.Context(), model))
		wantAll(t, r.Tables[0].String(), "4 × 16 images", "updates", "a PCA comes first")
		wantAll(t, textOf(t, r.Figure), "principal components", want)
		if first := rastersOf(r.Figure)[0]; first.Rect.Dx() != 16 {
			t.Errorf("the first component is drawn as %v", first.Rect)
		}
	}
	joint := must(eval.PCA(4, jsl.Paper15()).Fit(t.Context(), data))
	wantAll(t, must(Tables(t.Context(), joint))[0].String(), "objective", "Stopped: ")
	wantAll(t, textOf(t, BeforeAfter(t.Context(), joint, data)), "after jsl-15")
	for _, empty := range []*eval.PCAModel{nil, {}} {
		if _, err := Describe(t.Context(), empty); err == nil {
			t.Error("an empty model was described")
		}
	}
}
