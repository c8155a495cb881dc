package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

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

// Replay runs the search that a sweep's plan describes, on the rows that it was planned for.
// It is how the processes of a sweep agree on their trials; a notebook has no need of it.
func Replay(ctx context.Context, data *dataset.Data, plan []byte) (*Search, error) {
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
	if p.Draws != 0 {
		return RandomSearch(ctx, data, p.Protocol, learner, p.Draws, axesOf(p.Axes)...)
	}
	return GridSearch(ctx, data, p.Protocol, learner, axesOf(p.Axes)...)
}

// runBy leaves a search's trials to a runner, and fills in those that it has.
func (b *batch) runBy(ctx context.Context, runner grid.Runner, learner simlearn.Learner, axes []simlearn.Axis, draws int) error {
	first := b.jobs[0]
	spec, isPlain := specOf(learner)
	ids := make([]string, len(b.jobs))
	for i := 0; i < len(ids) && isPlain; i++ {
		ids[i], isPlain = b.jobs[i].id()
	}
	if !isPlain {
		return fmt.Errorf("%s cannot go to another process: a sweep takes goodsim's methods and those given to fit.Register, "+
			"with settings that JSON can hold; run this search here", learner.Name())
	}
	plan, err := json.Marshal(searchPlan{planVersion, first.fingerprint(), first.results.Protocol, spec, plainAxes(axes), draws})
	if err != nil {
		return err
	}
	lines, runErr := runner(ctx, grid.Search{Plan: plan, Data: first.data, IDs: ids, Run: b.runSome})
	if runErr != nil && lines == nil {
		return runErr
	}
	if len(lines) != len(ids) {
		return fmt.Errorf("the sweep gave %d outcomes for %d trials", len(lines), len(ids))
	}
	outcomes := make([]outcome, len(lines))
	for i, line := range lines {
		if line == nil {
			outcomes[i].Trial = pendingTrial()
		} else if outcomes[i], err = decodeOutcome(line); err != nil {
			return b.jobs[i].describe(err)
		}
	}
	return b.end(ctx, outcomes, runErr)
}

func (b *batch) runSome(ctx context.Context, trials []int, keep func(trial int, outcome []byte) error) error {
	jobs := make([]job, len(trials))
	for i, trial := range trials {
		if trial < 0 || trial >= len(b.jobs) {
			return fmt.Errorf("there is no trial %d among %d", trial, len(b.jobs))
		}
		jobs[i] = b.jobs[trial]
	}
	return runJobs(ctx, jobs, func(i int, o outcome) error {
		line, err := o.encode()
		if err != nil {
			return err
		}
		return keep(trials[i], line)
	})
}
