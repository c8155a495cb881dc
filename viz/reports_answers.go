package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/simlearn/eval"
)

// reportAnswers presents predictions, their explanations, and suggestions.
func reportAnswers(_ context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case *eval.Predictions:
		return describePredictions(v)
	case *eval.Explanation:
		figure := Explanation(v)
		return describeFigure(figure), figure.Err()
	case *eval.Suggestions:
		return describeSuggestions(v)
	}
	return Report{}, errOtherKind
}

func lineText(line int) string {
	if line == 0 {
		return ""
	}
	return strconv.Itoa(line)
}

func describePredictions(p *eval.Predictions) (Report, error) {
	if err := p.Check(); err != nil {
		return Report{}, err
	}
	const mostRows = 8
	t := Table{Title: "predictions" + firstOf(mostRows, len(p.IDs)), Header: []string{"id", "line", "label", "confidence"}}
	for i, id := range p.IDs[:min(len(p.IDs), mostRows)] {
		confidence := fmt.Sprintf("%.3f", p.Confidences[i])
		if math.IsNaN(p.Confidences[i]) {
			confidence = "dropped"
		}
		t.Rows = append(t.Rows, []string{id, lineText(p.Lines[i]), p.Labels[i], confidence})
	}
	t.warn(p.Warnings...)
	t.addNotes([]string{p.Calibration.String()})
	r := Report{Tables: []Table{t}}
	if !slices.Contains(p.Truth, "") { // else the labeled rows are likely those of the fit
		r.Figure = Reliability(p)
	}
	return r, nil
}

func describeSuggestions(s *eval.Suggestions) (Report, error) {
	if s == nil || len(s.Rows) == 0 || min(len(s.IDs), len(s.Lines), len(s.Labels), len(s.Confidences)) < len(s.Rows) {
		return Report{}, errors.New("the suggestions are empty; get them from eval.Suggest")
	}
	t := Table{Title: counted(len(s.Rows), "row") + " to label next", Header: []string{"id", "line", "predicted", "confidence"}}
	for i := range s.Rows {
		t.Rows = append(t.Rows, []string{s.IDs[i], lineText(s.Lines[i]), s.Labels[i], fmt.Sprintf("%.3f", s.Confidences[i])})
	}
	return Report{Tables: []Table{t}}, nil
}
