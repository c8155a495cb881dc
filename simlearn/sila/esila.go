package sila

import (
	"cmp"
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// Projection says when eSiLA projects on the PSD cone.
type Projection string

// The times to project.
const (
	EachUpdate Projection = "update" // A, after every update
	AtEnd      Projection = "end"    // only the mean of the matrices, once
)

// ESiLASettings is eSiLA as a learner: SiLA under the cosine, with its matrix projected on the cone of
// positive semidefinite matrices. Start from [ESiLA]. The settings that [Settings] has too mean the same.
type ESiLASettings struct {
	Label   string        `json:"label"`
	K       int           `json:"k"`
	Epochs  int           `json:"epochs"`
	Form    simlearn.Form `json:"form"` // symmetric or diagonal
	Rule    Rule          `json:"rule"`
	Initial Initial       `json:"initial"`
	Rate    float64       `json:"rate"`
	Project Projection    `json:"project"`
	Scale   dataset.Scale `json:"scale"`
	Shuffle bool          `json:"shuffle"`
	Seed    uint64        `json:"seed"`
}

// ESiLA returns "esila": the settings of [Default], with a projection after every update.
func ESiLA() ESiLASettings {
	s := Default()
	return ESiLASettings{
		Label: "esila", K: s.K, Epochs: s.Epochs, Form: s.Form, Rule: s.Rule, Initial: s.Initial,
		Rate: s.Rate, Project: EachUpdate, Scale: s.Scale, Shuffle: s.Shuffle, Seed: s.Seed,
	}
}

// Name returns the label.
func (s ESiLASettings) Name() string { return cmp.Or(s.Label, "esila") }

// Grid returns the default tuning grid.
func (s ESiLASettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{
		{Setting: "scale", Values: []any{dataset.ScaleStandard, dataset.ScaleNone}},
		{Setting: "rate", Values: []any{0.01, 0.1, 1.0}},
	}
}

func (s ESiLASettings) sila() Settings {
	return Settings{
		Label: s.Name(), K: s.K, Epochs: s.Epochs, Form: s.Form, Metric: simlearn.Cosine, Rule: s.Rule,
		Initial: s.Initial, Rate: s.Rate, Scale: s.Scale, Shuffle: s.Shuffle, Seed: s.Seed,
	}
}

// Check reports the first invalid setting.
func (s ESiLASettings) Check() error {
	return cmp.Or(check.OneOf("form", s.Form, simlearn.Diagonal, simlearn.Symmetric), check.OneOf("project", s.Project, EachUpdate, AtEnd), s.sila().Check())
}

// Fit runs every epoch and returns a [*PSDModel].
func (s ESiLASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	r, err := s.sila().newRun(train)
	if err != nil {
		return nil, err
	}
	e := projectedRun{Run: r, project: s.Project == EachUpdate, a: r.journal.origin().a}
	e.mean = newMean(e.a)
	ctx, record := track(ctx, r.train, false)
	ctx, stop := pace.Watch(ctx, s.Name(), len(r.train.Features), pace.PCA)
	defer stop()
	if err := withIndex(ctx, r.train.Labeled, r.train.Y, func(index simlearn.Index) error { return e.finish(ctx, index) }); err != nil {
		return nil, err
	}
	record()
	a := e.mean.over(r.steps)
	if _, err := clip(ctx, a, 0); err != nil {
		return nil, err
	}
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: s, Updates: e.updates}, K: s.K, Rule: s.Rule, Title: meanTitle}
	return asModel(newPSDModel(ctx, meta, r.train, a))
}

// projectedRun takes its rows and their order from a SiLA run, but keeps no journal.
type projectedRun struct {
	*Run
	project bool
	a       exact.Matrix
	mean    *mean
	updates int
}

// finish has the backend run plain SiLA ahead, and keeps its work up to the first update that a
// projection changes. The stretches grow while A stays inside the cone, and shrink when it does not.
func (e *projectedRun) finish(ctx context.Context, index simlearn.Index) error {
	if err := findInAdvance(ctx, index, e.train, "finding targets", &e.targets, e.settings.K, simlearn.SameClass, nil); err != nil {
		return err
	}
	const shortest = 6
	longest, task := e.rowsBetweenReports(), e.train.Method+" rows"
	simlearn.Report(ctx, simlearn.Progress{Task: task, Total: e.lastStep()})
	for length := shortest; e.steps < e.lastStep(); {
		rows := e.rowsFrom(e.steps)
		rows = rows[:min(len(rows), length)]
		log, err := index.Train(ctx, simlearn.Stretch{A: e.a.Gonum(), Form: e.settings.Form, Rate: e.settings.Rate, Rows: rows, Targets: e.targets})
		if err != nil {
			return err
		}
		kept, err := e.replay(ctx, rows, log.Updates)
		if err != nil {
			return err
		}
		e.steps, length = e.steps+kept, min(longest, max(shortest, 2*kept))
		simlearn.Report(ctx, simlearn.Progress{Task: task, Done: e.steps, Total: e.lastStep()})
	}
	return nil
}

// replay applies the updates of a stretch, and returns how many of its rows hold.
func (e *projectedRun) replay(ctx context.Context, rows []int, updates []simlearn.Update) (kept int, err error) {
	for _, u := range updates {
		row, projected := rows[u.Position], false
		e.journal.rows.Update(e.a, e.settings.Form, e.settings.Rate, row, e.targets[row][:len(u.Impostors)], u.Impostors)
		if e.project {
			projected, err = clip(ctx, e.a, 0)
		}
		e.mean.change(e.steps+u.Position, e.a)
		e.updates++
		if err = cmp.Or(err, ctx.Err()); projected || err != nil {
			return u.Position + 1, err
		}
	}
	return len(rows), nil
}
