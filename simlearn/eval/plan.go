package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

const planVersion = 1

// searchPlan is a call of GridSearch or RandomSearch as plain data.
type searchPlan struct {
	Version  int         `json:"version"`
	Data     string      `json:"data"` // its fingerprint
	Protocol Protocol    `json:"protocol"`
	Learner  learnerSpec `json:"learner"`
	Axes     []plainAxis `json:"axes"`
	Draws    int         `json:"draws,omitempty"` // 0 for a grid
}

// Plan is a grid or random search laid out as trials, so that any process can run some, and one can merge them.
// It is what a sweep is made of; a notebook has no need of it.
type Plan struct {
	learner simlearn.Learner
	draws   int
	batch   batch
	results *Search // which the batch fills in
	chosen  Score
	text    []byte
	ids     []string
}

// Replay reads a plan and runs it as [GridSearch] does.
func Replay(ctx context.Context, data *dataset.Data, plan []byte) (*Search, error) {
	p, err := ReadPlan(ctx, data, plan)
	return p.search(ctx, err)
}

// ReadPlan lays out again the search that [Plan.Text] describes, on the rows that it was planned for.
func ReadPlan(ctx context.Context, data *dataset.Data, plan []byte) (*Plan, error) {
	var p searchPlan
	if err := json.Unmarshal(plan, &p); err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	if p.Version != planVersion {
		return nil, fmt.Errorf("the plan is of version %d, and this goodsim knows version %d", p.Version, planVersion)
	}
	if p.Data != data.Fingerprint() {
		return nil, errors.New("the data is not the one that the plan was made for")
	}
	learner, err := p.Learner.learner()
	if _, isUnknown := errors.AsType[registry.UnknownLearner](err); isUnknown {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	for _, m := range p.Protocol.Measures {
		if m.check() != nil {
			return nil, registry.UnknownLearner{Kind: registry.MeasureKind(m.Name)}
		}
	}
	var read *Plan
	if p.Draws != 0 {
		read, err = planDraws(ctx, data, p.Protocol, learner, p.Draws, axesOf(p.Axes))
	} else {
		read, err = planGrid(ctx, data, p.Protocol, learner, axesOf(p.Axes))
	}
	if err != nil {
		return nil, err
	}
	return read, read.write()
}

// search runs a plan that was made without an error, here or by the sweep that ctx names.
func (p *Plan) search(ctx context.Context, err error) (*Search, error) {
	if err != nil {
		return nil, err
	}
	runner := grid.RunnerOf(ctx)
	if runner == nil {
		return p.finish(p.batch.run(ctx))
	}
	if err := p.write(); err != nil {
		return nil, err
	}
	outcomes, err := runner(ctx, p, p.batch.jobs[0].data)
	if err != nil && outcomes == nil {
		return nil, err
	}
	return p.merge(ctx, outcomes, err)
}

func (p *Plan) finish(err error) (*Search, error) {
	s := p.results
	s.Results.Scores = []Score{p.chosen}
	if err != nil {
		return s.soFar(p.batch.partial), err
	}
	if err := s.summarise(); err != nil {
		return nil, err
	}
	return s, nil
}

// write makes the plan's text and the trials' ids.
func (p *Plan) write() (err error) {
	jobs := p.batch.jobs
	spec, isPlain := specOf(p.learner)
	p.ids = make([]string, len(jobs))
	for i := 0; i < len(jobs) && isPlain; i++ {
		p.ids[i], isPlain = jobs[i].id()
	}
	if !isPlain {
		return fmt.Errorf("%s cannot go to another process: a sweep takes goodsim's methods and those given to fit.Register, "+
			"with settings that JSON can hold; run this search here", p.learner.Name())
	}
	s := p.results
	p.text, err = json.Marshal(searchPlan{planVersion, jobs[0].fingerprint(), s.Results.Protocol, spec, plainAxes(s.Axes), p.draws})
	return err
}

// Text is the plan as JSON.
func (p *Plan) Text() []byte { return p.text }

// IDs names each trial by a hash of its settings, split and data. Trials on one split are next to each other.
func (p *Plan) IDs() []string { return p.ids }

// Run runs the trials at the given places in IDs, on all cores, and gives keep each outcome as a line of JSON.
// Calls to keep may overlap. A trial that fails has an outcome too.
func (p *Plan) Run(ctx context.Context, trials []int, keep func(trial int, outcome []byte) error) error {
	jobs := make([]job, len(trials))
	for i, trial := range trials {
		if trial < 0 || trial >= len(p.ids) {
			return fmt.Errorf("there is no trial %d among %d", trial, len(p.ids))
		}
		jobs[i] = p.batch.jobs[trial]
	}
	return runJobs(ctx, jobs, func(i int, o outcome) error {
		line, err := o.encode()
		if err != nil {
			return err
		}
		return keep(trials[i], line)
	})
}

// Merge makes the search of an outcome for each trial, or nil for one that is pending. Call it once.
func (p *Plan) Merge(outcomes [][]byte) (*Search, error) {
	return p.merge(context.Background(), outcomes, nil)
}

func (p *Plan) merge(ctx context.Context, lines [][]byte, runErr error) (_ *Search, err error) {
	if len(lines) != len(p.ids) || lines == nil {
		return nil, fmt.Errorf("the sweep gave %d outcomes for %d trials", len(lines), len(p.ids))
	}
	outcomes := slices.Repeat([]outcome{{Trial: pendingTrial()}}, len(lines))
	for i, line := range lines {
		if line != nil {
			outcomes[i], err = decodeOutcome(line)
		}
		if err != nil {
			return nil, p.batch.jobs[i].describe(err)
		}
	}
	return p.finish(p.batch.end(ctx, outcomes, runErr))
}
