package baseline

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/threshold"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// KNNSettings is the k-nearest-neighbour classifier. Equally near neighbours go to
// the lower row, and a tied vote to the tied class with the best-ranked neighbour.
type KNNSettings struct {
	Label string `json:"label"` // for tables and legends; "3NN" and so on if empty
	K     int    `json:"k"`
	// Metric is euclidean or cosine, or a measure of objects: edit, dtw, precomputed or function.
	// On objects, euclidean stands for the measure of their kind.
	Metric simlearn.Measure `json:"metric"`
	Scale  dataset.Scale    `json:"scale"`          // objects are not scaled
	Band   int              `json:"band,omitempty"` // how far dtw may shift a point; 0 is any distance
}

// KNN returns Euclidean kNN on z-scores.
func KNN(k int) KNNSettings {
	return KNNSettings{K: k, Metric: simlearn.Euclidean, Scale: dataset.ScaleStandard}
}

// Name returns the label.
func (s KNNSettings) Name() string { return cmp.Or(s.Label, fmt.Sprintf("%dNN", s.K)) }

// Check reports the first invalid setting.
func (s KNNSettings) Check() error {
	return cmp.Or(
		solving.CheckK(s.K),
		check.OneOf("metric", s.Metric, simlearn.Euclidean, simlearn.Cosine, simlearn.Edit, simlearn.DTW, simlearn.Precomputed, simlearn.Function),
		compare.CheckBand(s.Band),
		frame.CheckScale(s.Scale),
	)
}

// Fit returns a [*KNNModel].
func (s KNNSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	_, features := train.Dims()
	ctx, stop := pace.WatchSteadily(ctx, s.Name(), features, pace.PCA)
	defer stop()
	ownMeasure := compare.MeasureOf(train.Kind())
	takesOwn := ownMeasure != "" && s.Metric == simlearn.Euclidean
	if takesOwn {
		s.Metric = ownMeasure
	}
	train, err := compare.RowsFor(s.Metric, train)
	if err != nil {
		return nil, err
	}
	t, err := frame.PrepareAs(s.Name(), train, s.Scale, frame.Takes{Links: true, Sparse: true, Objects: true})
	if err == nil && s.Metric == simlearn.Cosine {
		err = t.CheckAngles()
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	_, used := usage.Track(ctx, search.BackendOf(ctx))
	t.Backend = used()
	t.NoteFewVoters(s.K)
	if takesOwn {
		t.Notes = append(t.Notes, fmt.Sprintf("the rows are %s, so the metric is %s", objects.Describe(t.Kind), s.Metric))
	}
	m := &KNNModel{settings: s, classifier: nearest.New(t, s.kernel(), s.K)}
	if err := threshold.Set(ctx, m, t.Linked); err != nil {
		return nil, err
	}
	return m, nil
}

func (s KNNSettings) kernel() compare.Kernel { return compare.Kernel{Measure: s.Metric, Band: s.Band} }

// KNNModel is a fitted kNN classifier.
type KNNModel struct {
	settings   KNNSettings
	classifier nearest.Classifier
}

// Info describes the model.
func (m *KNNModel) Info() simlearn.Info { return m.classifier.Describe() }

// Predict returns a class name for each raw row.
func (m *KNNModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.classifier.Predict(ctx, rows)
}

// ClassScores makes the model a [simlearn.ScoringModel]. They go by the neighbours' votes.
func (m *KNNModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.ClassScores(ctx, rows)
}

// SetCalibration changes that of the probabilities.
func (m *KNNModel) SetCalibration(c simlearn.Calibration) { m.classifier.Calibration = c }

// Support returns the neighbours that decide for a raw row.
func (m *KNNModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (simlearn.Support, error) {
	return m.classifier.Support(ctx, row, train)
}

// Similarities returns the score that the model ranks by, on scaled rows: the
// cosine, minus the squared distance, or the measure of objects.
func (m *KNNModel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
}

// Space makes the model a [simlearn.SearchModel].
func (m *KNNModel) Space() simlearn.Space { return m.classifier.Space() }

const knnKind = "knn model"

func init() { registry.AddModel[KNNModel](knnKind) }

type knnMeta struct {
	frame.Frame
	Settings KNNSettings `json:"settings"`
}

// MarshalBinary returns the saved form.
func (m *KNNModel) MarshalBinary() ([]byte, error) {
	if m.classifier.Rows == nil {
		return nil, frame.ErrNotFitted
	}
	var w archive.Writer
	if err := m.classifier.WriteAny(&w); err != nil {
		return nil, err
	}
	return w.Finish(knnKind, knnMeta{m.classifier.Frame, m.settings})
}

// UnmarshalBinary reads the saved form.
func (m *KNNModel) UnmarshalBinary(content []byte) error {
	var meta knnMeta
	r := archive.Open(content)
	r.Meta(knnKind, &meta)
	r.Fail(meta.Settings.Check())
	classifier := nearest.Classifier{Frame: meta.Frame, K: meta.Settings.K}
	classifier.ReadAny(r, meta.Settings.kernel())
	if r.Err() == nil {
		*m = KNNModel{settings: meta.Settings, classifier: classifier}
	}
	return r.Err()
}
