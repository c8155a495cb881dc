package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Scatter draws the rows of data by their first two features, or if
// they are wide by their first two principal components. Objects are laid out by their similarities.
func Scatter(data *dataset.Data) *Figure {
	if areObjects(data.Kind()) {
		return scatterObjects(context.Background(), data)
	}
	return scatter(context.Background(), data)
}

func scatter(ctx context.Context, data *dataset.Data) *Figure {
	p, err := newPlane(ctx, data)
	if err != nil {
		return &Figure{err: err}
	}
	p.addRows()
	return p.figure(data.Name).doubting(data.Warnings())
}

const mostInRegions = 10_000

// Regions draws the class that a model predicts across the plane of the first two
// features, with any others at their means, and the rows of data on top. For wide
// data the plane is that of two principal components, through the mean.
//
// The model is any [simlearn.Model], or a snapshot of JSL or SiLA. JSL's regions are
// pale inside the margin. Its snapshot, given with the rows that it was trained on,
// also rings each landmark in use, with an area in proportion to |α|. The regions of a
// [theory.Goodness] are pale where the vote is won by less than γ, and its reasonable rows are ringed.
func Regions(ctx context.Context, model any, data *dataset.Data) *Figure {
	p, err := newPlane(ctx, data)
	if err != nil {
		return &Figure{err: err}
	}
	if data.X == nil && len(data.Features) > mostInRegions {
		return failed("each point of the plane is a dense row, and %d features are too many for that; put a PCA first", len(data.Features))
	}
	predictor, title, err := predictorOf(model)
	if err == nil {
		err = p.paintZones(ctx, zonesOf(simlearn.WithProgress(ctx, nil), predictor, data))
	}
	if err != nil {
		return &Figure{err: err}
	}
	p.addRows()
	switch m := model.(type) {
	case jsl.Snapshot:
		err = p.addLandmarks(m)
	case *theory.Goodness:
		err = p.addReasonable(ctx, m)
	}
	if err != nil {
		return &Figure{err: err}
	}
	if p.pca != nil {
		title += ", on a plane through the mean"
	} else if len(data.Features) > 2 {
		title += ", other features at their means"
	}
	return p.figure(title).doubting(data.Warnings())
}

func predictorOf(model any) (predictor simlearn.Model, title string, err error) {
	if isNilModel(model) {
		return nil, "", errNoModel
	}
	switch m := model.(type) {
	case jsl.Snapshot:
		if m.Model != nil {
			return m.Model, fmt.Sprintf("%s, half-step %d", m.Model.Info().Method, m.Step), nil
		}
	case sila.Snapshot:
		if m.Model != nil {
			return m.Model, fmt.Sprintf("%s, step %d", m.Model.Info().Method, m.Step), nil
		}
	case sila.AdaptiveSnapshot:
		if m.Model != nil {
			return m.Model, fmt.Sprintf("%s, batch %d", m.Model.Info().Method, m.Step), nil
		}
	case fit.Snapshot:
		if m.Model != nil {
			return m.Model, stepTitle(m), nil
		}
	case *theory.Goodness:
		if err := checkGoodness(m); err != nil {
			return nil, "", err
		}
		return m, fmt.Sprintf("τ = %s: who votes, and who wins", short(m.Tau, 2)), nil
	case simlearn.DescribedModel:
		return m, m.Info().Method, nil
	case simlearn.Model:
		return m, "decision regions", nil
	default:
		return nil, "", fmt.Errorf("a %T has no decision regions; give a fitted model, or a snapshot of a run", model)
	}
	return nil, "", errors.New(emptySnapshot)
}

func zonesOf(ctx context.Context, model simlearn.Model, data *dataset.Data) func(*dataset.Data) ([]chart.Zone, error) {
	numbers, others := map[string]int{}, 0
	return func(grid *dataset.Data) ([]chart.Zone, error) {
		names, unsure, err := decideWithMargin(ctx, model, grid)
		if err != nil {
			return nil, err
		}
		if len(names) != len(grid.Y) {
			return nil, fmt.Errorf("the model gave %d predictions for %d rows", len(names), len(grid.Y))
		}
		zones := make([]chart.Zone, len(names))
		for i, name := range names {
			if _, known := numbers[name]; !known {
				if numbers[name] = data.ClassIndex(name); numbers[name] < 0 {
					numbers[name], others = len(data.Classes)+others, others+1
				}
			}
			zones[i] = chart.Zone{Class: numbers[name], Unsure: unsure(i)}
		}
		return zones, nil
	}
}

// decideWithMargin predicts, and says which rows are inside the margin if the model has one.
func decideWithMargin(ctx context.Context, model simlearn.Model, grid *dataset.Data) (names []string, unsure func(row int) bool, err error) {
	if g, isVote := model.(*theory.Goodness); isVote {
		names, leads, err := g.Decide(ctx, grid)
		return names, func(row int) bool { return leads[row] < g.Gamma }, err
	}
	names, err = model.Predict(ctx, grid)
	joint, isJSL := model.(*jsl.Model)
	if err != nil || !isJSL {
		return names, func(int) bool { return false }, err
	}
	scores, err := joint.Scores(grid)
	return names, func(row int) bool {
		byClass := mat.Row(nil, row, scores.Matrix)
		return floats.Max(byClass) < 1 && (len(byClass) > 1 || byClass[0] > -1)
	}, err
}

// addReasonable rings the reasonable rows, with areas in proportion to their weights. If all rows are alike in that, it rings none.
func (p plane) addReasonable(ctx context.Context, g *theory.Goodness) error {
	if allVote(g) {
		return nil
	}
	voters, err := p.view(ctx, g.Voters)
	if err != nil {
		return err
	}
	const series = "reasonable"
	heaviest := floats.Max(g.Weights)
	for row, weight := range g.Weights {
		if weight > 0 {
			ring := chart.Ring(chart.Ink, 0.8, vg.Length(4.4*math.Sqrt(weight/heaviest)))
			tip := fmt.Sprintf("reasonable: row %d of the voters, with weight %s", row, short(weight, 3))
			addPoint(p.Chart, series, ring, spot{X: voters.At(row, 0), Y: voters.At(row, 1)}, tip)
		}
	}
	p.Legend = append(p.Legend, chart.GlyphEntry(series, chart.Ring(chart.Ink, 0.8, 3.2)))
	return nil
}

// checkTrainedOn tells, as far as a snapshot can, whether data is what it was trained on.
func checkTrainedOn(s jsl.Snapshot, data *dataset.Data) error {
	if slices.Max(s.Landmarks) >= len(data.Y) || !slices.Equal(s.Labeled, labeledRows(data)) {
		return fmt.Errorf("the snapshot's landmarks are rows of its training data, and these rows of %s are others; give split.Train", data.Name)
	}
	return nil
}

// addLandmarks rings each landmark in use, in the colour of the class that its largest weight speaks for.
func (p plane) addLandmarks(s jsl.Snapshot) error {
	if err := checkTrainedOn(s, p.data); err != nil {
		return fmt.Errorf("%w, or the snapshot's Model", err)
	}
	const series = "landmarks"
	used := landmarksInUse(s)
	classes, largest := s.Model.Info().Classes, max(mat.Max(s.Alpha), -mat.Min(s.Alpha))
	for _, j := range used {
		weights := mat.Col(nil, j, s.Alpha)
		size := floats.Norm(weights, math.Inf(1))
		if len(weights) == 1 {
			weights = []float64{-weights[0], weights[0]}
		}
		shade := chart.Ink
		if class := p.data.ClassIndex(classes[floats.MaxIdx(weights)]); class >= 0 && floats.Max(weights) == size {
			shade = chart.SeriesColor(class)
		}
		ring := chart.Ring(shade, 1.4, vg.Length(max(2, 11*math.Sqrt(size/largest))))
		addPoint(p.Chart, series, ring, p.spot(s.Landmarks[j]), landmarkTip(s, j))
	}
	entry := chart.GlyphEntry(series, chart.Ring(chart.Ink, 1, 3.2))
	p.Legend = append(p.Legend, entry.Saying(counted(len(used), "landmark")+", by |α|"))
	return nil
}

func labeledRows(data *dataset.Data) (rows []int) {
	for row, class := range data.Y {
		if class != dataset.Unlabeled {
			rows = append(rows, row)
		}
	}
	return rows
}

var errNoModel = errors.New("there is no model: it is a nil pointer")

// isNilModel also takes in learners. A goodness has a check of its own.
func isNilModel(value any) bool {
	_, isModel := value.(simlearn.Model)
	_, isLearner := value.(simlearn.Learner)
	_, isGoodness := value.(*theory.Goodness)
	v := reflect.ValueOf(value)
	return (isModel || isLearner) && !isGoodness && v.Kind() == reflect.Pointer && v.IsNil()
}
