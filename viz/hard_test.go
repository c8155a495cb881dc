package viz

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func actionsOf(t *testing.T, f *Figure) []recorder.Action {
	t.Helper()
	if err := f.Err(); err != nil {
		t.Fatal(err)
	}
	var record recorder.Canvas
	f.picture.Draw(draw.NewCanvas(&record, f.picture.Width, f.picture.Height))
	return record.Actions
}

// legible returns all that a figure writes. It fails the test if any text, level or
// upright, leaves the page, runs into other text, or has a letter that its font lacks.
func legible(t *testing.T, f *Figure) string {
	t.Helper()
	var texts []string
	var boxes []vg.Rectangle
	rotated := false
	for _, action := range actionsOf(t, f) {
		switch a := action.(type) {
		case *recorder.Rotate:
			rotated = true
		case *recorder.Pop:
			rotated = false
		case *recorder.FillString:
			face := font.DefaultCache.Lookup(a.Font, a.Size)
			for _, letter := range a.String {
				if glyph, _ := face.Face.GlyphIndex(nil, letter); glyph == 0 {
					t.Errorf("%s: the font drops %q from %q", f.title, letter, a.String)
				}
			}
			box := vg.Rectangle{Min: a.Point, Max: a.Point.Add(vg.Point{X: face.Width(a.String), Y: 0.7 * a.Size})}
			if rotated {
				box = vg.Rectangle{Min: vg.Point{X: -box.Max.Y, Y: box.Min.X}, Max: vg.Point{X: -box.Min.Y, Y: box.Max.X}}
			}
			if !(box.Min.X >= 0 && box.Min.Y >= 0 && box.Max.X <= f.picture.Width && box.Max.Y <= f.picture.Height) {
				t.Errorf("%s: %q at %v is cut off", f.title, a.String, box)
			}
			for i, other := range boxes {
				if box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y {
					t.Errorf("%s: %q runs into %q", f.title, a.String, texts[i])
				}
			}
			texts, boxes = append(texts, a.String), append(boxes, box)
		}
	}
	return strings.Join(texts, "|")
}

// pixelsOf counts the pixels of one colour.
func pixelsOf(f *Figure, of chart.Color) (count float64) {
	shade := of.Light
	pixels := must(f.Image(150))
	for at := 0; at < len(pixels.Pix); at += 4 {
		if [4]uint8(pixels.Pix[at:]) == [4]uint8{shade.R, shade.G, shade.B, shade.A} {
			count++
		}
	}
	return count
}

func TestHeatMapsOfZerosAndInfinities(t *testing.T) {
	for _, side := range []int{1, 16, 200, 450} {
		m := mat.NewDense(side, side, nil)
		wantAll(t, legible(t, Matrix(m)), "every entry is 0", "|−1|0|1")
		if pixelsOf(Matrix(m), chart.Green) != 0 {
			t.Errorf("side %d: a finite cell is ringed", side)
		}
		m.Set(0, 0, 3)
		m.Set(side/2, side/2, math.Inf(1))
		if wantAll(t, legible(t, Matrix(m)), "infinite or NaN (1)", "∞"); pixelsOf(Matrix(m), chart.Green) < 20 {
			t.Errorf("side %d: the infinite cell cannot be seen", side)
		}
		if side > 1 {
			wantAll(t, legible(t, Matrix(m)), "|−3|0|3")
		}
	}
}

func TestALogAxisWithOnePoint(t *testing.T) {
	p, points := plot.New(), plotter.XYs{{X: 0.01, Y: 1}}
	p.X.Scale, p.X.Tick.Marker, p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}, plot.LogScale{}, plot.LogTicks{Prec: -1}
	p.Add(must(plotter.NewScatter(points)))
	if wantAll(t, legible(t, Plot(p)), "0.01|0.1", "|1|10"); p.X.Min != 0.01 {
		t.Errorf("the user's plot was changed to start at %v", p.X.Min)
	}
	wantAll(t, legible(t, Bound([]*theory.GapBound{{Labels: 40, Bound: 2, Gap: 2}})), "|10|30|100|")
}

func TestAUsersPlotDropsNoLetter(t *testing.T) {
	p := plot.New()
	labels := must(plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{{X: 0.2, Y: 0.5}}, Labels: []string{"ℝ"}}))
	p.Add(labels)
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "∇f\n$x$", "猫", "<script>⟨"
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1, 0, 1
	p.Legend.Add("x ∈ S")
	wantAll(t, legible(t, Plot(p)), "[U+2207]f|$x$", "[U+732B]", "<script>[U+27E8]", "x [U+2208] S", "[U+211D]")
}

// awkward has many classes and features, whose names are long, foreign, or look like code.
func awkward(classes, features int) *dataset.Data {
	data := must(dataset.NoisyFeatures(6*classes, features, 0.4, 1))
	kinds := []string{"<script>alert(1)</script>", "$x$", "=1+1", "猫と犬の写真の分類", "Привет", strings.Repeat("a very long name ", 4)}
	data.Name, data.Classes = kinds[5], nil
	for j := range data.Features {
		data.Features[j] = fmt.Sprint(kinds[len(kinds)-1-j%3*2], j)
	}
	for class := range classes {
		data.Classes = append(data.Classes, fmt.Sprint(kinds[class%len(kinds)], class))
	}
	for row := range data.Y {
		data.Y[row] = row % classes
	}
	return data
}

func TestFiguresOfManyClassesAndFeaturesWithAwkwardNames(t *testing.T) {
	ctx := t.Context()
	for _, data := range []*dataset.Data{awkward(26, 2), awkward(2, 200), awkward(70, 3)} {
		split := &dataset.Split{Train: data}
		joint, online := must(must(jsl.BBS().Start(split)).At(ctx, 1)), must(must(sila.Paper().Start(split)).At(ctx, 5))
		g := must(theory.Assess(ctx, bell(100), data, 0.01))
		g.Label = data.Name
		for _, f := range []*Figure{
			Matrix(data), Matrix(online.A), Update(must(online.Update(1)), data), LandmarkSpace(ctx, joint, data), Vote(ctx, g, 3), Tradeoff(g, g),
			Regions(ctx, must(baseline.KNN(1).Fit(ctx, data)), data),
		} {
			if legible(t, f); max(f.picture.Width, f.picture.Height) > 12*vg.Inch {
				t.Errorf("%s is %v by %v points", f.title, f.picture.Width, f.picture.Height)
			}
		}
	}
	wantAll(t, legible(t, Scatter(awkward(26, 2))), "<script>", "$x$25", "=1+120", "[U+732B]", "Привет22", "name 23")
	wantAll(t, legible(t, Scatter(awkward(70, 2))), "and 40 more classes")
	var svg strings.Builder
	if must(0, Scatter(awkward(2, 2)).WriteSVG(&svg)); strings.Contains(svg.String(), "<script") || !strings.Contains(svg.String(), "&lt;script") {
		t.Error("a class's name is live in the SVG, or missing")
	}
	wantAll(t, legible(t, Matrix(simlearn.NamedMatrix{Matrix: mat.NewDense(1, 2, []float64{math.MaxFloat64, -5e-324})})), "1.8e+308")
}
