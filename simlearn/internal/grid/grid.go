// Package grid lets the fits of one tuning grid share the work that they have in common.
package grid

import (
	"context"
	"hash/maphash"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
)

// Grid is the learners being tried together, and what they have worked out so far.
type Grid struct {
	Learners []simlearn.Learner
	seed     maphash.Seed

	// A sync.Map is generic inside, and would be compiled again in every cell that holds a run.
	mu      sync.Mutex
	results map[any]any
}

type contextKey struct{}

// With returns a context whose fits belong to one grid.
func With(ctx context.Context, learners []simlearn.Learner) context.Context {
	return context.WithValue(ctx, contextKey{}, &Grid{Learners: learners, seed: maphash.MakeSeed(), results: map[any]any{}})
}

// Of returns the grid that a fit belongs to, or nil.
func Of(ctx context.Context) *Grid {
	g, _ := ctx.Value(contextKey{}).(*Grid)
	return g
}

// Once computes a result the first time that the grid is asked for its key. The
// result is shared, so it must not be changed. With no grid, Once just computes.
func Once[T any](g *Grid, key any, compute func() (T, error)) (T, error) {
	if g == nil {
		return compute()
	}
	g.mu.Lock()
	result, isKnown := g.results[key]
	if !isKnown {
		result = sync.OnceValues(compute)
		g.results[key] = result
	}
	g.mu.Unlock()
	return result.(func() (T, error))()
}
