package mixture

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// fitDiffusion takes the similarity of two rows to be how often walks on the graph lead from one to the other.
func (m *mixture) fitDiffusion(ctx context.Context, f *fitted) error {
	p := &f.Part
	points, err := m.everyRow(ctx, m.views(), p.ViewNumber)
	if err != nil {
		return err
	}
	g, err := graph.Of(points, m.k).Graph(ctx)
	if err != nil {
		return err
	}
	f.Unreached, p.Width = g.Unreached(m.labeled), 0.99
	areMany := len(m.labeled) > m.judges
	if areMany { // a walk then need not go far to meet one
		p.Width = min(p.Width, max(0.5, 1-2*float64(len(m.labeled))/float64(len(m.classes))))
	}
	k, err := diffusionAmong(ctx, g, m.labeled[:m.judges], p.Width)
	if err != nil {
		return err
	}
	ridge, err := m.judge(ctx, f, k)
	if err != nil {
		return err
	}
	if areMany { // each label just votes, since a regression would take a walk from each
		y, weights := m.targets(m.labeled)
		p.Alpha, p.Offsets = weighedRows(y, weights), make([]float64, len(m.Classes))
	} else {
		p.Alpha, p.Offsets, err = m.regress(ctx, k, ridge)
	}
	if err == nil {
		p.Field, err = g.Diffuse(ctx, m.labeled, p.Alpha, p.Width)
	}
	if err == nil {
		f.Scores = frame.Select(p.Field, m.panel)
	}
	return err
}

// diffusionAmong walks from a few of the rows at a time, which bounds the memory.
func diffusionAmong(ctx context.Context, g *graph.Graph, rows []int, chance float64) (*mat.Dense, error) {
	k, atOnce := mat.NewDense(len(rows), len(rows), nil), max(16, min(128, 1<<22/len(g.Degrees)))
	for from := 0; from < len(rows); from += atOnce {
		to := min(len(rows), from+atOnce)
		spread, err := g.Diffuse(ctx, rows[from:to], linalg.Identity(to-from), chance)
		if err != nil {
			return nil, err
		}
		k.Slice(0, len(rows), from, to).(*mat.Dense).Copy(frame.Select(spread, rows))
	}
	return k, nil
}
