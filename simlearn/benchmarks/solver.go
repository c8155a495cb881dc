package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
)

// alphaProblem returns y_i K(x_i, u_j) at A = I on Waveform, class 0 against the
// rest, with landmarks apart from the labeled rows. The Gaussian similarity has full rank.
func alphaProblem(labeled, landmarks int, gaussian bool) hinge.Factored {
	data := must(dataset.Waveform(labeled+landmarks, 1))
	x := must(must(dataset.FitScaler(dataset.ScaleBall, data)).Apply(data))
	y := func(i int) float64 { return map[bool]float64{true: 1, false: -1}[data.Y[i] == 0] }
	if gaussian {
		variance := math.Pow(mat.Norm(x, 2), 2) / float64(len(data.Y))
		m := mat.NewDense(labeled, landmarks, nil)
		m.Apply(func(i, j int, _ float64) float64 {
			return y(i) * math.Exp(-exact.SquaredDistance(x.RawRowView(i), x.RawRowView(labeled+j))/(2*variance))
		}, m)
		return hinge.Factored{Left: m}
	}
	rank := len(data.Features) + 2
	m := hinge.Factored{Left: mat.NewDense(labeled, rank, nil), Right: mat.NewDense(landmarks, rank, nil)}
	for i := range labeled {
		v := x.RawRowView(i)
		floats.ScaleTo(m.Left.RawRowView(i), 2*y(i), slices.Concat(v, []float64{(1 - floats.Dot(v, v)) / 2, 0.5}))
	}
	for j := range landmarks {
		u := x.RawRowView(labeled + j)
		m.Right.SetRow(j, slices.Concat(u, []float64{1, -floats.Dot(u, u)}))
	}
	return m
}

func solverSection(ctx context.Context, p *peers) {
	p.start()
	table("α step, labeled × landmarks", "γ", "goodsim", "HiGHS", "ratio", "HiGHS given the factors", "ratio")
	for _, similarity := range []string{"mahalanobis", "dense Gaussian"} {
		for _, size := range [][2]int{{40, 500}, {2000, 1000}} {
			m := alphaProblem(size[0], size[1], similarity != "mahalanobis")
			matrices, tasks := map[string]*mat.Dense{"left": m.Left}, []string{"highs_dense"}
			if m.Right != nil {
				matrices["right"], tasks = m.Right, append(tasks, "highs_factored")
			}
			p.load(matrices)
			for _, gamma := range []float64{0.1, 0.001} {
				cells := []string{fmt.Sprintf("%s, %d × %d", similarity, size[0], size[1]), fmt.Sprint(gamma)}
				row(append(append(cells, raceHiGHS(ctx, p, m, 1/gamma, tasks)...), "", "")[:7]...)
			}
		}
	}
}

// raceHiGHS gives HiGHS the faster of its simplex and interior-point methods for each task.
func raceHiGHS(ctx context.Context, p *peers, m hinge.Factored, budget float64, tasks []string) (cells []string) {
	var alpha []float64
	contestants := []func() float64{func() float64 {
		return timed(func() { alpha = must(hinge.InBudget(ctx, m, budget, nil)) })
	}}
	contestants[0]()
	loss := hinge.Loss(m.Times(alpha))
	for _, task := range tasks {
		with := func(solver string) func() float64 {
			return func() float64 {
				a := p.ask(request{Task: task, Budget: budget, Solver: solver})
				require(math.Abs(a.Objective-loss) <= 1e-6*max(1, loss), "HiGHS reached %v, and goodsim %v", a.Objective, loss)
				return a.Seconds
			}
		}
		faster := with("simplex")
		if interior := with("ipm"); interior() < faster() {
			faster = interior
		}
		contestants = append(contestants, faster)
	}
	best := race(contestants...)
	cells = []string{duration(best[0])}
	for _, theirs := range best[1:] {
		cells = append(cells, duration(theirs), ratio(theirs/best[0]))
	}
	return cells
}
