package sila

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

type adaptiveRunMeta struct {
	Settings AdaptiveSettings `json:"settings"`
	frame.Source
	Backend string `json:"backend"`
	Spacing int    `json:"spacing"`
}

// MarshalBinary returns the run's progress, without its data.
func (r *AdaptiveRun) MarshalBinary() ([]byte, error) {
	if r.train == nil {
		return nil, frame.ErrNotStarted
	}
	var origin, matrices []float64
	if r.origin.current != nil {
		origin = r.origin.current.RawMatrix().Data
		for _, state := range append(slices.Clip(r.checkpoints), r.head) {
			matrices = append(append(matrices, state.current.RawMatrix().Data...), state.sum.RawMatrix().Data...)
		}
	}
	var w archive.Writer
	w.Ints("violators", r.violators, 1)
	w.Floats("checkpoints", matrices, 2*r.outputs*r.inputs())
	if r.settings.Rank > 0 { // finding it again would take a PCA in every cell
		w.Floats("origin", origin, r.inputs())
	}
	settings := r.settings
	settings.Batches = max(settings.Batches, r.head.step)
	return w.Finish(adaptiveRunKind, adaptiveRunMeta{settings, r.base.Source, r.train.Backend, r.spacing})
}

// UnmarshalBinary replaces the run's progress with that of a run with the same settings and data.
// Batches may differ. Steps beyond this run's last are out of its reach, but it saves them again.
func (r *AdaptiveRun) UnmarshalBinary(content []byte) error {
	if r.train == nil {
		return errNotStarted
	}
	var meta adaptiveRunMeta
	file := archive.Open(content)
	file.Meta(adaptiveRunKind, &meta)
	savedLast := meta.Settings.Batches
	meta.Settings.Batches = r.settings.Batches
	file.Fail(frame.SameRun(meta.Settings, r.settings, meta.Source, r.base.Source))
	violators := file.Ints("violators", archive.Any, 1, 0, len(r.train.Y)+1)
	if !file.Require(len(violators) <= savedLast && meta.Spacing > 0, "its steps and lists disagree") {
		return file.Err()
	}
	size, count, origin := r.outputs*r.inputs(), len(violators)/meta.Spacing+1, r.origin
	matrix := func(values []float64) *mat.Dense { return mat.NewDense(r.outputs, r.inputs(), values) }
	if r.settings.Rank > 0 {
		switch values := file.Floats("origin", archive.Any, r.inputs()); {
		case len(values) == 0 && len(violators) == 0: // it was saved before its first map was found
			origin, count = adaptiveState{}, 0
		case file.Require(len(values) == size, "origin has the wrong shape"):
			origin = startingFrom(matrix(values))
		}
	}
	head, states := origin, []adaptiveState(nil)
	for values := range slices.Chunk(file.Floats("checkpoints", count, 2*size), 2*size) {
		head = adaptiveState{min(len(violators), (len(states)+1)*meta.Spacing), matrix(values[:size]), matrix(values[size:])}
		states = append(states, head)
	}
	if file.Err() == nil {
		r.origin, r.checkpoints, r.head = origin, states[:max(0, count-1)], head
		r.spacing, r.violators, r.train.Backend = meta.Spacing, violators, meta.Backend
		r.thinCheckpoints()
	}
	return file.Err()
}

// thinCheckpoints widens the spacing of a short run's file, at which a long run would fill the memory.
func (r *AdaptiveRun) thinCheckpoints() {
	r.spacing *= (r.leastSpacing()-1)/r.spacing + 1
	r.checkpoints = slices.DeleteFunc(r.checkpoints, func(s adaptiveState) bool { return s.step%r.spacing != 0 })
}
