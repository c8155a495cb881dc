package jsl

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

const modelKind = "jsl model"

func init() { registry.AddModel[Model](modelKind) }

type savedModel struct {
	modelMeta
	Members []savedMember `json:"members,omitempty"`
}

// savedMember is what the members of a blend do not share.
type savedMember struct {
	Settings  Settings      `json:"settings"`
	Weight    float64       `json:"weight"`
	Objective float64       `json:"objective"`
	Stop      simlearn.Stop `json:"stop"`
	Variance  float64       `json:"variance,omitempty"`
	Notes     []string      `json:"notes,omitempty"`
}

// memberSuffix ends the names of a member's arrays. The first member's are the model's own.
func memberSuffix(member int) string {
	if member == 0 {
		return ""
	}
	return "_" + strconv.Itoa(member)
}

// MarshalBinary returns the saved form, which keeps only the landmarks in use.
func (m *Model) MarshalBinary() ([]byte, error) {
	if len(m.a) == 0 {
		return nil, frame.ErrNotFitted
	}
	if m.kernel.own != nil && m.meta.Objects == nil {
		return nil, errors.New("the model calls a similarity of your own, which no file can hold; fit it again, or save a run from Start, " +
			"or fit bbs on dataset.NewValues, whose model saves")
	}
	var w archive.Writer
	err := m.writeArrays(&w, "")
	saved, isShaped := savedModel{modelMeta: m.meta}, m.shaper != nil
	for i, member := range m.members {
		meta := member.Model.meta
		saved.Members = append(saved.Members, savedMember{meta.Settings, member.Weight, meta.Objective, meta.Stop, meta.Variance, meta.Notes})
		isShaped = isShaped || member.Model.shaper != nil
		if i > 0 && err == nil {
			err = member.Model.writeArrays(&w, memberSuffix(i))
		}
	}
	if err != nil {
		return nil, err
	}
	if isShaped {
		w.Matrix("anchors", m.anchors.(*mat.Dense))
	}
	return w.Finish(modelKind, saved)
}

func (m *Model) writeArrays(w *archive.Writer, suffix string) error {
	var used []int
	for _, alpha := range m.alpha {
		used = append(used, alpha.landmarks...)
	}
	slices.Sort(used)
	if used = slices.Compact(used); len(used) == 0 {
		used = []int{0}
	}
	var values []float64
	for _, alpha := range m.alpha {
		dense := alpha.dense(m.kernel.count())
		for _, j := range used {
			values = append(values, dense[j])
		}
	}
	_, d := m.kernel.landmarks.Dims()
	err := compare.Write(w, "landmarks"+suffix, compare.Pick(m.kernel.landmarks, used))
	w.Floats("a"+suffix, slices.Concat(m.a...), d)
	w.Floats("alpha"+suffix, values, len(used))
	return err
}

// UnmarshalBinary reads the saved form.
func (m *Model) UnmarshalBinary(content []byte) error {
	var saved savedModel
	r := modelReader{Reader: archive.Open(content), shapers: map[Shape]shaper{}}
	r.Meta(modelKind, &saved)
	r.Fail(saved.Settings.Check())
	r.Require(saved.IsSound() && saved.IsTieOrder(saved.TieOrder), "its features, classes and scaling disagree")
	r.Require(saved.Offsets == nil || len(saved.Offsets) == saved.Problems(), "its offsets and classes disagree")
	loaded := r.fit(saved.modelMeta, "")
	var members []Member
	var weights []float64
	for i, member := range saved.Members {
		meta := modelMeta{Frame: saved.Frame, TieOrder: saved.TieOrder, Settings: member.Settings, Objective: member.Objective, Stop: member.Stop, Variance: member.Variance}
		meta.Notes, meta.Calibration = member.Notes, simlearn.Calibration{}
		r.Fail(member.Settings.Check())
		members, weights = append(members, Member{member.Settings, member.Weight, r.fit(meta, memberSuffix(i))}), append(weights, member.Weight)
	}
	if !r.Require(members == nil || slices.Min(weights) > 0 && math.Abs(floats.Sum(weights)-1) < 1e-9, "its members' weights do not sum to 1") {
		return r.Err()
	}
	for _, member := range members {
		member.Model.anchors = r.anchors
	}
	*m = *loaded
	m.members, m.anchors = members, r.anchors
	return nil
}

// modelReader reads the fits in one file, and refits each of their shapes once.
type modelReader struct {
	*archive.Reader
	anchors mat.Matrix
	shapers map[Shape]shaper
}

// fit returns nil after a fault.
func (r *modelReader) fit(meta modelMeta, suffix string) *Model {
	s := meta.Settings
	m := &Model{meta: meta, kernel: *newKernel(s, meta.Features)}
	m.kernel.variance = meta.Variance
	if !r.Require(s.Similarity != Gaussian || check.Positive("", meta.Variance) == nil, "its gaussian has no variance") {
		return nil
	}
	d, problems := len(m.columns()), meta.Problems()
	m.kernel.landmarks = r.landmarks(m, "landmarks"+suffix)
	if r.Err() != nil {
		return nil
	}
	a, alpha := r.Floats("a"+suffix, problems*m.kernel.size(d)/d, d), r.Floats("alpha"+suffix, problems, m.kernel.count())
	if m.shaper = r.shaper(s.Shape, len(meta.Features)); r.Err() != nil {
		return nil
	}
	m.a = slices.Collect(slices.Chunk(a, m.kernel.size(d)))
	for dense := range slices.Chunk(alpha, m.kernel.count()) {
		m.alpha = append(m.alpha, weightsOf(dense))
	}
	return m
}

// landmarks also gives a model of objects its similarity.
func (r *modelReader) landmarks(m *Model, name string) mat.Matrix {
	s, own := m.meta.Settings, m.meta.Objects
	if objects.Are(m.meta.Kind) || s.isOnObjects() || own != nil {
		if !r.Require(own != nil && s.isOnObjects() && own.CheckObjects(m.meta.Kind) == nil, "its similarity and rows disagree") {
			return nil
		}
		m.kernel.own = *own
	}
	if !m.meta.IsDense(mostNarrow) {
		r.Fail(s.checkOn(&frame.Training{Frame: m.meta.Frame}))
		return m.meta.Read(r.Reader, name)
	}
	d := len(m.columns())
	values := r.Floats(name, archive.Any, d)
	if !r.Require(len(values) > 0, name+" is empty") {
		return nil
	}
	return mat.NewDense(len(values)/d, d, values)
}

func (r *modelReader) shaper(shape Shape, features int) shaper {
	if stages, _ := shape.parse(); stages == nil || r.shapers[shape] != nil {
		return r.shapers[shape]
	}
	if r.anchors == nil {
		values := r.Floats("anchors", archive.Any, features)
		count := len(values) / features
		if !r.Require(0 < count && count <= mostAnchors && floats.Norm(values, math.Inf(1)) <= exact.Largest, "its anchors are out of range") {
			return nil
		}
		r.anchors = mat.NewDense(count, features, values)
	}
	fitted, _, err := shape.fit(context.Background(), r.anchors.(*mat.Dense))
	r.Fail(err)
	r.shapers[shape] = fitted
	return fitted
}
