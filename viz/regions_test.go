package viz

import (
	"context"
	"image/color"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// byCorner says B where both features are positive, and A elsewhere.
type byCorner struct{}

func (byCorner) Predict(_ context.Context, rows mat.Matrix) (names []string, _ error) {
	count, _ := rows.Dims()
	for i := range count {
		names = append(names, map[bool]string{false: "A", true: "B"}[min(rows.At(i, 0), rows.At(i, 1)) > 0])
	}
	return names, nil
}

func TestRegionsPaintWhatTheModelPredictsWhereItPredictsIt(t *testing.T) {
	pixels := must(Regions(t.Context(), byCorner{}, must(dataset.XOR(40, 0, 1))).Image(72))
	width, height := pixels.Rect.Dx(), pixels.Rect.Dy()
	for _, probe := range [][3]int{{70, 35, 1}, {35, 35, 0}, {35, 65, 0}, {70, 65, 0}} { // percent across, percent down, class
		if got, want := color.NRGBA(pixels.RGBAAt(width*probe[0]/100, height*probe[1]/100)), (chart.Zone{Class: probe[2]}).Tint().Light; got != want {
			t.Errorf("at %v%% the colour is %v, want %v", probe[:2], got, want)
		}
	}
}

func TestRegionsRingLandmarksWithAreasInProportionToAlpha(t *testing.T) {
	split := must(must(dataset.Circles(200, 0.1, 1)).Split(dataset.FewLabels(10)))
	s := must(must(jsl.Paper15().Start(split)).At(t.Context(), 1))
	f := Regions(t.Context(), s, split.Train)
	wantAll(t, textOf(t, f), "jsl-15, half-step 1", "unlabeled", "landmarks, by |α|")

	var record recorder.Canvas
	f.picture.Draw(draw.NewCanvas(&record, f.picture.Width, f.picture.Height))
	var areas []float64
	for _, action := range record.Actions {
		if stroke, isStroke := action.(*recorder.Stroke); isStroke && len(stroke.Path) == 3 && stroke.Path[1].Radius > 0 {
			areas = append(areas, float64(stroke.Path[1].Radius*stroke.Path[1].Radius))
		}
	}
	used, largest := landmarksInUse(s), max(mat.Max(s.Alpha), -mat.Min(s.Alpha))
	if areas = areas[1:]; len(areas) != len(used) || len(used) < 2 { // the first ring is the legend's
		t.Fatalf("%d rings for %d landmarks", len(areas), len(used))
	}
	for at, j := range used {
		share, want := areas[at]/slices.Max(areas), max(s.Alpha.At(0, j), -s.Alpha.At(0, j))/largest
		if want > 0.04 && (share < want-1e-9 || share > want+1e-9) {
			t.Errorf("landmark %d has %v of the largest area and %v of the largest |α|", j, share, want)
		}
	}
}

func TestRegionsOfHardInputs(t *testing.T) {
	many := must(dataset.Blobs(6500, 26, 0.05, 1))
	wide, flat := must(dataset.NoisyFeatures(30, 40, 0.4, 1)), must(dataset.New(mat.NewDense(2, 2, []float64{0, 1e9, 1, 1e9}), []string{"$x$", "猫"}))
	fit := func(d *dataset.Data) simlearn.Model { return must(baseline.KNN(1).Fit(t.Context(), d)) }
	wantAll(t, textOf(t, Scatter(many)), "blobs", "|Z|")
	wantAll(t, textOf(t, Regions(t.Context(), fit(wide), wide)), "other features at their means")
	wantAll(t, textOf(t, Regions(t.Context(), fit(flat), flat)), "$x$", "[U+732B]")

	split := must(wide.Split(dataset.FewLabels(3)))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, f := range map[string]*Figure{
		"no rows":             Scatter(nil),
		"needs two":           Scatter(must(dataset.New(mat.NewDense(2, 1, nil), []int{0, 1}))),
		"give a fitted model": Regions(t.Context(), jsl.Paper15(), wide),
		"snapshot is empty":   Regions(t.Context(), sila.Snapshot{}, wide),
		"40 are needed":       Regions(t.Context(), fit(wide), flat),
		"give split.Train":    Regions(t.Context(), must(must(jsl.Paper15().Start(split)).At(t.Context(), 1)), wide),
		"context canceled":    Regions(cancelled, byCorner{}, flat),
	} {
		if err := f.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
