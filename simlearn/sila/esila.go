package sila

import (
	"cmp"
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/search"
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
	Epochs  int           `json:"epochs" limit:"epoch"`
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

// Fit returns a [*PSDModel].
func (s ESiLASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an epoch.
func (s ESiLASettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// esila takes its rows and their order from a SiLA run, but keeps no journal.
type esila struct {
	State averaged

	settings ESiLASettings
	run      *Run
}

// Begin makes the settings a [fit.Method].
func (s ESiLASettings) Begin(_ context.Context, train *dataset.Data) (fit.Algorithm, error) {
	r, err := s.sila().newRunOn(train, frame.Takes{})
	if err == nil && s.Form != simlearn.Diagonal {
		err = r.train.CheckSquare(8, "set form=diagonal")
	}
	if err != nil {
		return nil, err
	}
	a := r.journal.origin().a
	return &esila{State: averaged{A: a, Mean: newMean(a)}, settings: s, run: r}, nil
}

// Step has the backend run plain SiLA ahead, and keeps its work up to the first update that a
// projection changes. The stretches grow while A stays inside the cone, and shrink when it does not.
func (e *esila) Step(ctx context.Context, epoch int) (simlearn.Stop, error) {
	const shortest = 6
	r, s, count := e.run, &e.State, e.run.StepsPerEpoch()
	return "", r.resident.Use(ctx, search.BackendOf(ctx), func(index simlearn.Index) error {
		if err := findInAdvance(ctx, index, r.train, "finding targets", &r.targets, r.settings.K, simlearn.SameClass, nil); err != nil {
			return err
		}
		for length := shortest; s.Seen < epoch*count; {
			simlearn.Report(ctx, simlearn.Progress{Done: s.Seen % count, Total: count})
			rows := r.rowsFrom(s.Seen)
			rows = rows[:min(len(rows), length)]
			stretch := simlearn.Stretch{A: s.A.Gonum(), Form: r.settings.Form, Rate: r.settings.Rate, Rows: rows, Targets: r.targets}
			log, err := index.Train(ctx, stretch)
			if err != nil {
				return err
			}
			kept, err := e.replay(ctx, rows, log.Updates)
			if err != nil {
				return err
			}
			s.Seen += kept
			length = min(r.rowsBetweenReports(), max(shortest, 2*kept))
		}
		return nil
	})
}

// replay applies the updates of a stretch, and returns how many of its rows hold.
func (e *esila) replay(ctx context.Context, rows []int, updates []simlearn.Update) (kept int, err error) {
	r, s := e.run, &e.State
	for _, u := range updates {
		row, projected := rows[u.Position], false
		r.journal.rows.Update(s.A, r.settings.Form, r.settings.Rate, row, r.targets[row][:len(u.Impostors)], u.Impostors)
		if e.settings.Project == EachUpdate {
			projected, err = clip(ctx, s.A, 0)
		}
		s.changed(s.Seen + u.Position)
		err = cmp.Or(err, ctx.Err())
		if projected || err != nil {
			return u.Position + 1, err
		}
	}
	return len(rows), nil
}

func (e *esila) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	s, a := e.settings, e.State.Mean.over(e.State.Seen)
	if _, err := clip(ctx, a, 0); err != nil {
		return nil, err
	}
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: s, Updates: e.State.Updates}, K: s.K, Rule: s.Rule, Title: meanTitle}
	return asModel(newPSDModel(ctx, meta, finished(ctx, e.run.train), a))
}
