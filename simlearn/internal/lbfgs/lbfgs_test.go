package lbfgs

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func rosenbrock(x, gradient []float64) (float64, error) {
	valley := x[1] - x[0]*x[0]
	gradient[0], gradient[1] = 2*(x[0]-1)-400*x[0]*valley, 200*valley
	return (x[0]-1)*(x[0]-1) + 100*valley*valley, nil
}

func TestMinimizeFindsKnownMinima(t *testing.T) {
	for name, c := range map[string]struct {
		f           func(x, gradient []float64) (float64, error)
		start, want []float64
	}{
		"a curved valley":      {rosenbrock, []float64{-1.2, 1}, []float64{1, 1}},
		"a start at a minimum": {rosenbrock, []float64{1, 1}, []float64{1, 1}},
		"a wall of NaN": {func(x, gradient []float64) (float64, error) {
			gradient[0] = 100 - 1/x[0]
			return 100*x[0] - math.Log(x[0]), nil
		}, []float64{0.5}, []float64{0.01}},
		"a kink": {func(x, gradient []float64) (float64, error) {
			gradient[0], gradient[1] = math.Copysign(1, x[0]-3), 2*x[1]
			return math.Abs(x[0]-3) + x[1]*x[1], nil
		}, []float64{-7, 2}, []float64{3, 0}},
	} {
		result := testkit.Must(Problem{Func: c.f, Tolerance: 1e-13, Floor: 1}.minimize(t.Context(), 200, c.start))
		if !result.Converged || !floats.EqualApprox(c.start, c.want, 1e-5) {
			t.Errorf("%s: reached %v, %+v", name, c.start, result)
		}
	}
}

func TestMinimizeStopsWhenItMust(t *testing.T) {
	if result := testkit.Must(Problem{Func: rosenbrock}.minimize(t.Context(), 3, []float64{-1.2, 1})); result.Converged || result.Iterations != 3 {
		t.Errorf("three iterations gave %+v", result)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Problem{Func: rosenbrock}).minimize(ctx, 9, []float64{0, 0}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gave %v", err)
	}
	testkit.WantErrors(t, map[string]error{"not finite": testkit.ErrorOf(Problem{Func: rosenbrock}.minimize(t.Context(), 0, []float64{1e200, 0}))})
}

func (p Problem) minimize(ctx context.Context, iterations int, x []float64) (State, error) {
	s, err := p.Begin(x)
	for err == nil && !s.Converged && s.Iterations < iterations {
		err = p.Step(ctx, &s)
	}
	copy(x, s.X)
	return s, err
}
