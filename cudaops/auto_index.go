package cudaops

import (
	"context"
	"slices"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// chosenIndex builds the CPU's index and the GPU's when work first goes to each.
type chosenIndex struct {
	chooser *chooser
	corpus  simlearn.Corpus
	classes int

	mu          sync.Mutex
	cpu, gpu    simlearn.Index
	unsent      debt
	isRefused   bool // by the GPU
	latestPlace string
}

func (c *chooser) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	if _, err := search.NewChecker(ctx, corpus); err != nil {
		return nil, err
	}
	x := &chosenIndex{chooser: c, corpus: corpus, classes: 1, latestPlace: search.CPU().Name()}
	if corpus.Classes != nil {
		x.classes += slices.Max(corpus.Classes)
	}
	return x, nil
}

// Backend names what did the latest work.
func (x *chosenIndex) Backend() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.latestPlace
}

func (x *chosenIndex) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.gpu == nil {
		return nil
	}
	if err := x.gpu.Close(); !x.chooser.fallsBack(err) {
		return err
	}
	return nil
}

// onGPU returns the GPU's index, or nil unless the work would end sooner there.
func (x *chosenIndex) onGPU(ctx context.Context, work load) (simlearn.Index, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.isRefused || x.gpu == nil && !x.paysForSending(work) {
		return nil, nil
	}
	gpu := x.chooser.gpuFor(work)
	if gpu == nil {
		return nil, nil
	}
	if x.gpu != nil {
		return x.gpu, nil
	}
	index, err := gpu.Index(ctx, x.corpus)
	x.gpu, x.isRefused = index, x.chooser.fallsBack(err)
	if x.isRefused {
		return nil, nil
	}
	return index, err
}

func (x *chosenIndex) paysForSending(work load) bool {
	r, building := x.chooser.record(), indexLoad(x.corpus)
	cost := r.GPU.seconds(building)
	if x.cpu == nil {
		cost -= r.CPU.seconds(building)
	}
	return x.unsent.outgrows(cost, r.saving(work))
}

func (x *chosenIndex) onCPU(ctx context.Context) (_ simlearn.Index, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cpu == nil {
		x.cpu, err = search.CPU().Index(ctx, x.corpus)
	}
	return x.cpu, err
}

func (x *chosenIndex) note(ctx context.Context, index simlearn.Index) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.latestPlace = index.Backend()
	search.NoteChoice(ctx, x.latestPlace)
}

// placed does some work on the index that suits its load.
func placed[T any](ctx context.Context, x *chosenIndex, amount load, work func(simlearn.Index) (T, error)) (none T, _ error) {
	index, err := x.onGPU(ctx, amount)
	if err != nil {
		return none, err
	}
	if index != nil {
		result, err := work(index)
		if !x.chooser.fallsBack(err) {
			x.note(ctx, index)
			return result, err
		}
	}
	index, err = x.onCPU(ctx)
	if err != nil {
		return none, err
	}
	x.note(ctx, index)
	return work(index)
}

func (x *chosenIndex) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	find := func(index simlearn.Index) (neighborLists, error) { return index.Search(ctx, query) }
	return placed(ctx, x, searchLoad(x.corpus, x.classes, query), find)
}

func (x *chosenIndex) Train(ctx context.Context, s simlearn.Stretch) (simlearn.Log, error) {
	train := func(index simlearn.Index) (simlearn.Log, error) { return index.Train(ctx, s) }
	return placed(ctx, x, trainingLoad(x.corpus, s), train)
}
