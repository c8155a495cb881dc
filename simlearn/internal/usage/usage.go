// Package usage records what computed a result, since a backend may choose anew for each piece of work.
package usage

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
)

type record struct {
	outer   *record
	backend simlearn.Backend // which is named if none has been noted
	mu      sync.Mutex
	names   []string
}

type contextKey struct{}

// Chooser is a backend that gives each piece of work to one of several.
type Chooser interface {
	// Default is the one that takes small work.
	Default() simlearn.Backend
}

// Track returns a context to work in, and a function that names what has computed in it.
func Track(ctx context.Context, backend simlearn.Backend) (context.Context, func() string) {
	if chooser, ok := backend.(Chooser); ok {
		backend = chooser.Default()
	}
	r := &record{backend: backend}
	r.outer, _ = ctx.Value(contextKey{}).(*record)
	return context.WithValue(ctx, contextKey{}, r), r.name
}

func (r *record) name() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names == nil {
		return r.backend.Name()
	}
	return Join(r.names...)
}

// Name names what has computed under the nearest tracker, or else the given backend.
func Name(ctx context.Context, backend simlearn.Backend) string {
	if r, isTracked := ctx.Value(contextKey{}).(*record); isTracked {
		return r.name()
	}
	_, name := Track(ctx, backend)
	return name()
}

// Note tells every tracker around ctx that the named backend has computed.
func Note(ctx context.Context, name string) {
	for r, _ := ctx.Value(contextKey{}).(*record); r != nil; r = r.outer {
		r.mu.Lock()
		if !slices.Contains(r.names, name) {
			r.names = append(r.names, name)
		}
		r.mu.Unlock()
	}
}

// Results and files hold several backends as one text, with this between them.
const and = " and "

// Join makes one text of names, or of such texts, with each name once.
func Join(texts ...string) string {
	names := Split(strings.Join(texts, and))
	slices.Sort(names)
	return strings.Join(slices.Compact(names), and)
}

// Split undoes [Join].
func Split(text string) []string {
	return slices.DeleteFunc(strings.Split(text, and), func(name string) bool { return name == "" })
}
