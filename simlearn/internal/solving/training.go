// Package solving has what the methods that minimise an objective on centred rows share.
package solving

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Training is one fit's checked and scaled data. The fits of a tuning grid share all of it but the Info.
type Training struct {
	frame.Training
	Mean    []float64    // of every row
	Spread  []float64    // each column's standard deviation over every row
	Centred *mat.Dense   // the rows that are learned from, less the mean
	Sparse  *sparse.Rows // in place of Centred, for sparse rows

	grid  *grid.Grid
	key   trainingKey
	used  func() string // names what has computed so far
	Stop  simlearn.Stop
	total int // of its reports of progress
}

type trainingKey struct {
	data  grid.Identity
	scale dataset.Scale
	takes frame.Takes
}

// Settings is what the settings of every method here can do.
type Settings interface {
	Name() string
	Check() error
}

// LinkedSettings tells [Prepare] that a method learns from pairs and triplets, where the data has any.
type LinkedSettings struct{ Settings }

// SparseSettings tells [Prepare] that a method takes sparse rows.
type SparseSettings struct{ Settings }

// Narrow is the most features on which such a method holds them dense, as Newton's method then pays.
const Narrow = 64

// Fit watches over the fit of a method that takes no steps, and gives it the checked and scaled data.
func Fit(ctx context.Context, s Settings, train *dataset.Data, scale dataset.Scale,
	fit func(context.Context, *Training) (simlearn.Model, error),
) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	_, features := train.Dims()
	ctx, stop := pace.WatchSteadily(ctx, s.Name(), features, pace.PCA)
	defer stop()
	ctx, t, err := Prepare(ctx, s, train, scale)
	if err != nil {
		return nil, err
	}
	model, err := fit(ctx, t)
	if err != nil {
		return nil, err
	}
	t.Reporter(ctx, t.total)(t.total)
	return model, nil
}

// Prepare also returns the context to fit in.
func Prepare(ctx context.Context, s Settings, train *dataset.Data, scale dataset.Scale) (context.Context, *Training, error) {
	g := grid.Of(ctx)
	_, isLinked := s.(LinkedSettings)
	_, takesSparse := s.(SparseSettings)
	takes := frame.Takes{Links: isLinked && links.Count(train) > 0, Sparse: takesSparse && train.Kind() != dataset.KindDense, Narrow: Narrow}
	key := trainingKey{g.Identify(train), scale, takes}
	t, err := grid.Once(g, key, func() (Training, error) { return newTraining(train, key) })
	if err != nil {
		return nil, nil, err
	}
	t.grid, t.key, t.Stop = g, key, simlearn.Converged
	t.Method, t.Notes = s.Name(), slices.Clone(t.Notes)
	ctx, t.used = usage.Track(ctx, search.BackendOf(ctx))
	return ctx, &t, ctx.Err()
}

// CheckIterative checks the settings that all iterative solvers have.
func CheckIterative(scale dataset.Scale, rounds int, tolerance float64) error {
	return cmp.Or(frame.CheckScale(scale), check.Between("max_rounds", rounds, 1, 1e9), check.Between("tolerance", tolerance, 0, 1))
}

// CheckK checks a number of neighbours.
func CheckK(k int) error { return check.Between("k", k, 1, math.MaxInt32) }

func newTraining(train *dataset.Data, key trainingKey) (Training, error) {
	scaled, err := frame.PrepareAs("", train, key.scale, key.takes)
	if err != nil {
		return Training{}, err
	}
	t := Training{Training: *scaled}
	t.centre()
	// Each method sets the rows against a margin, a penalty or a prior of about 1.
	if j := floats.MaxIdx(t.Spread); t.Spread[j] > 1e9 || t.Spread[j] > 0 && t.Spread[j] < 1e-9 {
		return Training{}, fmt.Errorf("%s column %q, the widest, varies by about %.3g, which is too far from 1 to learn from; rescale it, or set scale=standard", train.Name, t.Features[j], t.Spread[j])
	}
	return t, nil
}

func (t *Training) centre() {
	var moments []column.Moment
	if t.All == nil {
		moments = column.QuickMoments(t.Any.(*sparse.Rows))
	} else {
		moments = column.Moments(t.All)
	}
	t.Mean, t.Spread = make([]float64, len(moments)), make([]float64, len(moments))
	for j, moment := range moments {
		t.Mean[j], t.Spread[j] = moment.Mean, moment.Deviation
	}
	if t.All != nil {
		t.Centred = Subtract(t.Taught(), t.Mean)
		return
	}
	t.Sparse = t.centreSparse(t.AnyLabeled.(*sparse.Rows))
}

// MostlyZero returns the centred labeled rows in sparse form, if they are held dense but are many, wide and mostly zero, as text is.
func (t *Training) MostlyZero() *sparse.Rows {
	const fewestCells, largestShare = 1e6, 0.02
	values := t.Labeled.RawMatrix().Data
	if len(values) < fewestCells || len(t.Features) <= Narrow {
		return nil
	}
	room := int(largestShare * float64(len(values)))
	for _, value := range values {
		if value != 0 {
			room--
		}
		if room < 0 {
			return nil
		}
	}
	return t.centreSparse(sparse.FromDense(t.Labeled))
}

func (t *Training) centreSparse(labeled *sparse.Rows) *sparse.Rows {
	gapMeans := slices.Clone(t.Mean)
	if labeled.Blank != nil {
		floats.Sub(gapMeans, labeled.Blank)
	}
	return labeled.Gaps().Scaled(gapMeans, Ones(len(gapMeans)), func(j int) float64 { return t.Spread[j] })
}

// Shared computes something once for all the fits of a grid on the same rows.
// The key is whatever else it depends on, and the result must not be changed.
func Shared[T any](t *Training, key any, compute func() (T, error)) (T, error) {
	return grid.Once(t.grid, [2]any{t.key, key}, compute)
}

// StoppedAt returns a copy of t for a model made now, while the fit may go on.
func (t *Training) StoppedAt(ctx context.Context, stop simlearn.Stop) *Training {
	copied := *t
	copied.Notes, copied.Stop = slices.Clone(t.Notes), stop
	copied.used = func() string { return usage.Name(ctx, search.BackendOf(ctx)) }
	if stop == simlearn.MaxRounds {
		copied.Notes = append(copied.Notes, doubt.FitUnfinished.Note(stop))
	}
	return &copied
}

// Descend takes one iteration of a search, which is the whole of a fit.
func Descend(ctx context.Context, problem lbfgs.Problem, s *lbfgs.State) (simlearn.Stop, error) {
	err := problem.Step(ctx, s)
	ReportShare(ctx, s.Share)
	if s.Converged {
		return simlearn.Converged, err
	}
	return "", err
}

// Meta is what a model keeps beside its matrices.
type Meta struct {
	frame.Frame
	Settings  json.RawMessage `json:"settings"`
	Objective float64         `json:"objective"`
	Stop      simlearn.Stop   `json:"stop"`
	// Fused is false in older files, whose products must round as they did, or exact ties would fall otherwise.
	Fused bool `json:"fused,omitempty"`
}

// Multiplier returns the map by which the model applies one of its matrices.
func (m *Meta) Multiplier(l *mat.Dense) linalg.Map {
	if m.Fused {
		return linalg.Dense{Dense: l}
	}
	return dotted{linalg.Dense{Dense: l}}
}

// MetaOf is what a model records of a finished fit.
func (t *Training) MetaOf(s Settings, objective float64) Meta {
	text, _ := json.Marshal(s) // settings are plain, checked values
	t.Backend = t.used()
	return Meta{t.Frame, text, objective, t.Stop, true}
}

// CheckFinite reports a solver's result that overflowed.
func (t *Training) CheckFinite(objective float64, result []float64) error {
	if !IsModerate(result) || !(math.Abs(objective) <= math.MaxFloat64) {
		return fmt.Errorf("%s lost precision; use milder settings, or put the features on one scale with scale=standard", t.Method)
	}
	return nil
}

// IsModerate reports whether the values are small enough to search with.
func IsModerate(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= exact.Largest) })
}

// Axis is one of a default grid.
func Axis(setting string, values ...float64) simlearn.Axis {
	a := simlearn.Axis{Setting: setting}
	for _, value := range values {
		a.Values = append(a.Values, value)
	}
	return a
}

// NoteSmallClasses names the classes that have at most so many labeled rows, and what follows for such a row.
func (t *Training) NoteSmallClasses(most int, consequence string) {
	first := slices.IndexFunc(t.Sizes, func(size int) bool { return size <= most })
	if first < 0 {
		return
	}
	rows, others := "one labeled row", ""
	if t.Sizes[first] > 1 {
		rows = fmt.Sprintf("%d labeled rows", t.Sizes[first])
	}
	if more := len(slices.DeleteFunc(slices.Clone(t.Sizes), func(size int) bool { return size > most })) - 1; more > 0 {
		others = fmt.Sprintf("; the same goes for %d more of the classes", more)
	}
	t.Notes = append(t.Notes, doubt.SmallClass.Note(t.Classes[first], rows, consequence, others))
}

// CheckWeight checks the weight of a term that may be left out.
func CheckWeight(setting string, value float64) error { return check.Between(setting, value, 0, 1e30) }
