package jsl

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

const runKind = "jsl run"

type runMeta struct {
	Settings Settings `json:"settings"`
	frame.Source
	Backend string          `json:"backend"`
	Stops   []simlearn.Stop `json:"stops"` // by step, then problem
	// Defaults counts the changes to Default before the run began.
	Defaults int `json:"defaults,omitempty"`
}

// MarshalBinary returns the run's progress, without its data.
func (r *Run) MarshalBinary() ([]byte, error) {
	if r.train == nil {
		return nil, frame.ErrNotStarted
	}
	if r.longer != nil {
		return slices.Clone(r.longer), nil
	}
	meta := runMeta{Settings: r.settings, Source: r.base.Source, Backend: r.train.Backend}
	if r.settings == r.started {
		meta.Defaults = 1
	}
	var a, values, objectives []float64
	var places []int
	for at, s := range slices.Concat(r.states...) {
		a, values, objectives = append(a, s.a...), append(values, s.alpha.values...), append(objectives, s.loss, s.objective)
		meta.Stops = append(meta.Stops, s.stop)
		for _, j := range s.alpha.landmarks {
			places = append(places, at, j)
		}
	}
	var w archive.Writer
	w.Ints("landmark_rows", r.landmarkRows, 1)
	w.Floats("a", a, len(r.train.columns))
	w.Ints("alpha_places", places, 2)
	w.Floats("alpha_values", values, 1)
	w.Floats("objectives", objectives, 2)
	return w.Finish(runKind, meta)
}

// asFirstReleased returns the settings that the same program had when Default was firstDefault.
// A setting at today's default may have been left alone or set so, and the saved ones tell which.
func (s Settings) asFirstReleased(saved Settings) Settings {
	now, then := Default(), firstDefault()
	revert(&s.Similarity, now.Similarity, then.Similarity, saved.Similarity)
	revert(&s.Gamma, now.Gamma, then.Gamma, saved.Gamma)
	revert(&s.Tolerance, now.Tolerance, then.Tolerance, saved.Tolerance)
	return s
}

func revert[T comparable](setting *T, now, then, saved T) {
	if *setting == now && saved == then {
		*setting = then
	}
}

// UnmarshalBinary replaces the run's progress with that of a run with the same settings and data.
// MaxRounds may differ. Steps beyond this run's last are out of its reach, but it saves them again.
// A run that was saved under an earlier [Default] loads into one from today's, and goes on as it began.
func (r *Run) UnmarshalBinary(content []byte) error {
	if r.train == nil {
		return errors.New("a saved run holds no data; load it into a run from Start")
	}
	var meta runMeta
	file := archive.Open(content)
	file.Meta(runKind, &meta)
	settings := r.started
	if meta.Defaults == 0 {
		settings = settings.asFirstReleased(meta.Settings)
	}
	meta.Settings.MaxRounds = settings.MaxRounds
	file.Fail(frame.SameRun(meta.Settings, settings, meta.Source, r.base.Source))
	loaded := *r
	if settings != r.settings {
		loaded.problems = nil
		file.Fail(loaded.pose(context.Background(), settings, r.kernel.own))
	}
	if err := loaded.read(file, meta); err != nil {
		return err
	}
	if err := loaded.fitWidth(objects.Remember(context.Background(), r.pairs)); err != nil {
		return err
	}
	loaded.longer = nil
	if loaded.Steps() > 2*settings.MaxRounds {
		loaded.longer = slices.Clone(content)
	}
	loaded.applyLimit()
	*r = loaded
	return nil
}

// applyLimit makes loaded states stop where this run's MaxRounds would have stopped them, and nowhere else.
func (r *Run) applyLimit() {
	last := 2 * r.settings.MaxRounds
	r.states = r.states[:min(len(r.states), last+1)]
	for step, states := range r.states {
		for c, s := range states {
			switch {
			case step < last && s.stop == simlearn.MaxRounds:
				states[c].stop = ""
			case step == last && s.stop == "":
				states[c].stop = simlearn.MaxRounds
			}
		}
	}
}

func (r *Run) read(file *archive.Reader, meta runMeta) error {
	d, count := len(r.train.columns), len(meta.Stops)
	landmarkRows := file.Ints("landmark_rows", archive.Any, 1, 0, compare.Count(r.train.Any))
	size := r.kernel.size(d)
	a, objectives := file.Floats("a", count*size/d, d), file.Floats("objectives", count, 2)
	places := file.Ints("alpha_places", archive.Any, 2, 0, max(count, len(landmarkRows)))
	values := file.Floats("alpha_values", len(places)/2, 1)
	if !file.Require(count%len(r.problems) == 0 && (count == 0 || len(landmarkRows) > 0), "its steps are incomplete") {
		return file.Err()
	}
	if !file.Require(r.kernel.allows(a, d) && floats.Norm(values, math.Inf(1)) <= 2/r.settings.Gamma, "A or α is outside its constraints") {
		return file.Err()
	}
	states := make([]state, count)
	for at := range states {
		states[at] = state{a: a[at*size:][:size], loss: objectives[2*at], objective: objectives[2*at+1], stop: meta.Stops[at]}
	}
	for i, value := range values {
		at, j := places[2*i], places[2*i+1]
		if !file.Require(at < count && j < len(landmarkRows), "a weight belongs to no step or landmark") {
			return file.Err()
		}
		states[at].alpha = weights{append(states[at].alpha.landmarks, j), append(states[at].alpha.values, value)}
	}
	if r.states, r.train.Backend = slices.Collect(slices.Chunk(states, len(r.problems))), meta.Backend; count > 0 {
		r.setLandmarks(landmarksAt(&r.train.Training, landmarkRows))
	}
	return nil
}
