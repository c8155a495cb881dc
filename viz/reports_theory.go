package viz

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// reportTheory presents goodness and the three bounds.
func reportTheory(ctx context.Context, result any) (Report, error) {
	var r Report
	var table func() Table
	switch v := result.(type) {
	case *theory.Goodness:
		r.Figure, table = goodnessOverview(ctx, v), func() Table { return goodnessTable(v) }
	case []*theory.Goodness:
		r.Figure, table = comparedGoodness(v), func() Table { return goodnessTable(v...) }
	case *theory.Spectrum:
		return describeSpectrum(v)
	case *theory.LandmarkBound:
		r.Figure, table = Bound(v), func() Table { return landmarkTable(v) }
	case *theory.GapBound:
		r.Figure, table = Bound(v), func() Table { return termsTable(v) }
	case []*theory.GapBound:
		r.Figure, table = Bound(v), func() Table { return gapsTable(v) }
	case *theory.MistakeBound:
		r.Figure, table = Bound(v), func() Table { return mistakesTable(v) }
	default:
		return r, errOtherKind
	}
	if err := r.Figure.Err(); err != nil {
		return Report{}, err
	}
	r.Tables = []Table{table()}
	r.Tables[0].warn(r.Figure.warnings...)
	return r, nil
}

// goodnessOverview adds the plane only where that shows all of the data.
func goodnessOverview(ctx context.Context, g *theory.Goodness) *Figure {
	const mostVoters = 2000 // each votes on every cell of the plane
	if checkGoodness(g) == nil && g.Voters.X != nil && len(g.Voters.Features) == 2 && reasonableCount(g) <= mostVoters {
		return Row(Regions(ctx, g, g.Voters), Shortfall(g), Tradeoff(g)).Sized(9.9, 3.1)
	}
	return Row(Shortfall(g), Tradeoff(g))
}

func comparedGoodness(all []*theory.Goodness) *Figure {
	if checkGoodness(all...) != nil || !varies(all, tauText) ||
		slices.ContainsFunc(all, func(g *theory.Goodness) bool {
			return g.Training == nil || g.Label != all[0].Label || g.Gamma != all[0].Gamma
		}) {
		return Tradeoff(all...).Sized(5.5, 3.4)
	}
	return againstTau(all)
}

func reasonableCount(g *theory.Goodness) (count int) {
	for _, weight := range g.Weights {
		if weight > 0 {
			count++
		}
	}
	return count
}

func goodnessTable(all ...*theory.Goodness) Table {
	t := Table{Title: "goodness on " + all[0].Rows.Name, Header: []string{"similarity", "ε", "γ", "τ", "short of γ", "wrong", "rows judged", "voters"}}
	for _, g := range all {
		judged := strconv.Itoa(len(labeledRows(g.Rows)))
		if g.HeldOut {
			judged += " held out"
		}
		t.Rows = append(t.Rows, []string{
			g.Label, epsilonText(g.Epsilon), short(g.Gamma, 3), short(g.Tau, 3), percent(g.Short), percent(g.Wrong), judged, strconv.Itoa(reasonableCount(g)),
		})
		if g.Rows.Name != all[0].Rows.Name {
			t.Title = "goodness"
		}
	}
	anyChosen := slices.ContainsFunc(all, func(g *theory.Goodness) bool { return !allVote(g) })
	if anyChosen && !slices.ContainsFunc(all, func(g *theory.Goodness) bool { return g.Training == nil }) {
		t.Header = append(t.Header, "ε on training rows")
		for i, g := range all {
			t.Rows[i] = append(t.Rows[i], epsilonText(g.Training.Epsilon))
		}
	}
	var backends []string
	for i, name := range goodnessNames(all) {
		t.warn(all[i].Rows.Warnings()...)
		t.warn(ownNotes(name, i, all, func(g *theory.Goodness) []string { return doubt.Among(g.Notes) })...)
		t.addNotes(ownNotes(name, i, all, func(g *theory.Goodness) []string {
			_, others := doubt.Sort(g.Notes)
			return others
		}))
		backends = withNew(backends, all[i].Backend)
	}
	t.addBackends(backends...)
	return t
}

// ownNotes returns the notes of one result under its name. One that all of them have is given once, with no name.
func ownNotes[T any](name string, at int, all []T, notesOf func(T) []string) (notes []string) {
	for _, note := range notesOf(all[at]) {
		if slices.ContainsFunc(all, func(other T) bool { return !slices.Contains(notesOf(other), note) }) {
			notes = append(notes, "for "+name+", "+note)
		} else if at == 0 {
			notes = append(notes, note)
		}
	}
	return notes
}

func landmarkTable(b *theory.LandmarkBound) Table {
	g, enough := b.Goodness, "not within "+inFull(float64(b.Vote[len(b.Vote)-1].Landmarks))
	if b.Enough > 0 {
		enough = inFull(float64(b.Enough))
	}
	t := Table{
		Title:  "Theorem 1 for " + g.Label,
		Header: []string{"ε", "γ", "τ", "ε₁", "δ", "landmarks asked for", "enough in every draw"},
		Rows:   [][]string{{epsilonText(g.Epsilon), short(g.Gamma, 3), short(g.Tau, 3), short(b.Settings.Slack, 3), short(b.Settings.Delta, 3), inFull(b.Needed), enough}},
		Notes:  []string{fmt.Sprintf("Lines are the mean of %d draws, and bands go from the best to the worst.", b.Settings.Repeats)},
	}
	t.addNotes(b.Notes)
	t.addBackends(b.Backend)
	return t
}

func termsTable(b *theory.GapBound) Table {
	rad := fmt.Sprintf("Rad = %s ± %s", short(b.Rademacher, 3), short(b.RademacherError, 1))
	gamma, chance := "γ = "+short(b.Gamma, 3), fmt.Sprintf("δ = %s, n = %d", short(b.Delta, 3), b.Labels)
	complexity := []string{"4·Rad·c·d/γ", fmt.Sprintf("%s, c = %s, d = %d, %s", rad, short(b.C, 3), b.Features, gamma)}
	confidence := []string{"((β + c·X*·d)/γ)·√(2 ln(1/δ)/n)", fmt.Sprintf("β = %s, X* = %s, %s", short(b.Beta, 3), short(b.XStar, 3), chance)}
	if b.C == 0 { // a similarity with no A
		complexity = []string{"4·Rad/γ", rad + ", " + gamma}
		confidence = []string{"(β/γ)·√(2 ln(1/δ)/n)", fmt.Sprintf("β = %s, %s", short(b.Beta, 3), chance)}
	}
	t := Table{
		Title: "Theorem 2 for " + b.Method, Header: []string{"term", "value", "formula", "with"},
		Rows: [][]string{
			append([]string{"complexity", short(b.Complexity, 3)}, complexity...),
			append([]string{"confidence", short(b.Confidence, 3)}, confidence...),
			{"the bound", short(b.Bound, 3), "their sum", ""},
			{"measured gap", short(b.Gap, 3), "held-out loss − labeled loss", fmt.Sprintf("%.3f − %.3f", b.HeldOutLoss, b.TrainLoss)},
		},
		Bold: [][2]int{{2, 1}, {3, 1}},
	}
	t.addNotes(b.Notes)
	t.addBackends(b.Backend)
	return t
}

// gapsTable leaves out the notes, which differ in their numbers from row to row.
func gapsTable(bounds []*theory.GapBound) Table {
	t := Table{Title: "Theorem 2", Header: []string{"method", "labels", "γ", "complexity", "confidence", "the bound", "measured gap", "vacuous"}}
	var backends []string
	for _, b := range bounds {
		t.Rows = append(t.Rows, []string{
			b.Method, strconv.Itoa(b.Labels), short(b.Gamma, 3), short(b.Complexity, 3), short(b.Confidence, 3), short(b.Bound, 3),
			withMinus(fmt.Sprintf("%.3f", b.Gap)), map[bool]string{true: "yes", false: "no"}[b.Vacuous],
		})
		backends = withNew(backends, b.Backend)
	}
	t.Notes = []string{"Show one bound alone to see which of the theorem's assumptions it breaks."}
	t.addBackends(backends...)
	return t
}

func mistakesTable(b *theory.MistakeBound) Table {
	gamma, deviation := short(b.Gamma, 3), short(b.Deviation, 3)
	if b.Vacuous { // the least bound is then at a γ that grows without end
		gamma, deviation = "–", "–"
	}
	t := Table{
		Title:  "the mistake bound for " + b.Method,
		Header: []string{"updates", "the bound", "visits", "R", "γ", "D", "separable"},
		Rows: [][]string{{
			inFull(float64(b.Updates)), inFull(b.Bound), inFull(float64(b.Visits)), short(b.Radius, 3), gamma, deviation,
			map[bool]string{true: "yes", false: "not shown"}[b.Separable],
		}},
	}
	t.addNotes(b.Notes)
	t.addBackends(b.Backend)
	return t
}
