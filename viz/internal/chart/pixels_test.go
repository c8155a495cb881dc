package chart

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// besideVgimg paints on goodsim's canvas and on gonum's, and compares their channels.
func besideVgimg(paint func(vg.Canvas)) (worst, total float64) {
	own, theirs := newPixelCanvas(60, 45, 144), vgimg.NewWith(vgimg.UseWH(60, 45), vgimg.UseDPI(144))
	paint(own)
	paint(theirs)
	for at, want := range theirs.Image().(*image.RGBA).Pix {
		if stride := own.pixels.Stride; at < stride || at%stride < 4 {
			continue // gonum smears what lies just outside onto the first row and column
		}
		miss := math.Abs(float64(own.pixels.Pix[at]) - float64(want))
		worst, total = max(worst, miss), total+miss
	}
	return worst, total
}

func TestBoxesArePaintedAsGonumPaintsThem(t *testing.T) {
	for seed := range uint64(300) {
		worst, _ := besideVgimg(func(c vg.Canvas) {
			random := rand.New(rand.NewPCG(seed, 1))
			// Eighths of a point survive gonum's rounding to 1/64 of a pixel.
			point := func(reach int) vg.Point {
				return vg.Point{X: vg.Length(random.IntN(2*reach)-reach) / 8, Y: vg.Length(random.IntN(2*reach)-reach) / 8}
			}
			c.Translate(vg.Point{X: 30, Y: 20})
			for range 3 {
				c.SetColor(color.NRGBA{uint8(random.Uint32()), uint8(random.Uint32()), 0, []uint8{255, 255, 100}[random.IntN(3)]})
				c.Push()
				c.SetColor(Green)
				c.Pop()
				corner := point(300)
				path := vg.Rectangle{Min: corner, Max: corner.Add(point([]int{3, 20, 600}[random.IntN(3)]))}.Path()
				switch random.IntN(6) {
				case 0:
					c.Rotate(0.4)
				case 1:
					path[1].Pos.Y += 5
				case 2:
					path[1], path[3] = path[3], path[1]
				}
				c.Fill(path)
			}
		})
		if worst > 12 {
			t.Fatalf("seed %d: a channel is off by %v of 255", seed, worst)
		}
	}
}

func TestLettersStandWhereGonumPutsThem(t *testing.T) {
	face := font.DefaultCache.Lookup(textStyle(16, bold).Font, 16) // 32 pixels, at which vgimg kerns correctly
	for _, angle := range []float64{0, 0.5, math.Pi / 2} {
		write := func(text string) func(vg.Canvas) {
			return func(c vg.Canvas) {
				c.Translate(vg.Point{X: 15, Y: 4})
				c.Rotate(angle)
				c.FillString(face, vg.Point{X: 1, Y: 2}, text)
			}
		}
		own, inked := newPixelCanvas(60, 45, 144), 0.0
		write("AVα8")(own)
		for _, channel := range own.pixels.Pix {
			inked += 255 - float64(channel)
		}
		if _, miss := besideVgimg(write("AVα8")); inked == 0 || miss > inked/5 {
			t.Errorf("at the angle %v, %v of %v ink is misplaced", angle, miss, inked)
		}
	}
}

func TestSmallTextIsAsWideInPixelsAsItWasMeasured(t *testing.T) {
	const ones = "1111111111" // each pair is kerned
	style := textStyle(nameSize, regular)
	canvas := newPixelCanvas(72, 20, 72)
	c := draw.New(canvas)
	c.FillText(style, vg.Point{Y: 5}, ones)
	pixels, right := canvas.pixels, 0
	for at := 0; at < len(pixels.Pix); at += 4 {
		if pixels.Pix[at] < 240 {
			right = max(right, at%pixels.Stride/4+1)
		}
	}
	if want := float64(style.Width(ones)); math.Abs(float64(right)-want) > 1.5 {
		t.Errorf("the text is %d pixels wide, want %v", right, want)
	}
}
