package fit

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

const runKind = "kit run"

type runMeta struct {
	Method   string          `json:"method"`
	Settings json.RawMessage `json:"settings"`
	Code     string          `json:"code,omitempty"`
	frame.Source
	record
	Checkpoints []int `json:"checkpoints"` // their steps
}

func stateName(step int) string { return fmt.Sprintf("state_%d.gob", step) }

// MarshalBinary returns the run's progress, without its data.
func (r *Run) MarshalBinary() ([]byte, error) {
	if r.method == nil {
		return nil, errNotStarted
	}
	settings, err := json.Marshal(r.method)
	if err != nil {
		return nil, err
	}
	meta := runMeta{Method: r.method.Name(), Settings: settings, Code: r.code, Source: r.base.Source, record: r.done}
	var w archive.Writer
	for _, c := range r.checkpoints {
		meta.Checkpoints = append(meta.Checkpoints, c.step)
		w.Bytes(stateName(c.step), c.state)
	}
	return w.Finish(runKind, meta)
}

// UnmarshalBinary replaces the run's progress with that of a run with the same settings and data.
// The limit may differ. Steps beyond this run's last are out of its reach, but it saves them again.
func (r *Run) UnmarshalBinary(content []byte) error {
	if r.method == nil {
		return errNotStarted
	}
	var meta runMeta
	file := archive.Open(content)
	file.Meta(runKind, &meta)
	if file.Require(meta.Reached >= 0, "its number of steps is negative") {
		file.Fail(r.checkSame(meta))
	}
	var checkpoints []checkpoint
	previous := 0
	for _, step := range meta.Checkpoints {
		file.Require(previous < step && step <= meta.Reached, "its steps and checkpoints disagree")
		state := file.Bytes(stateName(step))
		file.Require(len(state) > 0, "a checkpoint is empty")
		checkpoints, previous = append(checkpoints, checkpoint{step, state}), step
	}
	if file.Err() == nil {
		r.done, r.checkpoints, r.at = meta.record, checkpoints, lost
	}
	return file.Err()
}

func (r *Run) checkSame(meta runMeta) error {
	if meta.Method != r.method.Name() {
		return fmt.Errorf("the saved run is of %s, not %s", meta.Method, r.method.Name())
	}
	if meta.Code != r.code && meta.Code != "" && r.code != "" {
		return errors.New("the saved run was made before an edit to the code of " + meta.Method)
	}
	present, _ := json.Marshal(r.method) // Start has tried it
	then, thenErr := r.settingsFrom(meta.Settings)
	now, nowErr := r.settingsFrom(present)
	if err := errors.Join(thenErr, nowErr); err != nil {
		return fmt.Errorf("the saved run has other settings: %w", err)
	}
	return frame.SameRun(then, now, meta.Source, r.base.Source)
}

// settingsFrom reads saved settings, but gives them this run's limit.
func (r *Run) settingsFrom(text []byte) (any, error) {
	settings := reflect.New(reflect.Indirect(reflect.ValueOf(r.method)).Type()).Interface()
	if err := json.Unmarshal(text, settings); err != nil {
		return nil, err
	}
	return r.limit.field.With(settings, r.limit.steps)
}
