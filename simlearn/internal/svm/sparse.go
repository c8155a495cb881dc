package svm

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// sparseProblem keeps w as entries + share·blank, so that a row costs only its own entries.
type sparseProblem struct {
	x, gaps     *sparse.Rows
	along       []float64 // each gap times the blank
	blankSquare float64
	y, bounds   []float64
	a           []float64

	entries           []float64
	share, entryAlong float64 // the latter is entries·blank
}

// SolveSparse is [Rows.Solve] for sparse rows that have a blank, and also returns the objective.
//
// It is coordinate descent, as in Hsieh and others, "A Dual Coordinate Descent Method for Large-scale Linear SVM".
// Where that is slow, conjugate gradients on the free rows' multipliers come between its sweeps.
func SolveSparse(ctx context.Context, x *sparse.Rows, y, weights []float64, c float64, report func(share float64)) (w []float64, objective float64, converged bool, err error) {
	const mostSweeps, mostChecks, patience, roughTolerance = 100, 1000, 3, 1e-6
	p := &sparseProblem{x: x, gaps: x.Gaps(), y: y, a: make([]float64, len(y)), entries: make([]float64, x.Columns)}
	p.along, p.blankSquare = x.AlongBlank()
	p.bounds = floats.ScaleTo(make([]float64, len(y)), c, weights)
	random := rand.New(rand.NewPCG(1, 0x73766d))
	flat := 3e-5 // the slope at which a check is worth its pass over all rows
	for check := 0; check < mostChecks && !converged; check++ {
		if check >= patience {
			p.solveFree(ctx)
		}
		active, firm := random.Perm(len(y)), math.Inf(1)
		for sweep := 0; sweep < mostSweeps && firm > flat; sweep++ {
			if err := ctx.Err(); err != nil {
				return nil, 0, false, err
			}
			random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
			active, firm = p.sweep(active, firm)
		}
		var gap float64
		objective, gap = p.objective()
		flat = firm * min(0.5, roughTolerance*objective/gap/2)
		converged = problem{report: report}.isSolved(gap, objective, roughTolerance)
	}
	return p.w(), objective, converged, nil
}

func (p *sparseProblem) w() []float64 {
	return floats.AddScaledTo(make([]float64, len(p.entries)), p.entries, p.share, p.x.Blank)
}

func (p *sparseProblem) margin(i int) float64 {
	return p.y[i] * (p.gaps.QuickDot(i, p.entries) + p.entryAlong + float64(p.share*(p.along[i]+p.blankSquare)))
}

func (p *sparseProblem) addRow(multiple float64, i int) {
	multiple *= p.y[i]
	p.gaps.AddEntries(p.entries, multiple, i)
	p.share, p.entryAlong = p.share+multiple, p.entryAlong+float64(multiple*p.along[i])
}

// sweep is [problem.sweep].
func (p *sparseProblem) sweep(active []int, firm float64) (kept []int, steepest float64) {
	const overshoot = 1.4 // over-relaxation, which converges below 2, and saves a quarter of the sweeps
	kept, squares := active[:0], p.x.Squares()
	for _, i := range active {
		slope := p.margin(i) - 1
		if p.a[i] == 0 && slope > firm || p.a[i] == p.bounds[i] && slope < -firm {
			continue
		}
		kept = append(kept, i)
		if best := max(0, min(p.bounds[i], p.a[i]-overshoot*slope/squares[i])); best != p.a[i] {
			p.addRow(best-p.a[i], i)
			p.a[i], steepest = best, max(steepest, math.Abs(slope))
		}
	}
	return kept, steepest
}

func (p *sparseProblem) objective() (primal, gap float64) {
	w := p.w()
	square := floats.Dot(w, w)
	primal = square / 2
	for i, bound := range p.bounds {
		primal += float64(bound * max(0, 1-p.margin(i)))
	}
	return primal, primal - (floats.Sum(p.a) - square/2)
}

// solveFree moves the free multipliers toward where their rows are all on the margin. Each time that one reaches a bound, it begins anew.
func (p *sparseProblem) solveFree(ctx context.Context) {
	const mostSteps = 200
	var free []int
	for i, a := range p.a {
		if 0 < a && a < p.bounds[i] {
			free = append(free, i)
		}
	}
	line := *p // its w is that of the direction
	line.entries = make([]float64, len(p.entries))
	residual, direction, image := make([]float64, len(free)), make([]float64, len(free)), make([]float64, len(free))
	for at, i := range free {
		residual[at] = 1 - p.margin(i)
	}
	copy(direction, residual)
	for step := 0; step < mostSteps && ctx.Err() == nil; step++ {
		clear(line.entries)
		line.share, line.entryAlong = 0, 0
		for at, i := range free {
			line.addRow(direction[at], i)
		}
		for at, i := range free {
			image[at] = line.margin(i)
		}
		size := floats.Dot(residual, residual)
		length, blocker := p.longestStep(free, direction, size/max(1e-300, floats.Dot(direction, image)))
		if !(size > 1e-20 && length < math.MaxFloat64) {
			return
		}
		for at, i := range free {
			p.a[i] = max(0, min(p.bounds[i], p.a[i]+float64(length*direction[at])))
		}
		floats.AddScaled(p.entries, length, line.entries)
		p.share, p.entryAlong = p.share+float64(length*line.share), p.entryAlong+float64(length*line.entryAlong)
		floats.AddScaled(residual, -length, image)
		if blocker < 0 {
			floats.AddScaledTo(direction, residual, floats.Dot(residual, residual)/size, direction)
			continue
		}
		free, residual = slices.Delete(free, blocker, blocker+1), slices.Delete(residual, blocker, blocker+1)
		direction, image = append(direction[:0], residual...), image[1:]
	}
}

// longestStep shortens a step to the first bound that it meets, and returns that row's place, or −1.
func (p *sparseProblem) longestStep(free []int, direction []float64, length float64) (_ float64, blocker int) {
	blocker = -1
	for at, i := range free {
		room := p.a[i]
		if direction[at] > 0 {
			room = p.bounds[i] - p.a[i]
		}
		if room < length*math.Abs(direction[at]) {
			length, blocker = room/math.Abs(direction[at]), at
		}
	}
	return length, blocker
}
