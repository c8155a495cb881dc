package chart

import (
	"encoding/hex"
	"image"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
)

// scene is what figure.js reads. Lengths are in [units], from the bottom left corner.
type scene struct {
	Width, Height int
	Steps         []int        `json:",omitempty"` // four for each thing drawn: its style, its shape, x and y
	Styles        []style      `json:",omitempty"`
	Shapes        []string     `json:",omitempty"` // a path, a width and a text, or the number of an image or a grid
	Images        []sceneImage `json:",omitempty"`
	Grids         []sceneGrid  `json:",omitempty"`
	Tips          []tips       `json:",omitempty"`
	Entries       []sceneEntry `json:",omitempty"`

	blob []byte // follows the JSON, with the pixels and the grids' numbers
}

// box is left, bottom, right and top.
type box [4]int

// owner tells when a thing is hidden.
type owner struct {
	Series   string `json:",omitempty"`
	InLegend bool   `json:",omitempty"` // it fades with its series, and stays
	Unzoomed int    `json:",omitempty"` // the grid, from 1, whose zoom hides it
}

type style struct {
	owner
	Kind   string
	Colors [2]string // light and dark
	Width  int       `json:",omitempty"`
	Dashes string    `json:",omitempty"`
	Font   string    `json:",omitempty"`
	Angle  float64   `json:",omitempty"`
}

func cssColors(c Color) [2]string {
	return [2]string{
		"#" + hex.EncodeToString([]byte{c.Light.R, c.Light.G, c.Light.B, c.Light.A}),
		"#" + hex.EncodeToString([]byte{c.Dark.R, c.Dark.G, c.Dark.B, c.Dark.A}),
	}
}

type sceneImage struct {
	Box                   box
	Width, Height, Offset int
}

type sceneEntry struct {
	Series string
	Legend int
	Box    box
}

type tips struct {
	Series string `json:",omitempty"`
	Kind   string // points, line or box
	At     []int  // x and y for each text, or a box
	Radius int    `json:",omitempty"`
	Texts  []string
}

// The methods below do nothing on a nil page, so that marks draw themselves in one way for files and for pages.

func (p *page) setSeries(series string) {
	if p != nil {
		p.owner = owner{Series: series}
	}
}

func (p *page) startLegend() {
	if p != nil {
		p.legends++
	}
}

func (p *page) startEntry(series string, where vg.Rectangle) {
	if p == nil {
		return
	}
	p.owner = owner{Series: series, InLegend: true}
	if series != "" {
		p.Entries = append(p.Entries, sceneEntry{series, p.legends, p.box(where)})
	}
}

// startUnzoomed begins what belongs to the last grid at its full extent.
func (p *page) startUnzoomed() {
	if p != nil {
		p.owner = owner{Unzoomed: len(p.Grids)}
	}
}

func (p *page) addPointTips(points []vg.Point, texts []string, radius vg.Length) {
	p.addTips(tips{Kind: "points", Radius: units(radius), Texts: texts}, points...)
}

func (p *page) addLineTips(points []vg.Point, texts []string) {
	p.addTips(tips{Kind: "line", Texts: texts}, points...)
}

func (p *page) addBoxTip(where vg.Rectangle, text string) {
	if text != "" {
		p.addTips(tips{Kind: "box", Texts: []string{text}}, where.Min, where.Max)
	}
}

func (p *page) addTips(t tips, points ...vg.Point) {
	if p == nil || len(t.Texts) == 0 {
		return
	}
	t.Series = p.owner.Series
	for _, point := range points {
		at := p.pen().place(point)
		t.At = append(t.At, at.X, at.Y)
	}
	p.Tips = append(p.Tips, t)
}

type sceneGrid struct {
	Box                         box
	NameRoom                    [2]int
	Title                       string   `json:",omitempty"`
	RowNames, ColumnNames       []string `json:",omitempty"`
	Rows, Columns, Down, Across int      // the blocks, and the size of each
	Mantissas, Exponents, Where integers
	Colors                      [][2]string
	Low, High                   float64
	Zooms                       bool
}

// integers says where some are in the blob: each less the least, all their low bytes first, which compresses well.
type integers struct{ Offset, Bytes, Least int }

func (p *page) addIntegers(values []int32) integers {
	if values == nil {
		return integers{}
	}
	least, most := slices.Min(values), slices.Max(values)
	kept := integers{Offset: len(p.blob), Least: int(least)}
	for ; (most-least)>>(8*kept.Bytes) > 0; kept.Bytes++ {
		p.blob = slices.Grow(p.blob, len(values))
		for _, value := range values {
			p.blob = append(p.blob, byte((value-least)>>(8*kept.Bytes)))
		}
	}
	return kept
}

func (p *page) addGrid(g grid, where vg.Rectangle, nameRoom vg.Point) {
	values := g.detail.RawMatrix().Data
	digits := 6
	if len(values) > 64*64 || !g.zooms && nameRoom.X == 0 {
		digits = 3 // keeps large matrices and images to two bytes an entry
	}
	mantissas, exponents := make([]int32, len(values)), make([]int32, len(values))
	for i, value := range values {
		mantissas[i], exponents[i] = decimal(value, digits)
	}
	kept := sceneGrid{
		Box: p.box(where), NameRoom: [2]int{units(nameRoom.X), units(nameRoom.Y)},
		Title: g.title, RowNames: g.rowNames, ColumnNames: g.columnNames, Down: g.detail.down, Across: g.detail.across,
		Mantissas: p.addIntegers(mantissas), Exponents: p.addIntegers(exponents), Where: p.addIntegers(g.detail.where),
		Low: g.low, High: min(g.high, math.MaxFloat64), Zooms: g.zooms,
	}
	kept.Rows, kept.Columns = g.detail.Dims()
	for _, stop := range g.colors {
		kept.Colors = append(kept.Colors, cssColors(stop))
	}
	p.Grids = append(p.Grids, kept)
	p.SetColor(Ink) // for the names of a zoomed grid
	p.add(style{Kind: "grid"}, strconv.Itoa(len(p.Grids)-1), image.Point{})
}

// decimal rounds a value to mantissa × 10^exponent. Under a mantissa of 0, the exponents 0 to 3 mean 0, NaN, ∞ and −∞.
func decimal(value float64, digits int) (mantissa, exponent int32) {
	switch {
	case value == 0:
		return 0, 0
	case math.IsNaN(value):
		return 0, 1
	case math.IsInf(value, 1):
		return 0, 2
	case math.IsInf(value, -1):
		return 0, 3
	}
	power := int(math.Floor(math.Log10(math.Abs(value)))) - digits + 1
	if power < -300 { // Pow10 would lose digits
		return int32(math.Round(value * 1e300 / math.Pow10(power+300))), int32(power)
	}
	return int32(math.Round(value / math.Pow10(power))), int32(power)
}
