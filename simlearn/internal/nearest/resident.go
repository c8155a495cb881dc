package nearest

import (
	"context"
	"runtime"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
)

// Resident is a corpus that is indexed on first use, once for each backend. The
// indexes close when it is collected, so users have no model or run to close.
type Resident struct {
	simlearn.Corpus
	turn    sync.Mutex
	indexes map[string]simlearn.Index
}

// Use calls work with the corpus's index on a backend.
func (r *Resident) Use(ctx context.Context, backend simlearn.Backend, work func(simlearn.Index) error) error {
	index, err := r.index(ctx, backend)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(r)
	return work(index)
}

func (r *Resident) index(ctx context.Context, backend simlearn.Backend) (simlearn.Index, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if index, found := r.indexes[backend.Name()]; found {
		return index, nil
	}
	index, err := backend.Index(ctx, r.Corpus)
	if err != nil {
		return nil, err
	}
	if r.indexes == nil {
		r.indexes = map[string]simlearn.Index{}
	}
	r.indexes[backend.Name()] = index
	runtime.AddCleanup(r, func(index simlearn.Index) { _ = index.Close() }, index)
	return index, nil
}

// Search runs one query on the corpus, reporting no progress of its own.
func (r *Resident) Search(ctx context.Context, backend simlearn.Backend, query simlearn.Query) (found [][]simlearn.Neighbor, err error) {
	err = r.Use(ctx, backend, func(index simlearn.Index) error {
		found, err = index.Search(simlearn.WithProgress(ctx, nil), query)
		return err
	})
	return found, err
}
