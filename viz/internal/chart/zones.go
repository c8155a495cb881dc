package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Zone is what is decided at a point of a plane.
type Zone struct {
	Class  int  // the number of a series
	Unsure bool // the point is inside the margin
}

// Tint is the zone's colour.
func (z Zone) Tint() Color {
	if z.Unsure {
		return SeriesColor(z.Class).Paled(0.06)
	}
	return SeriesColor(z.Class).Paled(0.24)
}

var borderLine = draw.LineStyle{Color: border, Width: 0.7}

// Zones tints a square grid between two corners, and draws the borders between its classes.
type Zones struct {
	From, To Spot
	Side     int
	Cells    []Zone // by lines, from the bottom up
}

func (Zones) series() string { return "" }
func (Zones) extent() []Spot { return nil }

func (m Zones) draw(f field) {
	from, to := f.at(m.From), f.at(m.To)
	cell := to.Sub(from).Scale(1 / vg.Length(m.Side))
	corner := func(column, line int) vg.Point {
		x, y := from.X+cell.X*vg.Length(min(column, m.Side)), from.Y+cell.Y*vg.Length(min(line, m.Side))
		return vg.Point{X: max(f.Min.X, min(f.Max.X, x)), Y: max(f.Min.Y, min(f.Max.Y, y))}
	}
	fillZones(f.Canvas, m.Cells, m.Side, corner)
	strokeBorders(f.Canvas, m.Cells, m.Side, corner)
}

// fillZones draws each run of like cells as one rectangle, which reaches under the next ones so as to leave no seam.
func fillZones(c draw.Canvas, zones []Zone, side int, corner func(column, line int) vg.Point) {
	for line := range side {
		cells := zones[line*side:][:side]
		for from, to := 0, 0; from < side; from = to {
			for to < side && cells[to] == cells[from] {
				to++
			}
			low, high := corner(from, line), corner(to+3, line+4)
			fillRectangle(c, cells[from].Tint(), low.X, low.Y, high.X, high.Y)
		}
	}
}

// strokeBorders draws a line between cells of different classes: within each square of
// four cells' centres, from the middle of every side that changes class.
func strokeBorders(c draw.Canvas, zones []Zone, side int, corner func(column, line int) vg.Point) {
	var path vg.Path
	for line := 1; line < side; line++ {
		for column := 1; column < side; column++ {
			at := line*side + column
			around := [...]int{at - side - 1, at - side, at, at - 1}
			var ends []vg.Point
			for edge, step := range [...][2]int{{0, -1}, {1, 0}, {0, 1}, {-1, 0}} {
				if zones[around[edge]].Class != zones[around[(edge+1)%4]].Class {
					ends = append(ends, corner(column, line).Add(corner(column+step[0], line+step[1])).Scale(0.5))
				}
			}
			for i := 1; i < len(ends); i++ {
				if ends[i].X > c.Min.X && ends[i].X < c.Max.X && ends[i].Y > c.Min.Y && ends[i].Y < c.Max.Y {
					path.Move(ends[i-1])
					path.Line(ends[i])
				}
			}
		}
	}
	if len(path) > 0 {
		c.SetLineStyle(borderLine)
		c.Stroke(path)
	}
}

// Sides tints where x − y is above and below 0, palely within 1 of it.
type Sides struct {
	Above, Below int // the numbers of their series; a negative one leaves its side blank
}

func (Sides) series() string { return "" }
func (Sides) extent() []Spot { return nil }

func (m Sides) draw(f field) {
	// These reach past the axes, and are cut off at their ends.
	room := 1 + 0.1*max(math.Abs(f.low.X), math.Abs(f.high.X), math.Abs(f.low.Y), math.Abs(f.high.Y))
	low, high := min(f.low.X, f.low.Y)-room, max(f.high.X, f.high.Y)+room
	fill := func(z Zone, score, sign float64) {
		far := score + sign*(high-low+2)
		corners, _ := f.points([]Spot{{low + score, low}, {high + score, high}, {high + far, high}, {low + far, low}}, nil)
		if z.Class >= 0 {
			f.FillPolygon(z.Tint(), f.ClipPolygonXY(corners))
		}
	}
	fill(Zone{m.Above, true}, 0, 1)
	fill(Zone{m.Above, false}, 1, 1)
	fill(Zone{m.Below, true}, 0, -1)
	fill(Zone{m.Below, false}, -1, -1)
	f.StrokeLines(borderLine, f.ClipLinesXY([]vg.Point{f.at(Spot{low, low}), f.at(Spot{high, high})})...)
}
