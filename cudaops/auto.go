package cudaops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// debt is the time lost by not yet paying a cost. Paying once that equals the cost
// never loses more than the cost again, whatever work follows.
type debt float64

func (d *debt) outgrows(cost, saving float64) bool {
	*d += debt(max(0, saving))
	return saving > 0 && float64(*d) >= cost
}

// chooser is the automatic backend. It goes by the rates in the card's record.
type chooser struct {
	open    func() (accelerator, error)
	recall  func() *record // the one to go by until the driver has started, and says which card this is
	notices io.Writer

	mu         sync.Mutex
	known      *record
	gpu        accelerator // nil until it is open, and once it has failed
	hasFailed  bool
	unstarted  debt
	saidTooBig bool
}

var theChooser = &chooser{open: theGPU, recall: latestRecord, notices: os.Stderr}

func (c *chooser) Name() string { return "auto" }

// Default is what computes work that never reaches the backend.
func (c *chooser) Default() simlearn.Backend { return search.CPU() }

func (c *chooser) record() *record {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = c.recall()
	}
	return c.known
}

// gpuFor returns the GPU if there is one, and it would finish the work sooner.
func (c *chooser) gpuFor(work load) accelerator {
	gpu := c.gpuWorth(c.record().saving(work))
	if c.record().saving(work) <= 0 { // by the card's own rates, if it has only now been opened
		return nil
	}
	return gpu
}

// gpuWorth starts the driver once the seconds that it would have saved pay for that.
func (c *chooser) gpuWorth(saving float64) accelerator {
	cost := c.record().Start
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gpu != nil || c.hasFailed || !c.unstarted.outgrows(cost, saving) {
		return c.gpu
	}
	gpu, err := c.open()
	if err != nil {
		c.hasFailed = true
		c.explain(err)
		return nil
	}
	c.gpu, c.known = gpu, gpu.record()
	return gpu
}

func (c *chooser) explain(err error) {
	_, _ = fmt.Fprintf(c.notices, "goodsim: computing on the CPU, because %v\n", err)
}

// fallsBack reports whether the CPU must do again what ended on the GPU with this error. Work that was too
// large goes there alone. After any other fault of the driver, such as a lost context, so does all that follows.
func (c *chooser) fallsBack(err error) bool {
	_, isDriver := errors.AsType[*DriverError](err)
	isTooBig := errors.Is(err, ErrOutOfMemory)
	if !isDriver && !isTooBig {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case isTooBig && !c.saidTooBig:
		c.saidTooBig = true
		c.explain(err)
	case !isTooBig && !c.hasFailed:
		c.gpu, c.hasFailed = nil, true
		c.explain(fmt.Errorf("the GPU has failed: %w", err))
	}
	return true
}

func (c *chooser) Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	if gpu := c.gpuFor(matrixLoad(x, y)); gpu != nil {
		scores, err := gpu.Similarities(ctx, k, x, y)
		if !c.fallsBack(err) {
			search.NoteChoice(ctx, gpu.Name())
			return scores, err
		}
	}
	search.NoteChoice(ctx, search.CPU().Name())
	return search.Similarities(ctx, k, x, y)
}

// Multiply takes a product where the card's arithmetic outweighs the copying.
func (c *chooser) Multiply(ctx context.Context, p offload.Product) (taken bool, err error) {
	gpu := c.gpuFor(productLoad(p))
	if gpu == nil {
		return false, nil
	}
	err = gpu.multiply(ctx, p)
	if c.fallsBack(err) {
		return false, nil
	}
	search.NoteChoice(ctx, gpu.Name())
	return true, err
}
