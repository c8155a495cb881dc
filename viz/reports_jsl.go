package viz

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// reportJSL presents JSL's snapshots and models.
func reportJSL(_ context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case jsl.Snapshot:
		return describeJSL(v)
	case *jsl.Model:
		return describeJSLModel(v)
	}
	return Report{}, errOtherKind
}

func describeJSLModel(m *jsl.Model) (Report, error) {
	r, err := describeModel(m, m.Stop(), []string{"objective", fmt.Sprintf("%.6f", m.Objective())})
	a, problems := m.A(), m.Info().Classes
	if rows, features := a.Dims(); rows == 0 || isWide(m.Info().Features) {
		r.Figure = nil
	} else if rows > len(problems) && rows > features {
		r.Figure = fullMatrices(a, problems, features)
	}
	if members := m.Members(); len(members) > 0 && err == nil {
		r.Tables = append(r.Tables, membersTable(members))
	}
	return r, err
}

func membersTable(members []jsl.Member) Table {
	const most = 10
	t := Table{
		Title:  fmt.Sprintf("the fits that it blends: %d", len(members)),
		Header: []string{"weight", "shape", "prior", "bandwidth", "γ", "objective"},
		Notes:  []string{"Predictions come from all of them. The objective above and A are the first one's."},
	}
	for _, member := range members[:min(most, len(members))] {
		s, bandwidth := member.Settings, ""
		if s.Bandwidth != 0 {
			bandwidth = fmt.Sprint(s.Bandwidth)
		}
		t.Rows = append(t.Rows, []string{
			fmt.Sprintf("%.3f", member.Weight), string(cmp.Or(s.Shape, jsl.Unshaped)), string(s.Prior), bandwidth, fmt.Sprint(s.Gamma), fmt.Sprintf("%.4f", member.Model.Objective()),
		})
	}
	if len(members) > most {
		t.Notes = append(t.Notes, fmt.Sprintf("These are the heaviest %d; Members has them all.", most))
	}
	return t
}

func describeJSL(s jsl.Snapshot) (Report, error) {
	if s.Model == nil {
		return Report{}, errors.New(emptySnapshot)
	}
	info, what := s.Model.Info(), []string{"solved for A", "solved for α"}[s.Step%2]
	if s.Step == 0 {
		what = "the start"
	}
	t := Table{Title: fmt.Sprintf("%s, half-step %d: %s", info.Method, s.Step, what)}
	if s.Stop != "" {
		t.Notes = []string{fmt.Sprintf("Stopped: %s. The run has ended at half-step %d.", s.Stop, s.Step)}
	}
	if s.Stop == simlearn.Converged && isAllZero(s.SinceStart()) {
		t.warn("A has not moved; a larger γ (the setting Gamma) or a smaller λ (Lambda) can make it move")
	}
	t.addFit("", info)
	t.addColumn("objective", "%.4f", s.Objective)
	t.addColumn("hinge loss", "%.4f", s.Loss)
	t.addColumn("λ‖A − R‖", "%.4f", max(0, s.Objective-s.Loss))
	t.addColumn("labeled accuracy", "%.3f", s.TrainAccuracy)
	t.addColumn("validation accuracy", "%.3f", s.ValidationAccuracy)
	t.addColumn("test accuracy", "%.3f", s.TestAccuracy)
	r := Report{Tables: []Table{t}}
	if !isWide(s.Prior.ColumnNames) {
		r.Figure = jslOverview(s)
	}
	return r, nil
}

func isAllZero(m mat.Matrix) bool {
	rows, _ := m.Dims()
	return rows > 0 && mat.Min(m) == 0 && mat.Max(m) == 0
}
