package viz

import (
	"context"
	"image/color"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// zone is what is decided at a point of the plane.
type zone struct {
	class  int  // an index into the series' colours
	unsure bool // the point is inside the margin
}

// zoneCells is the number of cells along each side of a painted plane. Wide rows get fewer, as each costs a prediction.
const zoneCells, wideZoneCells = 220, 64

// paintZones tints the plane by what decide says of rows on a grid over it.
func (p plane) paintZones(ctx context.Context, decide func(grid *dataset.Data) ([]zone, error)) error {
	side := zoneCells
	if isWide(p.source.Features) {
		side = wideZoneCells
	}
	// The grid reaches past the axes' own room, and is cut off at their ends.
	edge := func(a axis) func(cell float64) float64 {
		return func(cell float64) float64 { return a.low + (a.high-a.low)*(1.1*cell/float64(side)-0.05) }
	}
	x, y, lift, features := edge(p.x), edge(p.y), p.lift(), p.source.Features
	var zones []zone
	linesAtOnce := max(1, min(side, 1<<20/side/len(features)))
	for line := 0; line < side; line += linesAtOnce {
		points := mat.NewDense(min(linesAtOnce, side-line)*side, len(features), nil)
		for i := range points.RawMatrix().Rows {
			lift(points.RawRowView(i), spot{x(float64(i%side) + 0.5), y(float64(line+i/side) + 0.5)})
		}
		grid, err := dataset.New[string](points, nil)
		if err != nil {
			return err
		}
		grid.Features = features
		decided, err := decide(grid)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		zones = append(zones, decided...)
	}
	p.layers = append(p.layers, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		corner := func(column, line int) vg.Point {
			point := at(x(float64(column)), y(float64(line)))
			return vg.Point{X: max(c.Min.X, min(c.Max.X, point.X)), Y: max(c.Min.Y, min(c.Max.Y, point.Y))}
		}
		fillZones(c, zones, side, corner)
		strokeBorders(c, zones, side, corner)
	})
	return nil
}

// fillZones draws each run of like cells as one rectangle, which reaches under the next ones so as to leave no seam.
func fillZones(c draw.Canvas, zones []zone, side int, corner func(column, line int) vg.Point) {
	for line := range side {
		cells := zones[line*side:][:side]
		for from, to := 0, 0; from < side; from = to {
			for to < side && cells[to] == cells[from] {
				to++
			}
			low, high := corner(from, line), corner(to+3, line+4)
			fillRectangle(c, cells[from].tint(), low.X, low.Y, high.X, high.Y)
		}
	}
}

func (z zone) tint() color.NRGBA {
	if z.unsure {
		return paled(seriesColors[z.class%len(seriesColors)], 0.06)
	}
	return paled(seriesColors[z.class%len(seriesColors)], 0.24)
}

// paled mixes a share of a colour into white.
func paled(shade color.NRGBA, share float64) color.NRGBA {
	mix := func(value uint8) uint8 { return uint8(255 - share*float64(255-value)) }
	return color.NRGBA{mix(shade.R), mix(shade.G), mix(shade.B), 255}
}

// strokeBorders draws a line between cells of different classes: within each square of
// four cells' centres, from the middle of every side that changes class.
func strokeBorders(c draw.Canvas, zones []zone, side int, corner func(column, line int) vg.Point) {
	var path vg.Path
	for line := 1; line < side; line++ {
		for column := 1; column < side; column++ {
			at := line*side + column
			around := [...]int{at - side - 1, at - side, at, at - 1}
			var ends []vg.Point
			for edge, step := range [...][2]int{{0, -1}, {1, 0}, {0, 1}, {-1, 0}} {
				if zones[around[edge]].class != zones[around[(edge+1)%4]].class {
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
		c.SetLineStyle(draw.LineStyle{Color: rgb(0x555555), Width: 0.7})
		c.Stroke(path)
	}
}
