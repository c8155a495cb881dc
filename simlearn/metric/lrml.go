package metric

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// LRMLSettings is Laplacian-regularised metric learning, which also learns from
// unlabeled rows. It minimises tr(AB) subject to log det A ≥ 0, so that A ∝ B⁻¹, where
//
//	B = XᵀΛX/n + γ_s S − γ_d D + γ_i v I.
//
// X is all n rows, centred, v their total variance, and Λ the normalised Laplacian of their
// neighbour graph. S and D are the means of (x − y)(x − y)ᵀ over the labeled pairs of one class
// and of two, or over the data's own pairs. Unless B is positive definite there is no minimum, and Fit returns an error.
type LRMLSettings struct {
	Label  string        `json:"label"`   // for tables and legends; "lrml" if empty
	GammaS float64       `json:"gamma_s"` // the pull on pairs of one class
	GammaD float64       `json:"gamma_d"` // the push on pairs of two
	GammaI float64       `json:"gamma_i"` // how firmly A is held to I
	GraphK int           `json:"graph_k"` // the graph joins each row to this many nearest
	K      int           `json:"k"`       // the neighbours that vote
	Scale  dataset.Scale `json:"scale"`
}

// LRML returns LRML on z-scores with a graph of 6 neighbours, followed by 3NN.
func LRML() LRMLSettings {
	return LRMLSettings{GammaS: 1, GammaD: 0.01, GammaI: 0.1, GraphK: 6, K: 3, Scale: dataset.ScaleStandard}
}

// Name returns the label.
func (s LRMLSettings) Name() string { return cmp.Or(s.Label, "lrml") }

// Grid returns the JSL paper's tuning grid, most regularised first. Its cells with a large γ_d fail.
func (s LRMLSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("gamma_i", 100, 10, 1, 0.1, 0.01), solving.Axis("gamma_s", 0.01, 0.1, 1, 10, 100), solving.Axis("gamma_d", 0.01, 0.1, 1, 10, 100)}
}

// Check reports the first invalid setting.
func (s LRMLSettings) Check() error {
	return cmp.Or(
		solving.CheckWeight("gamma_s", s.GammaS), solving.CheckWeight("gamma_d", s.GammaD), solving.CheckWeight("gamma_i", s.GammaI),
		check.Between("graph_k", s.GraphK, 1, 1000), solving.CheckK(s.K), frame.CheckScale(s.Scale),
	)
}

// Fit returns a [*Model].
func (s LRMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, solving.LinkedSettings{Settings: s}, train, s.Scale, s.fit)
}

func (s LRMLSettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if err := t.CheckSquare(4.5, ""); err != nil {
		return nil, err
	}
	const stages = 4
	report, d := t.Reporter(ctx, stages), len(t.Features)
	report(0)
	graph, err := solving.Shared(t, [2]any{"graph", s.GraphK}, func() (*mat.Dense, error) { return graphScatter(ctx, t, s.GraphK) })
	if err != nil {
		return nil, err
	}
	report(2)
	pairs, err := solving.Shared(t, "pair scatters", func() (pairScatters, error) { return scattersOfPairs(ctx, t) })
	if err != nil {
		return nil, err
	}
	report(3)
	b := slices.Clone(graph.RawMatrix().Data)
	floats.AddScaled(b, s.GammaS, pairs.similar)
	floats.AddScaled(b, -s.GammaD, pairs.dissimilar)
	for j, variance := 0, cmp.Or(floats.Dot(t.Spread, t.Spread), 1); j < d; j++ {
		b[j*d+j] += s.GammaI * variance
	}
	root, ok, err := linalg.Cholesky(ctx, mat.NewDense(d, d, b))
	if err != nil {
		return nil, err
	}
	var logDet float64 // of the root
	for j := 0; ok && j < d; j++ {
		pivot := root.At(j, j)
		logDet += math.Log(pivot)
		ok = pivot*pivot >= 1e-13*b[j*d+j] // or else all that is left of it is rounding
	}
	if !ok {
		return nil, fmt.Errorf("%s has no minimum, as its matrix B is not positive definite; lower gamma_d, or raise gamma_i", t.Method)
	}
	l, err := linalg.InverseRoot(ctx, root)
	if err != nil {
		return nil, err
	}
	stretch := math.Exp(logDet / float64(d))
	floats.Scale(stretch, l.RawMatrix().Data)
	t.Stop = simlearn.ClosedForm
	return metricModel(ctx, t, s, s.K, float64(d)*stretch*stretch, linalg.Dense{Dense: l})
}

// graphScatter returns XᵀΛX/n, which is the mean scatter of the edges between the rows x_i/√degree_i.
// Two rows are joined if either is among the other's k nearest.
func graphScatter(ctx context.Context, t *solving.Training, k int) (*mat.Dense, error) {
	if err := check.RoomForNeighbours(t.All.RawMatrix().Rows, k, 32); err != nil {
		return nil, err
	}
	lists, err := ownNeighbours(ctx, t.All, nil, k, simlearn.AllRows)
	if err != nil {
		return nil, err
	}
	edges, degrees := make([][]int, len(lists)), make([]float64, len(lists)) // each edge is under its lower row
	for i, list := range lists {
		for _, n := range list {
			edges[min(i, n.Row)] = append(edges[min(i, n.Row)], max(i, n.Row))
		}
	}
	x := solving.Subtract(t.All, t.Mean)
	for i := range edges {
		slices.Sort(edges[i])
		edges[i] = slices.Compact(edges[i])
		for _, j := range edges[i] {
			degrees[i]++
			degrees[j]++
		}
		floats.Scale(1/math.Sqrt(degrees[i]), x.RawRowView(i))
	}
	graph := newPairSum(x, nil, 4096)
	_, err = graph.gather(ctx, func(p *solving.Part) error {
		for i := p.From; i < p.To; i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, j := range edges[i] {
				graph.add(p, i, j, 1/float64(len(edges)))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return graph.scatter(ctx)
}

// pairScatters are S and D, by rows.
type pairScatters struct{ similar, dissimilar []float64 }

// scattersOfPairs visits no pair of labeled rows: those among m rows sum to m times the rows' scatter about their mean.
func scattersOfPairs(ctx context.Context, t *solving.Training) (pairScatters, error) {
	if t.Linked != nil {
		same, different := ownPairs(t.Linked)
		similar, similarErr := meanScatter(ctx, t.Centred, same)
		dissimilar, dissimilarErr := meanScatter(ctx, t.Centred, different)
		if err := cmp.Or(similarErr, dissimilarErr); err != nil {
			return pairScatters{}, err
		}
		return pairScatters{similar.RawMatrix().Data, dissimilar.RawMatrix().Data}, nil
	}
	classes := rowsByClass(t)
	within, err := scatterOfPairs(ctx, t, classes...)
	if err != nil {
		return pairScatters{}, err
	}
	all, err := scatterOfPairs(ctx, t, slices.Concat(classes...))
	if err != nil {
		return pairScatters{}, err
	}
	floats.Sub(all, within)
	similar, dissimilar := countPairs(t)
	floats.Scale(1/float64(max(1, similar)), within)
	floats.Scale(1/float64(dissimilar), all)
	return pairScatters{within, all}, nil
}

// scatterOfPairs sums over the pairs within each group of labeled rows.
func scatterOfPairs(ctx context.Context, t *solving.Training, groups ...[]int) ([]float64, error) {
	x := mat.DenseCopyOf(t.Centred)
	for _, rows := range groups {
		count, mean := float64(len(rows)), make([]float64, len(t.Features))
		for _, i := range rows {
			floats.AddScaled(mean, 1/count, x.RawRowView(i))
		}
		for _, i := range rows {
			floats.Sub(x.RawRowView(i), mean)
			floats.Scale(math.Sqrt(count), x.RawRowView(i))
		}
	}
	scatter, err := linalg.Gram(ctx, x)
	return scatter.RawMatrix().Data, err
}
