package eval

import (
	"cmp"
	"fmt"
	"math"
)

// TTest is a one-sided paired t-test of whether one method is better than another. Its
// interval and p-values are NaN if there is only one split, and all of it if a trial failed.
type TTest struct {
	Difference, CI95 float64 // the mean lead, and half the width of its 95% interval
	// P is the usual p-value, which takes the splits as independent. They share rows, so it
	// speaks of other splits of this data, and is too small for a claim about new data.
	P float64
	// CorrectedP allows for the shared rows, as in Nadeau and Bengio,
	// "Inference for the Generalization Error".
	CorrectedP float64
}

// TTest tests whether a is better than b, by the protocol's measure. Both must come from its splits.
func (r *Results) TTest(a, b Score) (TTest, error) {
	if r == nil || len(a.Trials) == 0 || len(a.Trials) != r.Protocol.Splits() || len(b.Trials) != len(a.Trials) {
		return TTest{}, fmt.Errorf("a paired test needs a trial for each split of the results, and the scores have %d and %d", len(a.Trials), len(b.Trials))
	}
	return r.Protocol.tTest(a, b), cmp.Or(a.Err(), b.Err())
}

// lead is larger for a better value of the measure that the protocol goes by.
func (p Protocol) lead(value float64) float64 { return goal{measures: p.Measures}.lead(value) }

// measure is the lead of a trial.
func (p Protocol) measure(t Trial) float64 {
	if len(p.Measures) > 0 {
		return p.lead(t.measure(0))
	}
	if p.Balanced {
		return t.Balanced
	}
	return t.Accuracy
}

func (p Protocol) tTest(a, b Score) (test TTest) {
	var leads []float64
	for i, trial := range a.Trials {
		if !trial.Pending && !b.Trials[i].Pending {
			leads = append(leads, p.measure(trial)-p.measure(b.Trials[i]))
		}
	}
	if test.Difference, test.CI95 = meanAndCI95(leads); math.Abs(test.Difference) <= roundingError {
		test.Difference = 0
	}
	n, spread, tested := float64(len(leads)), standardError(leads), cmp.Or(p.Unseen, p.Test)
	if p.Folds > 0 {
		tested = 1 / float64(p.Folds)
	}
	// The mean's variance is s²(1/n + test rows/other rows), where independent splits would give s²/n.
	overlap := 1 + n*tested/(1-tested)
	switch {
	case n < 2 || math.IsNaN(spread):
		test.P, test.CorrectedP = math.NaN(), math.NaN()
	case spread > roundingError:
		test.P = studentTail(test.Difference/spread, n-1)
		test.CorrectedP = studentTail(test.Difference/spread/math.Sqrt(overlap), n-1)
	case test.Difference > 0:
		// Equal leads leave t infinite, though on a few small test sets they are common. Count signs.
		test.P, test.CorrectedP = math.Pow(0.5, n), math.Pow(0.5, n/overlap)
	default:
		test.P, test.CorrectedP = 1, 1
	}
	return test
}

// testAgainstBest sets each score's Behind.
func (r *Results) testAgainstBest() {
	type point struct {
		budget
		value string
	}
	pointOf := func(s Score) point { return point{s.budget(), s.Value} }
	best := map[point]Score{}
	for _, s := range r.Scores {
		leader, found := best[pointOf(s)]
		if !found || leader.Err() != nil || mean(s.each(r.Protocol.measure)) > mean(leader.each(r.Protocol.measure))+roundingError {
			best[pointOf(s)] = s
		}
	}
	for i, s := range r.Scores {
		r.Scores[i].Behind = r.Protocol.tTest(best[pointOf(s)], s)
	}
}
