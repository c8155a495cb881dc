package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// cluster does what a sweep does, in one process: all that passes between its steps is bytes.
type cluster struct {
	plan []byte
	data *dataset.Data
	ids  []string
	kept map[string][]byte
}

// submit notes the plan, and answers with whatever has been kept.
func (c *cluster) submit(ctx context.Context) context.Context {
	return grid.WithRunner(ctx, func(_ context.Context, s grid.Search, data *dataset.Data) (outcomes [][]byte, err error) {
		c.plan, c.data, c.ids = s.Text(), data, s.IDs()
		for _, id := range s.IDs() {
			outcomes = append(outcomes, c.kept[id])
		}
		return outcomes, nil
	})
}

// work runs one trial from the plan alone.
func (c *cluster) work(ctx context.Context, trial int) {
	p := Must(ReadPlan(ctx, c.data, c.plan))
	Must(0, p.Run(ctx, []int{trial}, func(trial int, outcome []byte) error {
		c.kept[p.IDs()[trial]] = outcome
		return nil
	}))
}

// JSL's solver has tied optima, so a start from a neighbouring cell's answer would show here.
func TestTrialsRunAloneFromAPlanMergeToTheLocalResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	data, p := Must(dataset.Load("balance")), repeated(Labels(5), 2)
	for name, search := range map[string]func(context.Context) (*Search, error){
		"grid": func(ctx context.Context) (*Search, error) {
			return GridSearch(ctx, data, p, jsl.Paper15(), Over("gamma", 0.3, 0.1, 0, 1e-4), Over("lambda", 0, 0.1), Over("norm", jsl.L1))
		},
		"random": func(ctx context.Context) (*Search, error) {
			return RandomSearch(ctx, data, p, jsl.BBS(), 4, LogUniform("gamma", 1e-3, 1), Uniform("landmarks", 3, 20))
		},
		"tuned inside folds": func(ctx context.Context) (*Search, error) {
			return GridSearch(ctx, data, Protocol{Folds: 2, Repeats: 1, Shares: []float64{0.1}, Balanced: true}, Tuned(jsl.BBS()), Over("landmarks", 5, 10))
		},
	} {
		c := &cluster{kept: map[string][]byte{}}
		if empty := Must(search(c.submit(t.Context()))); empty.Pending != len(c.ids) || empty.Best.Learner != nil {
			t.Errorf("%s: before any trial, got %+v", name, empty)
		}
		for trial := range slices.Backward(c.ids) {
			c.work(t.Context(), trial)
		}
		// As text, since a failed cell holds NaN.
		want := fmt.Sprintf("%#v", *Must(search(t.Context())))
		for _, merged := range []*Search{Must(search(c.submit(t.Context()))), Must(Replay(c.submit(t.Context()), data, c.plan))} {
			if got := fmt.Sprintf("%#v", *merged); got != want {
				t.Errorf("%s: merged to\n%s\nwant\n%s", name, got, want)
			}
		}
	}
}

func TestAPartialSearchAveragesWhatIsFinished(t *testing.T) {
	data, p, ks := Must(dataset.Load("sonar")), repeated(Labels(10), 3), Over("k", 1, 5)
	whole, c := Must(GridSearch(t.Context(), data, p, baseline.KNN(1), ks)), &cluster{kept: map[string][]byte{}}
	Must(GridSearch(c.submit(t.Context()), data, p, baseline.KNN(1), ks))
	c.work(t.Context(), 1)
	if s := Must(Replay(c.submit(t.Context()), data, c.plan)); s.Pending != 5 || s.Best.String() != "k=5" || !math.IsNaN(s.Cells[0].Validation) ||
		s.Cells[0].Test.Err() != nil || !math.IsNaN(s.Results.Scores[0].Accuracy) {
		t.Errorf("after one trial, got %+v", s)
	}
	c.work(t.Context(), 0)
	c.work(t.Context(), 2)
	s, first := Must(Replay(c.submit(t.Context()), data, c.plan)), whole.Cells[0].Test.Trials
	if s.Cells[0].Validation != (first[0].Validation+first[1].Validation)/2 || s.Results.Scores[0].Accuracy != whole.Results.Scores[0].Trials[0].Accuracy {
		t.Errorf("after three trials, got %+v", s)
	}
}

func TestWhatASweepRefuses(t *testing.T) {
	data, p, c := numberLine(), Labels(5), &cluster{kept: map[string][]byte{}}
	ctx := c.submit(t.Context())
	Must(GridSearch(ctx, data, p, baseline.KNN(1), Over("k", 1)))
	c.kept[c.ids[2]] = []byte("{}")
	answering := func(outcomes [][]byte, err error) error {
		return ErrorOf(Replay(grid.WithRunner(ctx, func(context.Context, grid.Search, *dataset.Data) ([][]byte, error) { return outcomes, err }), data, c.plan))
	}
	WantErrors(t, map[string]error{
		"split 3: its stored result is damaged": ErrorOf(Replay(ctx, data, c.plan)),
		"not the one that the plan":             ErrorOf(Replay(ctx, Must(dataset.Load("iris")), c.plan)),
		"the plan is damaged":                   ErrorOf(Replay(ctx, data, c.plan[:50])),
		"of version 2":                          ErrorOf(Replay(ctx, data, bytes.Replace(c.plan, []byte(`"version":1`), []byte(`"version":2`), 1))),
		"threshold cannot go to another":        ErrorOf(GridSearch(ctx, data, p, threshold{}, Over("cut", 1))),
		"only GridSearch and RandomSearch":      ErrorOf(Curve(ctx, data, p, baseline.KNN(1))),
		"0 outcomes for 10 trials":              answering(nil, nil),
		"no cluster":                            answering(nil, errors.New("no cluster")),
	})
}
