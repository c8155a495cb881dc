// Package frame is the one way in for data: it checks and scales training rows,
// and later puts the rows to predict through the same steps.
package frame

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// ErrNotFitted is the error for a zero model.
var ErrNotFitted = errors.New("the model is empty; get one from Fit, or load one")

// Frame is what every model knows about its data.
type Frame struct {
	simlearn.Info
	Scaler dataset.Scaler `json:"scaler"`
	// Means are those of the training rows, for filling in missing values. Only the scales
	// none and tfidf have them, as under the others they are the scaler's center.
	Means []float64 `json:"means,omitempty"`
	// Weights is what a labeled row of each class counts for, or nil for 1.
	Weights []float64 `json:"class_weights,omitempty"`
}

// Training is checked and scaled training data.
type Training struct {
	Frame
	All     *mat.Dense // every row
	Labeled *mat.Dense // the labeled rows
	// Any and AnyLabeled are the same rows of whatever kind. Unless that is dense, the two above are nil.
	Any, AnyLabeled mat.Matrix
	Rows            []int // the place of each labeled row in All
	Y               []int // the class of each labeled row, as an index into Classes
	Sizes           []int // the number of labeled rows in each class
	// Linked is the data, if the method learns from its pairs or triplets. There may then be no class, and no Labeled.
	Linked *dataset.Data

	limits dataset.Limits
}

// CheckScale reports an unknown scaling.
func CheckScale(scale dataset.Scale) error {
	return check.OneOf("scale", scale, dataset.ScaleNone, dataset.ScaleStandard, dataset.ScaleBall, dataset.ScaleRow, dataset.ScaleTFIDF)
}

// Prepare checks train and returns a scaled copy.
func Prepare(method string, train *dataset.Data, scale dataset.Scale) (*Training, error) {
	return PrepareAs(method, train, scale, Takes{})
}

// PrepareLinked is [Prepare] for a method that learns from pairs and triplets, where the data has any.
func PrepareLinked(method string, train *dataset.Data, scale dataset.Scale) (*Training, error) {
	return PrepareAs(method, train, scale, Takes{Links: true})
}

// Survey is [PrepareAs] less the matrices, for a method that scales a few rows at a time.
func Survey(method string, train *dataset.Data, scale dataset.Scale, takes Takes) (*Training, error) {
	if err := takes.check(train); err != nil {
		return nil, err
	}
	if objects.Are(train.Kind()) {
		scale = dataset.ScaleNone
	}
	scaler, err := dataset.FitScaler(scale, train)
	if err != nil {
		return nil, err
	}
	if slices.Contains(train.IsTest, true) {
		return nil, fmt.Errorf("%s holds its test rows, which no fit may see; split it, and fit on the training part", train.Name)
	}
	t := &Training{Frame: Frame{Info: simlearn.Info{Method: method, Features: slices.Clone(train.Features)}, Scaler: *scaler}, limits: train.Limits}
	t.Kind, t.Warnings = train.Kind(), train.Warnings()
	if scale == dataset.ScaleNone || scale == dataset.ScaleTFIDF {
		t.Means = meansOf(train)
	}
	counts, _ := train.Counts()
	renumbered := make([]int, len(counts))
	for class, count := range counts {
		if renumbered[class] = len(t.Classes); count > 0 {
			t.Classes, t.Sizes = append(t.Classes, train.Classes[class]), append(t.Sizes, count)
		}
	}
	for class, weight := range train.ClassWeights() {
		if counts[class] > 0 {
			t.Weights = append(t.Weights, weight)
		}
	}
	isLinked := takes.isLinked(train)
	if isLinked {
		t.Linked = train
	} else if links.Count(train) > 0 {
		t.Notes = append(t.Notes, "it learns from the labels, and not from the pairs or triplets")
	}
	switch {
	case len(t.Classes) < 2 && isLinked:
		t.Classes, t.Sizes, t.Weights = nil, nil, nil
		return t, nil
	case len(t.Classes) == 0 && links.Count(train) > 0:
		return nil, fmt.Errorf("%s has pairs or triplets but no labeled row, and this method needs labels; those that do not are %s", train.Name, links.Methods)
	case len(t.Classes) == 0:
		return nil, fmt.Errorf("%s has no labeled row to learn from", train.Name)
	case len(t.Classes) == 1:
		return nil, fmt.Errorf("%s has only one class, %q, among its labeled rows; learning needs two or more", train.Name, t.Classes[0])
	}
	for row, class := range train.Y {
		if class != dataset.Unlabeled {
			t.Rows, t.Y = append(t.Rows, row), append(t.Y, renumbered[class])
		}
	}
	return t, nil
}

// DoubtUnits is for the methods that compare rows as they are. Wide rows are mostly in one unit, and a few rows tell nothing.
func (t *Training) DoubtUnits() {
	const mostFeatures, fewestRows = 200, 20
	if t.Scaler.Scale != dataset.ScaleNone || t.All == nil || len(t.Features) > mostFeatures || t.All.RawMatrix().Rows < fewestRows {
		return
	}
	if j := column.Dominant(t.All); j >= 0 {
		t.Notes = append(t.Notes, doubt.WideUnit.Note(t.Features[j]))
	}
}

// roughMeans takes one pass along the rows, where Data.Means takes several down each column.
func roughMeans(x *mat.Dense) []float64 {
	rows, features := x.Dims()
	means, share := make([]float64, features), 1/float64(rows)
	for i := range rows {
		for j, value := range x.RawRowView(i) {
			means[j] += float64(share * value)
		}
	}
	return means
}

// Taught returns the rows that the method learns from: all if it goes by pairs or triplets, and else the labeled ones.
func (t *Training) Taught() *mat.Dense {
	if t.Linked != nil {
		return t.All
	}
	return t.Labeled
}

// CheckAngles refuses rows that an offset has made so nearly parallel that their
// cosines, or Dice or Jaccard scores, differ only by rounding.
func (t *Training) CheckAngles() error {
	if t.All == nil {
		return t.checkSparseAngles()
	}
	rows := t.Taught()
	first, spread := rows.RawRowView(0), 0.0
	square := exact.Dot(first, first)
	for i := range rows.RawMatrix().Rows {
		if spread = max(spread, exact.SquaredDistance(first, rows.RawRowView(i))); spread > 1e-12*square {
			return nil
		}
	}
	return t.offsetError(first, spread)
}

func (t *Training) checkSparseAngles() error {
	rows, spread := t.Any.(*sparse.Rows), 0.0
	for i := range rows.Len() {
		spread = max(spread, sparse.SquaredDistance(rows, 0, rows, i))
		if spread > 1e-12*rows.Squares()[0] {
			return nil
		}
	}
	return t.offsetError(rows.Expand(make([]float64, rows.Columns), 0), spread)
}

// offsetError takes the first row, and the largest squared distance from it.
func (t *Training) offsetError(first []float64, spread float64) error {
	square := exact.Dot(first, first)
	if spread == 0 {
		return nil
	}
	j := slices.IndexFunc(first, func(value float64) bool { return value*value*float64(2*len(first)) >= square })
	return fmt.Errorf("column %q lies near %.3g, which dwarfs the differences between rows, so all angles round to zero; set scale=standard", t.Features[j], first[j])
}

// NoteFewVoters says so if all the labeled rows will vote.
func (t *Training) NoteFewVoters(k int) {
	if k > len(t.Y) && len(t.Y) > 0 {
		t.Notes = append(t.Notes, doubt.AllVote.Note(k, len(t.Y)))
	}
}

// NoteFewNeighbors says so if a graph of so many rows cannot give each k neighbours.
func (t *Training) NoteFewNeighbors(k, rows int) {
	if k >= rows {
		t.Notes = append(t.Notes, fmt.Sprintf("k is %d but there are only %d rows, so the graph joins them all", k, rows))
	}
}

// Select returns a copy of some rows of x.
func Select(x *mat.Dense, rows []int) *mat.Dense {
	return compare.Pick(x, rows).(*mat.Dense)
}

// Input returns raw rows as the model sees them: matched to its features, scaled and dense.
func (f *Frame) Input(rows mat.Matrix) (*mat.Dense, error) {
	if len(f.Features) == 0 {
		return nil, ErrNotFitted
	}
	if objects.AreSparse(f.Kind) {
		counted, err := dataset.AlignAs(rows, f.Kind, f.Features)
		if err != nil {
			return nil, err
		}
		rows = counted
	}
	aligned, err := dataset.Align(rows, f.Features)
	if err != nil {
		return nil, err
	}
	return f.scale(aligned)
}

func (f *Frame) scale(rows *mat.Dense) (*mat.Dense, error) {
	scaled, err := f.Scaler.Apply(rows)
	if err != nil {
		return nil, err
	}
	for i := range scaled.RawMatrix().Rows {
		if j := exact.OutOfRange(scaled.RawRowView(i)); j >= 0 {
			return nil, f.tooExtreme(i, j, rows.At(i, j))
		}
	}
	return scaled, nil
}

func (f *Frame) tooExtreme(row, column int, value float64) error {
	wayOut := "it is too far from the training rows"
	if f.Scaler.Scale == dataset.ScaleNone {
		wayOut = "rescale the column, or set scale=standard"
	}
	return fmt.Errorf("row %d, column %q: %v is too extreme to compute with; %s", row, f.Features[column], value, wayOut)
}

// Describe returns a copy of the frame's Info.
func (f *Frame) Describe() simlearn.Info {
	info := f.Info
	info.Features, info.Classes, info.Notes = slices.Clone(info.Features), slices.Clone(info.Classes), slices.Clone(info.Notes)
	// A model of an earlier release has no warnings stored, but its classes and notes still tell.
	info.Warnings = doubt.Distinct(f.Warnings, doubt.Among(doubt.OfClasses(f.Classes), f.Notes))
	return info
}

// Names returns the name of each class in the list.
func (f *Frame) Names(classes []int) []string {
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = f.Classes[class]
	}
	return names
}

// IsSound reports whether a frame read from a file agrees with itself.
func (f *Frame) IsSound() bool { return len(f.Classes) >= 2 && f.ScalesSoundly() }

// ScalesSoundly is [Frame.IsSound] for a model that need have no classes.
func (f *Frame) ScalesSoundly() bool {
	features := len(f.Features)
	if !f.hasSoundWeights() || objects.Describe(f.Kind) == "" {
		return false
	}
	return features > 0 && len(f.Scaler.Center) == features && len(f.Scaler.Spread) == features && CheckScale(f.Scaler.Scale) == nil
}

// ErrNotStarted is for a run that is its type's zero value.
var ErrNotStarted = errors.New("the run is empty; get one from Start")
