package viz

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// zoneCells is the number of cells along each side of a painted plane. Wide rows get fewer, as each costs a prediction.
const zoneCells, wideZoneCells = 220, 64

// paintZones tints the plane by what decide says of rows on a grid over it.
func (p plane) paintZones(ctx context.Context, decide func(grid *dataset.Data) ([]chart.Zone, error)) error {
	side := zoneCells
	if isWide(p.source.Features) {
		side = wideZoneCells
	}
	// The grid reaches past the axes' own room, and is cut off at their ends.
	edge := func(a chart.Axis) func(cell float64) float64 {
		return func(cell float64) float64 { return a.Low + (a.High-a.Low)*(1.1*cell/float64(side)-0.05) }
	}
	x, y, lift, features := edge(p.X), edge(p.Y), p.lift(), p.source.Features
	var zones []chart.Zone
	linesAtOnce := max(1, min(side, 1<<20/side/len(features)))
	for line := 0; line < side; line += linesAtOnce {
		points := mat.NewDense(min(linesAtOnce, side-line)*side, len(features), nil)
		for i := range points.RawMatrix().Rows {
			lift(points.RawRowView(i), spot{X: x(float64(i%side) + 0.5), Y: y(float64(line+i/side) + 0.5)})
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
	end := float64(side)
	p.Add(chart.Zones{From: spot{X: x(0), Y: y(0)}, To: spot{X: x(end), Y: y(end)}, Side: side, Cells: zones})
	return nil
}
