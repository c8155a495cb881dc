package sila

import (
	"errors"
	"slices"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

const (
	modelKind       = "sila model"
	oasisKind       = "oasis model"
	psdKind         = "sila psd model"
	lowRankKind     = "sila low-rank model"
	runKind         = "sila run"
	adaptiveRunKind = "sila-adaptive run"
)

type modelMeta[S any] struct {
	frame.Frame
	Settings S   `json:"settings"`
	Updates  int `json:"updates"`
}

// MarshalBinary returns the saved form.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.classifier.Rows == nil {
		return nil, frame.ErrNotFitted
	}
	var w archive.Writer
	err := m.classifier.WriteAny(&w)
	if m.classifier.Kernel.A == nil {
		w.Floats("a", m.classifier.A.Values, m.classifier.A.Size)
	} else if err == nil {
		err = writeSparseA(&w, &m.classifier)
	}
	if err != nil {
		return nil, err
	}
	kind := modelKind
	if _, isOASIS := m.settings.(OASISSettings); isOASIS {
		kind = oasisKind
	}
	return w.Finish(kind, modelMeta[any]{m.classifier.Frame, m.settings, m.updates})
}

// UnmarshalBinary reads the saved form.
func (m *Model) UnmarshalBinary(content []byte) error {
	file := archive.Open(content)
	if file.Kind() == oasisKind {
		return readModel[OASISSettings](m, file, oasisKind)
	}
	return readModel[Settings](m, file, modelKind)
}

func readModel[S bilinearSettings](m *Model, file *archive.Reader, kind string) error {
	var meta modelMeta[S]
	file.Meta(kind, &meta)
	file.Fail(meta.Settings.Check())
	k, rule, metric, form := meta.Settings.predictor()
	c := nearest.Classifier{Frame: meta.Frame, K: k, BySum: rule == SkNN}
	c.ReadAny(file, compare.Kernel{Measure: metric})
	if c.Kind == dataset.KindDense {
		c.A = nearest.ReadSquare(file, "a", len(meta.Features), form == simlearn.Diagonal)
	} else {
		c.Kernel.A = readSparseA(file, &c, form)
	}
	if file.Err() == nil {
		*m = Model{settings: meta.Settings, updates: meta.Updates, classifier: c}
	}
	return file.Err()
}

func init() {
	registry.AddModel[Model](modelKind, oasisKind)
	registry.AddModel[PSDModel](psdKind, lowRankKind)
}

var errNotStarted = errors.New("a saved run holds no data; load it into a run from Start")

type runMeta struct {
	Settings Settings `json:"settings"`
	frame.Source
	Backend string `json:"backend"`
	Steps   int    `json:"steps"`
	Spacing int    `json:"spacing"`
}

// padding fills out a list of rows that is shorter than its array is wide.
const padding = -1

func writeLists(w *archive.Writer, name string, lists [][]int, width int) {
	values := slices.Repeat([]int{padding}, len(lists)*width)
	for i, list := range lists {
		copy(values[i*width:], list)
	}
	w.Ints(name, values, width)
}

func (r *Run) readLists(file *archive.Reader, name string, count, width int) (lists [][]int) {
	for list := range slices.Chunk(file.Ints(name, count, width, padding, r.StepsPerEpoch()), width) {
		if end := slices.Index(list, padding); end >= 0 {
			list = list[:end]
		}
		lists = append(lists, list)
	}
	return lists
}

// listWidths returns how long a list of targets or impostors, and one of candidates, can be.
func (r *Run) listWidths() (neighbors, candidates int) {
	return min(r.settings.K, r.StepsPerEpoch()), max(1, min(r.settings.Cached, r.StepsPerEpoch()))
}

// MarshalBinary returns the run's progress, without its data.
func (r *Run) MarshalBinary() ([]byte, error) {
	if r.train == nil {
		return nil, frame.ErrNotStarted
	}
	j := r.journal
	steps, impostors := make([]int, len(j.entries)), make([][]int, len(j.entries))
	for i, e := range j.entries {
		steps[i], impostors[i] = e.step, e.impostors
	}
	matrices := make([]float64, 0, 2*(len(j.checkpoints)+1)*len(j.head.a.Values))
	for _, p := range append(slices.Clip(j.checkpoints), j.head) {
		matrices = append(append(matrices, p.a.Values...), p.earlier.Values...)
	}
	var w archive.Writer
	k, cached := r.listWidths()
	writeLists(&w, "targets", r.targets, k)
	writeLists(&w, "candidates", r.candidates, cached)
	w.Ints("update_steps", steps, 1)
	writeLists(&w, "impostors", impostors, k)
	if j.sparse == nil {
		w.Floats("checkpoints", matrices, 2*len(j.head.a.Values))
	}
	settings := r.settings
	epochsBegun := (r.steps + r.StepsPerEpoch() - 1) / r.StepsPerEpoch()
	settings.Epochs = max(settings.Epochs, epochsBegun)
	return w.Finish(runKind, runMeta{settings, r.base.Source, r.train.Backend, r.steps, j.spacing})
}

// UnmarshalBinary replaces the run's progress with that of a run with the same settings and data.
// Epochs may differ. Steps beyond this run's last are out of its reach, but it saves them again.
func (r *Run) UnmarshalBinary(content []byte) error {
	if r.train == nil {
		return errNotStarted
	}
	var meta runMeta
	file := archive.Open(content)
	file.Meta(runKind, &meta)
	savedLast := meta.Settings.Epochs * r.StepsPerEpoch()
	meta.Settings.Epochs = r.settings.Epochs
	file.Fail(frame.SameRun(meta.Settings, r.settings, meta.Source, r.base.Source))
	k, cached := r.listWidths()
	targets, candidates := r.readLists(file, "targets", archive.Any, k), r.readLists(file, "candidates", archive.Any, cached)
	steps := file.Ints("update_steps", archive.Any, 1, 0, meta.Steps)
	impostors := r.readLists(file, "impostors", len(steps), k)

	count, wanted := r.StepsPerEpoch(), min(1, r.settings.Cached)*r.StepsPerEpoch()
	complete := len(targets) == count && len(candidates) == wanted && !slices.ContainsFunc(candidates, func(list []int) bool { return len(list) == 0 })
	unstarted := meta.Steps == 0 && len(targets) <= count && len(candidates) <= wanted
	if !file.Require((complete || unstarted) && 0 <= meta.Steps && meta.Steps <= savedLast && meta.Spacing > 0 && slices.IsSorted(steps), "its steps and lists disagree") {
		return file.Err()
	}
	j := r.journal.emptied()
	for t, step := range steps {
		row := r.rowsFrom(step)[0]
		if !file.Require(len(impostors[t]) <= len(targets[row]), "an update has more impostors than targets") {
			return file.Err()
		}
		j.entries = append(j.entries, entry{step: step, row: row, targets: targets[row][:len(impostors[t])], impostors: impostors[t]})
	}
	if j.sparse == nil {
		j.readCheckpoints(file, meta.Spacing)
	}
	if file.Err() == nil {
		r.targets, r.candidates, r.steps, r.journal, r.train.Backend = targets, candidates, meta.Steps, j, meta.Backend
	}
	return file.Err()
}

func (j *journal) readCheckpoints(file *archive.Reader, spacing int) {
	size := len(j.head.a.Values)
	var positions []position
	for values := range slices.Chunk(file.Floats("checkpoints", len(j.entries)/spacing+1, 2*size), 2*size) {
		p := j.head
		p.t, p.a.Values, p.earlier.Values = min(len(j.entries), (len(positions)+1)*spacing), values[:size], values[size:]
		positions = append(positions, p)
	}
	if last := len(positions) - 1; last >= 0 {
		j.checkpoints, j.head, j.spacing = positions[:last], positions[last], spacing
	}
}
