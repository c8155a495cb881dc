package palette

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz"
)

func TestAPaletteKeepsAFigureTrue(t *testing.T) {
	snapshot := must(must(sila.Default().Start(must(must(dataset.Load("ionosphere")).Split(dataset.FewLabels(20))))).At(t.Context(), 200))
	pixels := must(viz.Row(viz.Matrix(must(snapshot.Update(3)).Change), viz.Weights(snapshot)).Image(192))
	reduced, worst := Reduce(pixels, 256), 0.0
	for y := range pixels.Rect.Dy() {
		for x := range pixels.Rect.Dx() {
			got, want := reduced.At(x, y).(color.RGBA), pixels.RGBAAt(x, y)
			worst = max(worst, math.Abs(float64(got.R)-float64(want.R)), math.Abs(float64(got.G)-float64(want.G)), math.Abs(float64(got.B)-float64(want.B)))
		}
	}
	if worst > 16 || reduced.At(0, 0) != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("a channel is off by %v of 255, and the paper is %v", worst, reduced.At(0, 0))
	}
}

func TestAPictureOfFewColoursKeepsEveryPixel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		pixels := image.NewRGBA(image.Rect(0, 0, 1+random.IntN(120), 1+random.IntN(8)))
		counts, shade, rarity := map[color.RGBA]int{}, color.RGBA{A: 255}, 1+random.IntN(60)
		for y := range pixels.Rect.Dy() {
			repeats := y > 0 && random.IntN(2) == 0
			for x := range pixels.Rect.Dx() {
				if repeats {
					shade = pixels.RGBAAt(x, y-1)
				} else if random.IntN(rarity) == 0 {
					shade.B = uint8(random.IntN(5))
				}
				pixels.SetRGBA(x, y, shade)
				counts[shade]++
			}
		}
		reduced := Reduce(pixels, 5)
		for at := range reduced.Pix {
			if x, y := at%reduced.Stride, at/reduced.Stride; reduced.At(x, y) != pixels.At(x, y) {
				t.Fatalf("(%d, %d) of %v is %v, want %v", x, y, pixels.Rect, reduced.At(x, y), pixels.At(x, y))
			}
		}
		shades, _ := runsOf(pixels)
		for _, s := range shades {
			if s.pixels != counts[s.color] {
				t.Fatalf("counted %d pixels of %v, want %d", s.pixels, s.color, counts[s.color])
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
