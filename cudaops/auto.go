package cudaops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Seconds, by which the chooser judges work. The CPU's are rounded from its benchmarks.
// The GPU's are cautious estimates for a consumer card. They never change a result.
const (
	cpuSearchStep, gpuSearchStep = 1 / 3e10, 1 / 2e12 // a multiply-add in a batch of queries
	cpuScanStep, gpuScanStep     = 1 / 8e9, 1 / 1e11  // one for a single query
	cpuMatrixStep, cpuMatrixPair = 1 / 4e9, 2e-9      // a similarity matrix's, and each entry's own
	gpuCopyNumber                = 1.5e-9
	gpuCall, gpuTrainingRow      = 1e-3, 1e-5
	gpuStart                     = 0.5
)

// debt is the time lost by not yet paying a cost. Paying once that equals the cost
// never loses more than the cost again, whatever work follows.
type debt float64

func (d *debt) outgrows(cost, saving float64) bool {
	*d += debt(max(0, saving))
	return saving > 0 && float64(*d) >= cost
}

// chooser is the automatic backend.
type chooser struct {
	open    func() (accelerator, error)
	notices io.Writer

	mu        sync.Mutex
	unstarted debt
	explained sync.Once
}

var theChooser = &chooser{open: theGPU, notices: os.Stderr}

func (c *chooser) Name() string { return "auto" }

// Default is what computes work that never reaches the backend.
func (c *chooser) Default() simlearn.Backend { return search.CPU() }

// gpuWorth returns the GPU if there is one and saving that many seconds pays for it.
func (c *chooser) gpuWorth(saving float64) accelerator {
	c.mu.Lock()
	pays := c.unstarted.outgrows(gpuStart, saving)
	c.mu.Unlock()
	if !pays {
		return nil
	}
	gpu, err := c.open()
	if err != nil {
		c.explain(err)
		return nil
	}
	return gpu
}

func (c *chooser) explain(err error) {
	c.explained.Do(func() { _, _ = fmt.Fprintf(c.notices, "goodsim: computing on the CPU, because %v\n", err) })
}

// settles reports whether the GPU's answer stands. Work that is too large for it goes to the CPU.
func (c *chooser) settles(ctx context.Context, name string, err error) bool {
	if errors.Is(err, ErrOutOfMemory) {
		c.explain(err)
		return false
	}
	search.NoteChoice(ctx, name)
	return true
}

func threads() float64 { return float64(runtime.GOMAXPROCS(0)) }

func (c *chooser) Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	rows, features := dims(x)
	columns, _ := dims(y)
	pairs, d := float64(rows)*float64(columns), float64(features)
	onGPU := gpuCall + pairs*(d*gpuScanStep+gpuCopyNumber) + float64(rows+columns)*d*gpuCopyNumber
	if gpu := c.gpuWorth(pairs*(d*cpuMatrixStep+cpuMatrixPair)/threads() - onGPU); gpu != nil {
		if scores, err := gpu.Similarities(ctx, k, x, y); c.settles(ctx, gpu.Name(), err) {
			return scores, err
		}
	}
	search.NoteChoice(ctx, search.CPU().Name())
	return search.Similarities(ctx, k, x, y)
}

// chosenIndex builds the CPU's index and the GPU's when work first goes to each.
type chosenIndex struct {
	chooser *chooser
	corpus  simlearn.Corpus
	numbers float64 // in the corpus

	mu          sync.Mutex
	cpu, gpu    simlearn.Index
	unsent      debt
	isTooLarge  bool
	latestPlace string
}

func (c *chooser) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	if _, err := search.NewChecker(ctx, corpus); err != nil {
		return nil, err
	}
	rows, features := corpus.Rows.Dims()
	return &chosenIndex{chooser: c, corpus: corpus, numbers: float64(rows) * float64(features), latestPlace: search.CPU().Name()}, nil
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
	return x.gpu.Close()
}

// place returns the index for work on which the GPU would save that many seconds.
func (x *chosenIndex) place(ctx context.Context, saving float64) (index simlearn.Index, onGPU bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.gpu == nil && !x.isTooLarge && x.unsent.outgrows(gpuCall+x.numbers*gpuCopyNumber, saving) {
		if gpu := x.chooser.gpuWorth(saving); gpu != nil {
			x.gpu, err = gpu.Index(ctx, x.corpus)
			if x.isTooLarge = errors.Is(err, ErrOutOfMemory); x.isTooLarge {
				x.chooser.explain(err)
			} else if err != nil {
				return nil, false, err
			}
		}
	}
	if index, onGPU = x.gpu, x.gpu != nil && saving > 0; !onGPU {
		if x.cpu == nil {
			if x.cpu, err = search.CPU().Index(ctx, x.corpus); err != nil {
				return nil, false, err
			}
		}
		index = x.cpu
	}
	x.latestPlace = index.Backend()
	return index, onGPU, nil
}

func placed[T any](ctx context.Context, x *chosenIndex, saving float64, work func(simlearn.Index) (T, error)) (result T, err error) {
	index, onGPU, err := x.place(ctx, saving)
	if err != nil {
		return result, err
	}
	if !onGPU {
		search.NoteChoice(ctx, index.Backend())
		return work(index)
	}
	if result, err = work(index); x.chooser.settles(ctx, index.Backend(), err) {
		return result, err
	}
	return placed(ctx, x, 0, work)
}

func (x *chosenIndex) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	queries, _ := x.corpus.Rows.Dims()
	if query.Rows != nil {
		queries, _ = query.Rows.Dims()
	}
	count := float64(queries)
	saving := x.numbers*((cpuScanStep+count*cpuSearchStep)/threads()-gpuScanStep-count*gpuSearchStep) - gpuCall
	return placed(ctx, x, saving, func(index simlearn.Index) (neighborLists, error) { return index.Search(ctx, query) })
}

func (x *chosenIndex) Train(ctx context.Context, s simlearn.Stretch) (simlearn.Log, error) {
	saving := float64(len(s.Rows))*(x.numbers*(cpuSearchStep-gpuScanStep)-gpuTrainingRow) - gpuCall
	if s.Candidates != nil {
		saving = 0 // short lists keep few threads busy
	}
	return placed(ctx, x, saving, func(index simlearn.Index) (simlearn.Log, error) { return index.Train(ctx, s) })
}
