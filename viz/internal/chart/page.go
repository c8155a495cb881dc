package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// page is a canvas that writes down what gonum draws, for figure.js to draw again.
type page struct {
	scene
	size        vg.Point
	pens        []pen // the present one last
	owner       owner // of what is drawn now
	styleNumber map[style]int
	shapeNumber map[string]int
	legends     int
}

// pen is the state that Push saves.
type pen struct {
	shade                 Color
	width                 vg.Length
	dashes                []vg.Length
	origin, across, above vg.Point // where (0, 0) lies on the page, and the steps to (1, 0) and (0, 1)
}

func newPage(width, height vg.Length) *page {
	return &page{
		scene: scene{Width: units(width), Height: units(height)}, size: vg.Point{X: width, Y: height},
		pens:        []pen{{shade: Ink, width: 1, across: vg.Point{X: 1}, above: vg.Point{Y: 1}}},
		styleNumber: map[style]int{}, shapeNumber: map[string]int{},
	}
}

// pageOf returns the page under a canvas, or nil if it is for a file.
func pageOf(c draw.Canvas) *page {
	switch under := c.Canvas.(type) {
	case draw.Canvas:
		return pageOf(under)
	case *page:
		return under
	}
	return nil
}

// units gives a length in twentieths of a point, which are finer than any screen's pixels.
func units(length vg.Length) int { return int(math.Round(20 * float64(length))) }

func (p *page) pen() *pen { return &p.pens[len(p.pens)-1] }

func (p *pen) step(by vg.Point) vg.Point { return p.across.Scale(by.X).Add(p.above.Scale(by.Y)) }

func (p *pen) place(at vg.Point) image.Point {
	at = p.origin.Add(p.step(at))
	return image.Pt(units(at.X), units(at.Y))
}

func (p *pen) length(length vg.Length) int {
	return units(length * vg.Length(math.Hypot(float64(p.across.X), float64(p.across.Y))))
}

func (p *page) Size() (width, height vg.Length)             { return p.size.X, p.size.Y }
func (p *page) SetLineWidth(width vg.Length)                { p.pen().width = width }
func (p *page) SetLineDash(dashes []vg.Length, _ vg.Length) { p.pen().dashes = dashes }
func (p *page) Push()                                       { p.pens = append(p.pens, *p.pen()) }
func (p *page) Pop()                                        { p.pens = p.pens[:len(p.pens)-1] }
func (p *page) Translate(by vg.Point)                       { p.pen().origin = p.pen().origin.Add(p.pen().step(by)) }

func (p *page) SetColor(shade color.Color) {
	if shade == nil {
		shade = color.Black
	}
	p.pen().shade = themed(shade)
}

func (p *page) Rotate(angle float64) {
	sin, cos := vg.Length(math.Sin(angle)), vg.Length(math.Cos(angle))
	pen := p.pen()
	pen.across, pen.above = pen.step(vg.Point{X: cos, Y: sin}), pen.step(vg.Point{X: -sin, Y: cos})
}

func (p *page) Scale(x, y float64) {
	pen := p.pen()
	pen.across, pen.above = pen.across.Scale(vg.Length(x)), pen.above.Scale(vg.Length(y))
}

func (p *page) Fill(path vg.Path) { p.addPath(style{Kind: "fill"}, path) }

func (p *page) Stroke(path vg.Path) {
	pen := p.pen()
	s := style{Kind: "stroke", Width: pen.length(pen.width)}
	for _, dash := range pen.dashes {
		s.Dashes += strconv.Itoa(pen.length(dash)) + " "
	}
	if s.Width > 0 {
		p.addPath(s, path)
	}
}

func (p *page) FillString(face font.Face, at vg.Point, text string) {
	family := map[font.Variant]string{"Sans": sansFonts, "Mono": "Liberation Mono,Courier New,monospace"}[face.Font.Variant]
	if family == "" {
		family = "Liberation Serif,Times New Roman,serif"
	}
	slant := "normal"
	if face.Font.Style != 0 {
		slant = "italic"
	}
	pen := p.pen()
	s := style{Kind: "text", Angle: math.Atan2(float64(pen.across.Y), float64(pen.across.X))}
	s.Font = fmt.Sprintf("%s %d %dpx %s", slant, 400+100*int(face.Font.Weight), pen.length(face.Font.Size), family)
	p.add(s, fmt.Sprint(pen.length(face.Width(text)), " ", text), pen.place(at)) // a wider font is squeezed to fit
}

// addPath writes a path in SVG's words, each step from the one before, so that like glyphs share a shape.
func (p *page) addPath(s style, path vg.Path) {
	if len(path) == 0 {
		return
	}
	pen, words := p.pen(), []byte("M0 0")
	var here, start image.Point
	write := func(command string, points ...vg.Point) {
		words = append(words, command...)
		from := here
		for _, point := range points {
			offset := pen.step(point.Sub(path[0].Pos))
			here = image.Pt(units(offset.X), units(offset.Y))
			words = strconv.AppendInt(append(words, ' '), int64(here.X-from.X), 10)
			words = strconv.AppendInt(append(words, ' '), int64(here.Y-from.Y), 10)
		}
	}
	for i, part := range path {
		switch part.Type {
		case vg.MoveComp:
			write("m", part.Pos)
			start = here
		case vg.LineComp:
			write("l", part.Pos)
		case vg.CurveComp:
			write([]string{"l", "q", "c"}[len(part.Control)], append(slices.Clip(part.Control), part.Pos)...)
		case vg.ArcComp:
			// In four pieces, since SVG cannot draw a whole circle as one.
			command := []string{"m", "l"}[min(i, 1)]
			arc := fmt.Sprintf("a%d %[1]d 0 0 1", pen.length(part.Radius))
			if part.Angle < 0 {
				arc = arc[:len(arc)-1] + "0"
			}
			for piece := range 5 {
				sin, cos := math.Sincos(part.Start + part.Angle*float64(piece)/4)
				write(command, part.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(part.Radius)))
				command = arc
			}
		case vg.CloseComp:
			words, here = append(words, 'z'), start
		}
	}
	p.add(s, string(words), pen.place(path[0].Pos))
}

func (p *page) add(s style, shape string, at image.Point) {
	s.owner, s.Colors = p.owner, cssColors(p.pen().shade)
	p.Steps = append(p.Steps, numberOf(s, &p.Styles, p.styleNumber), numberOf(shape, &p.Shapes, p.shapeNumber), at.X, at.Y)
}

// numberOf returns an item's place in a list, to which it adds a new one.
func numberOf[T comparable](item T, list *[]T, numbers map[T]int) int {
	number, known := numbers[item]
	if !known {
		number = len(*list)
		numbers[item], *list = number, append(*list, item)
	}
	return number
}

// DrawImage thins an image that has more pixels than a sharp screen would show. No image is drawn turned.
func (p *page) DrawImage(where vg.Rectangle, picture image.Image) {
	const pixelsPerPoint = 2
	if r, isRaster := picture.(raster); isRaster {
		picture = r.Pixels()
	}
	bounds := picture.Bounds()
	width := max(1, min(bounds.Dx(), int(pixelsPerPoint*where.Size().X)))
	height := max(1, min(bounds.Dy(), int(pixelsPerPoint*where.Size().Y)))
	p.Images = append(p.Images, sceneImage{p.box(where), width, height, len(p.blob)})
	for y := range height {
		for x := range width {
			pixel := picture.At(bounds.Min.X+x*bounds.Dx()/width, bounds.Min.Y+y*bounds.Dy()/height)
			c := color.NRGBAModel.Convert(pixel).(color.NRGBA)
			p.blob = append(p.blob, c.R, c.G, c.B, c.A)
		}
	}
	p.add(style{Kind: "image"}, strconv.Itoa(len(p.Images)-1), image.Point{})
}

func (p *page) box(r vg.Rectangle) box {
	low, high := p.pen().place(r.Min), p.pen().place(r.Max)
	return box{low.X, low.Y, high.X, high.Y}
}
