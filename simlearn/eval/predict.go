package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/table"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// Predictions is a model's answer for each row of some data, with what it takes to join them to their file.
// A row that was dropped as the file was read keeps its place, with an empty label and NaN for its numbers.
type Predictions struct {
	IDs    []string
	Lines  []int // 0 where that is not known
	Labels []string
	// Confidences is the probability of each label. Probabilities has a column for each of Classes.
	Confidences   []float64
	Probabilities *mat.Dense
	Classes       []string

	Truth       []string // each row's own label, or "" if it has none
	Method      string
	Calibration simlearn.Calibration
	Warnings    []string
}

// Predict returns the labels that the model's own Predict does, with their ids and probabilities.
// A model that is no [simlearn.ScoringModel] is taken to be sure of each.
func Predict(ctx context.Context, model simlearn.Model, data *dataset.Data) (*Predictions, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	info := infoOf(model)
	classes, scores, err := classScores(ctx, model, data, info.Classes)
	if err != nil {
		return nil, err
	}
	p := &Predictions{Classes: classes, Method: info.Method, Calibration: info.Calibration, Warnings: info.Warnings}
	if _, gives := model.(simlearn.ScoringModel); !gives {
		p.Calibration.Refusal = "the model gives only labels"
	}
	gaps := data.DroppedRows
	if len(gaps) != len(data.DroppedIDs) || len(gaps) != len(data.DroppedLines) || len(data.Lines) != len(data.Y) {
		gaps = nil // the rows are no longer those that were read
	}
	p.Probabilities = mat.NewDense(len(data.Y)+len(gaps), len(classes), nil)
	for at, gap := 0, 0; at < len(data.Y)+len(gaps); at++ {
		row, probabilities := at-gap, p.Probabilities.RawRowView(at)
		if gap < len(gaps) && (gaps[gap] == at || row == len(data.Y)) {
			floats.AddConst(math.NaN(), probabilities)
			p.add(data.DroppedIDs[gap], data.DroppedLines[gap], "", "", math.NaN())
			gap++
			continue
		}
		winner, truth := floats.MaxIdx(scores.RawRowView(row)), ""
		if data.Y[row] != dataset.Unlabeled {
			truth = data.Classes[data.Y[row]]
		}
		softmax(probabilities, scores.RawRowView(row), info.Calibration.Sharpness)
		p.add(data.ID(row), data.Line(row), classes[winner], truth, probabilities[winner])
	}
	if !slices.ContainsFunc(info.Notes, doubt.IsOfOneClass) {
		p.Warnings = doubt.Distinct(p.Warnings, doubt.OfAnswers(p.Labels, p.Truth))
	}
	return p, nil
}

func (p *Predictions) add(id string, line int, label, truth string, confidence float64) {
	p.IDs, p.Lines = append(p.IDs, id), append(p.Lines, line)
	p.Labels, p.Truth = append(p.Labels, label), append(p.Truth, truth)
	p.Confidences = append(p.Confidences, confidence)
}

func infoOf(model simlearn.Model) simlearn.Info {
	if described, hasInfo := model.(simlearn.DescribedModel); hasInfo && !check.IsNil(model) {
		return described.Info()
	}
	return simlearn.Info{}
}

// classScores takes the classes that the model is known to have. One that gives only labels may name more.
func classScores(ctx context.Context, model simlearn.Model, rows *dataset.Data, known []string) (classes []string, scores *mat.Dense, err error) {
	if check.IsNil(model) {
		return nil, nil, errors.New("there is no model to predict with")
	}
	if scoring, gives := model.(simlearn.ScoringModel); gives {
		scores, err = scoring.ClassScores(ctx, rows)
		if err != nil {
			return nil, nil, err
		}
		if check.IsEmpty(scores) || scores.RawMatrix().Rows != len(rows.Y) || scores.RawMatrix().Cols != len(known) || math.IsNaN(mat.Sum(scores)) {
			return nil, nil, fmt.Errorf("the model must give a score for each of %d rows and %d classes", len(rows.Y), len(known))
		}
		return known, scores, nil
	}
	labels, err := model.Predict(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	if len(labels) != len(rows.Y) {
		return nil, nil, fmt.Errorf("the model gave %d predictions for %d rows", len(labels), len(rows.Y))
	}
	classes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, labels))))
	if len(classes) == len(known) {
		classes = known
	}
	const certain = 1000 // a lead whose rivals' probabilities round to 0
	scores = mat.NewDense(len(labels), len(classes), nil)
	for i, label := range labels {
		scores.Set(i, slices.Index(classes, label), certain)
	}
	return classes, scores, nil
}

// softmax takes a sharpness of 0 for 1.
func softmax(probabilities, scores []float64, sharpness float64) {
	copy(probabilities, scores)
	floats.AddConst(-floats.Max(scores), probabilities)
	floats.Scale(cmp.Or(math.Abs(sharpness), 1), probabilities)
	solving.Exponentiate(probabilities, 0)
	floats.Scale(1/solving.Sum(probabilities), probabilities)
}

// IsRight reports whether a row has a label of its own, and the model gave that.
func (p *Predictions) IsRight(row int) bool {
	if p == nil || row < 0 || row >= min(len(p.Truth), len(p.Labels)) {
		return false
	}
	return p.Truth[row] != "" && naming.ClassKey(p.Truth[row]) == naming.ClassKey(p.Labels[row])
}

// Check reports predictions that are empty, or whose lists disagree.
func (p *Predictions) Check() error {
	if p == nil || check.IsEmpty(p.Probabilities) {
		return errors.New("the predictions are empty; get them from eval.Predict")
	}
	rows, classes := p.Probabilities.Dims()
	lengths := []int{len(p.IDs), len(p.Lines), len(p.Labels), len(p.Confidences), len(p.Truth)}
	if slices.Min(lengths) != rows || slices.Max(lengths) != rows || classes != len(p.Classes) {
		return errors.New("the lists of the predictions differ in length")
	}
	return nil
}

// Save writes a CSV file with the columns id, line, label and confidence, and then p_CLASS for each class.
// Text that a spreadsheet would take for a formula gets an apostrophe in front.
func (p *Predictions) Save(path string) error {
	if err := p.Check(); err != nil {
		return err
	}
	if !strings.EqualFold(filepath.Ext(path), ".csv") {
		return fmt.Errorf("saving %s: the name must end in .csv", path)
	}
	t := table.Table{Header: []string{"id", "line", "label", "confidence"}}
	for _, class := range p.Classes {
		t.Header = append(t.Header, "p_"+class)
	}
	for i, id := range p.IDs {
		cells := []string{id, "", p.Labels[i], probabilityText(p.Confidences[i])}
		if p.Lines[i] > 0 {
			cells[1] = strconv.Itoa(p.Lines[i])
		}
		for _, probability := range p.Probabilities.RawRowView(i) {
			cells = append(cells, probabilityText(probability))
		}
		t.Rows = append(t.Rows, cells)
	}
	return simlearn.Save(path, text(t.CSV()))
}

func probabilityText(p float64) string {
	if math.IsNaN(p) {
		return ""
	}
	return strconv.FormatFloat(p, 'g', 9, 64)
}

// text is saved as it is.
type text string

func (t text) MarshalBinary() ([]byte, error) { return []byte(t), nil }
