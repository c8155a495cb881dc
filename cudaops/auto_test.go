package cudaops

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/search/backendtest"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// standIn is a GPU for testing the choice alone. It computes on the CPU, unless it has an error to give.
type standIn struct {
	accelerator
	openErr, indexErr, workErr error
	opened, indexed, worked    int
	isSlow                     bool
}

type standInIndex struct {
	simlearn.Index
	gpu *standIn
}

func (s *standIn) chooser(notices *strings.Builder) *chooser {
	return &chooser{notices: notices, recall: unmeasured, open: func() (accelerator, error) { s.opened++; return s, s.openErr }}
}

// record is that of a card whose terms are 100 times as fast as the CPU's, unless it is slow.
func (s *standIn) record() *record {
	r := &record{Start: 0.5, CPU: rates{searchTerm: 1e-10, matrixTerm: 1e-9, productTerm: 1e-10}, GPU: rates{searchCall: 1e-3, matrixCall: 1e-3}}
	for u, rate := range r.CPU {
		r.GPU[u] = rate / 100
		if s.isSlow {
			r.GPU[u] = 2 * rate
		}
	}
	return r
}

func (s *standIn) multiply(ctx context.Context, p offload.Product) error {
	s.worked++
	if s.workErr != nil {
		return s.workErr
	}
	return errorOf(search.CPU().(offload.Multiplier).Multiply(ctx, p))
}

func (s *standIn) Name() string { return "stand-in" }

func (s *standIn) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	if s.indexed++; s.indexErr != nil {
		return nil, s.indexErr
	}
	return standInIndex{must(search.CPU().Index(ctx, corpus)), s}, nil
}

func (s *standIn) Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	s.worked++
	return must(search.Similarities(ctx, k, x, y)), s.workErr
}

func (x standInIndex) Backend() string { return x.gpu.Name() }

func (x standInIndex) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	if x.gpu.worked++; x.gpu.workErr != nil {
		return nil, x.gpu.workErr
	}
	return x.Index.Search(ctx, query)
}

func TestSmallWorkNeverStartsTheGPU(t *testing.T) {
	var gpu standIn
	auto := gpu.chooser(&strings.Builder{})
	backendtest.Run(t, 40, map[string]simlearn.Backend{"auto": auto})
	model := must(sila.Default().Fit(search.WithBackend(t.Context(), auto), must(dataset.Load("wine")))).(*sila.Model)
	if gpu.opened > 0 || model.Info().Backend != search.CPU().Name() {
		t.Errorf("the GPU was opened %d times, and the model names %q", gpu.opened, model.Info().Backend)
	}
}

func TestWorkGoesToTheGPUOnceItHasPaidForTheStart(t *testing.T) {
	corpus := simlearn.Corpus{Rows: gaussian(1, 4000, 64), Measure: simlearn.Cosine}
	large, small := simlearn.Query{Rows: gaussian(2, 1000, 64), K: 1}, simlearn.Query{Rows: gaussian(3, 1, 64), K: 1}
	want := must(must(search.CPU().Index(t.Context(), corpus)).Search(t.Context(), large))
	tooLarge, broken := fmt.Errorf("%w: by far", ErrOutOfMemory), errors.New("k is 0")
	lost := &DriverError{Call: "cuMemcpyDtoH", Code: 702, Name: "CUDA_ERROR_LAUNCH_TIMEOUT"}
	for name, c := range map[string]struct {
		gpu           standIn
		place, notice string
		err           error
	}{
		"a GPU":           {place: "stand-in"},
		"no device":       {gpu: standIn{openErr: ErrNoGPU}, notice: "no GPU to use"},
		"too large":       {gpu: standIn{indexErr: tooLarge}, notice: "by far"},
		"too large later": {gpu: standIn{workErr: tooLarge}, notice: "by far"},
		"a slow GPU":      {gpu: standIn{isSlow: true}},
		"lost at first":   {gpu: standIn{indexErr: lost}, notice: "the GPU has failed: cuMemcpyDtoH"},
		"lost later":      {gpu: standIn{workErr: lost}, notice: "the GPU has failed: cuMemcpyDtoH"},
		"bad input":       {gpu: standIn{workErr: broken}, place: "stand-in", err: broken},
	} {
		var notices strings.Builder
		auto := c.gpu.chooser(&notices)
		index := must(auto.Index(t.Context(), corpus))
		if must(index.Search(t.Context(), large)); c.gpu.opened > 0 {
			t.Errorf("%s: a few milliseconds of work started the driver", name)
		}
		auto.unstarted = debt(unmeasured().Start) // as after many such searches
		for range 2 {
			got, err := index.Search(t.Context(), large)
			if !errors.Is(err, c.err) || err == nil && !reflect.DeepEqual(got, want) || (index.Backend() == "stand-in") != (c.place != "") {
				t.Errorf("%s: %s gave another result, or the error %v", name, index.Backend(), err)
			}
		}
		if said := notices.String(); !strings.Contains(said, c.notice) || strings.Count(said, "\n") != min(1, len(c.notice)) || c.gpu.indexed > 1 {
			t.Errorf("%s: the rows were sent %d times, and the notices are %q", name, c.gpu.indexed, said)
		}
		if errors.Is(c.gpu.workErr, lost) && c.gpu.worked != 1 {
			t.Errorf("%s: a lost GPU was given work %d times", name, c.gpu.worked)
		}
		if must(index.Search(t.Context(), small)); index.Backend() != search.CPU().Name() {
			t.Errorf("%s: one query went to %s", name, index.Backend())
		}
	}
}

func TestOnlyMatricesThatOutweighTheirCopyGoToTheGPU(t *testing.T) {
	var gpu standIn
	auto := gpu.chooser(&strings.Builder{})
	auto.unstarted = debt(unmeasured().Start)
	for want, x := range []*mat.Dense{gaussian(1, 40, 10), gaussian(1, 400, 200)} {
		if must(search.Kernel{Measure: simlearn.Bilinear}.Similarities(search.WithBackend(t.Context(), auto), x, x)); gpu.worked != want {
			t.Errorf("after %d rows, the GPU has computed %d matrices", x.RawMatrix().Rows, gpu.worked)
		}
	}
}

func TestALearnersLargeProductsGoByTheRates(t *testing.T) {
	data := must(dataset.New(gaussian(1, 1200, 200), make([]int, 1200)))
	reduced := func(ctx context.Context) *mat.Dense {
		return must(must(dataset.FitPCA(ctx, data, 5)).Apply(ctx, data.X)).X
	}
	want := reduced(t.Context())
	for name, c := range map[string]struct {
		gpu            standIn
		works, isNamed bool
	}{
		"fast": {works: true, isNamed: true},
		"slow": {gpu: standIn{isSlow: true}},
		"lost": {gpu: standIn{workErr: &DriverError{Code: 719}}, works: true},
	} {
		auto := c.gpu.chooser(&strings.Builder{})
		auto.unstarted = debt(unmeasured().Start)
		ctx, used := search.Track(search.WithBackend(t.Context(), auto))
		if !mat.Equal(reduced(ctx), want) || c.gpu.worked > 0 != c.works || used() == "stand-in" != c.isNamed {
			t.Errorf("%s: another result, or %d products under the name %s", name, c.gpu.worked, used())
		}
	}
}
