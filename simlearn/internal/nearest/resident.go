package nearest

import (
	"cmp"
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Resident is a corpus that is indexed on first use, once for each backend. The
// indexes close when it is collected, so users have no model or run to close.
type Resident struct {
	simlearn.Corpus
	mu      sync.Mutex
	indexes []*keptIndex // oldest first
}

// keptIndex closes its index when it is collected, which is never while it is in use.
type keptIndex struct {
	backend any
	index   simlearn.Index
}

// mostIndexes bounds the memory of a caller who makes a new backend for every call.
const mostIndexes = 4

// identity returns a value that is equal only for the same backend. Names are not:
// two GPUs of one make share theirs, as does a wrapper with what it wraps.
func identity(backend simlearn.Backend) (id any, known bool) {
	if kind := reflect.TypeOf(backend); kind == reflect.TypeOf(search.CPU()) {
		return kind, true // each call of CPU gives a new value that does the same
	}
	return backend, reflect.ValueOf(backend).Comparable()
}

// Use calls work with the corpus's index on a backend. A backend that == cannot
// compare cannot be known again, so it gets a new index each time.
func (r *Resident) Use(ctx context.Context, backend simlearn.Backend, work func(simlearn.Index) error) error {
	id, known := identity(backend)
	if !known {
		return UseOnce(ctx, backend, r.Corpus, work)
	}
	kept, err := r.index(ctx, backend, id)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(kept)
	return work(kept.index)
}

// UseOnce calls work with a new index of a corpus, and then closes it.
func UseOnce(ctx context.Context, backend simlearn.Backend, corpus simlearn.Corpus, work func(simlearn.Index) error) error {
	index, err := backend.Index(ctx, corpus)
	if err != nil {
		return err
	}
	return cmp.Or(work(index), index.Close())
}

func (r *Resident) index(ctx context.Context, backend simlearn.Backend, id any) (*keptIndex, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, kept := range r.indexes {
		if kept.backend == id {
			return kept, nil
		}
	}
	index, err := backend.Index(ctx, r.Corpus)
	if err != nil {
		return nil, err
	}
	kept := &keptIndex{id, index}
	runtime.AddCleanup(kept, func(index simlearn.Index) { _ = index.Close() }, index)
	if r.indexes = append(r.indexes, kept); len(r.indexes) > mostIndexes {
		r.indexes = slices.Delete(r.indexes, 0, 1)
	}
	return kept, nil
}

// Search runs one query on the corpus, reporting no progress of its own.
func (r *Resident) Search(ctx context.Context, backend simlearn.Backend, query simlearn.Query) (found [][]simlearn.Neighbor, err error) {
	err = r.Use(ctx, backend, func(index simlearn.Index) error {
		found, err = index.Search(simlearn.WithProgress(ctx, nil), query)
		return err
	})
	return found, err
}
