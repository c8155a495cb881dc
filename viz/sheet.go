package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/eval"
)

// Compared is the results of methods on the same splits.
type Compared interface {
	*eval.Results | *eval.Comparison
}

// sheet lays results out with a row for each method, and a column for each data set at each point of its curve.
type sheet struct {
	sets    []*eval.Results // with their mean last, if there is one
	hasMean bool
	methods []string
	points  []curvePoint
}

// curvePoint is what tells one method's scores apart.
type curvePoint struct {
	labels int
	share  float64
	value  string
	pairs  int
}

func curvePointOf(s eval.Score) curvePoint { return curvePoint{s.Labels, s.Share, s.Value, s.Pairs} }

func (p curvePoint) String() string {
	switch {
	case p.value != "":
		return p.value
	case p.share > 0:
		return strconv.FormatFloat(100*p.share, 'g', 6, 64) + "%"
	case p.labels+p.pairs > 0:
		return strconv.Itoa(p.labels + p.pairs)
	}
	return "all"
}

// budget says how many labels there were.
func (p curvePoint) budget() string {
	switch p.value = ""; {
	case p.share > 0:
		return p.String() + " of the labels"
	case p.pairs > 0:
		return p.String() + " pairs"
	case p.labels > 0:
		return p.String() + " labels per class"
	}
	return "all labels"
}

var errNoResults = errors.New("there are no results to draw")

func newSheet(compared any) (sheet, error) {
	var s sheet
	switch v := compared.(type) {
	case *eval.Results:
		s.sets = []*eval.Results{v}
	case *eval.Comparison:
		if v != nil {
			if s.sets, s.hasMean = slices.Clone(v.Sets), v.Mean != nil; s.hasMean {
				s.sets = append(s.sets, v.Mean)
			}
		}
	}
	if len(s.sets) == 0 || slices.ContainsFunc(s.sets, func(r *eval.Results) bool { return r == nil || len(r.Scores) == 0 }) {
		return sheet{}, errNoResults
	}
	for _, r := range s.sets {
		for _, score := range r.Scores {
			s.methods, s.points = withNew(s.methods, score.Method), withNew(s.points, curvePointOf(score))
		}
	}
	// Labels ascend, with "all" last. A setting's values stay as they were given.
	slices.SortStableFunc(s.points, func(a, b curvePoint) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.labels, math.MaxInt), cmp.Or(b.labels, math.MaxInt)), cmp.Compare(a.share, b.share), a.pairs-b.pairs)
	})
	return s, nil
}

func withNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// along names what the points differ in.
func (s sheet) along() string {
	switch {
	case s.sets[0].Setting != "":
		return s.sets[0].Setting
	case s.points[0].share > 0:
		return "share of labels"
	case s.points[0].pairs > 0:
		return "training pairs"
	}
	return "labels per class"
}

func (s sheet) protocol() eval.Protocol { return s.sets[0].Protocol }

// allLabels reports whether there is one point, at which no label was hidden.
func (s sheet) allLabels() bool { return len(s.points) == 1 && s.points[0] == curvePoint{} }

func (s sheet) title() string {
	measure := "test " + measureName(s.protocol())
	switch first := s.sets[0]; {
	case len(s.sets) == 1 && first.Setting != "":
		return fmt.Sprintf("%s: %s with %s, by %s", first.Data, measure, s.points[0].budget(), first.Setting)
	case len(s.sets) == 1 && s.allLabels():
		return first.Data + ": " + measure
	case len(s.sets) == 1:
		return fmt.Sprintf("%s: %s, by %s", first.Data, measure, s.along())
	case len(s.points) == 1:
		return fmt.Sprintf("%s with %s", measure, s.points[0].budget())
	}
	return fmt.Sprintf("%s, by data set and %s", measure, s.along())
}

type sheetColumn struct {
	name    string
	results *eval.Results
	point   curvePoint
}

func (s sheet) columns() (columns []sheetColumn) {
	var points []string
	for _, point := range s.points {
		points = append(points, point.String())
	}
	texts := readable(points)
	for _, r := range s.sets {
		for _, point := range s.points {
			text := texts[point.String()]
			name := r.Data + ", " + text
			switch {
			case len(s.sets) == 1 && s.allLabels():
				name = point.budget()
				if len(r.Protocol.Measures) > 0 {
					name = r.Data // there may be no labels
				}
			case len(s.sets) == 1:
				name = text
			case len(s.points) == 1:
				name = r.Data
			case s.hasMean && r == s.sets[len(s.sets)-1]:
				name = "mean, " + text
			}
			columns = append(columns, sheetColumn{name, r, point})
		}
	}
	return columns
}

func (c sheetColumn) score(method string) (eval.Score, bool) {
	for _, s := range c.results.Scores {
		if s.Method == method && curvePointOf(s) == c.point {
			return s, true
		}
	}
	return eval.Score{}, false
}

// measured returns the mean and interval that the protocol goes by.
func measured(p eval.Protocol, s eval.Score) (mean, ci95 float64) {
	for _, m := range s.Measures {
		if len(p.Measures) > 0 && m.Name == p.Measures[0].Name {
			return m.Mean, m.CI95
		}
	}
	if p.Balanced {
		return s.Balanced, s.BalancedCI95
	}
	return s.Accuracy, s.CI95
}

// bounds returns the ends of a score's interval, within [0, 1] if the measure is a share. One split gives it no width.
func bounds(p eval.Protocol, s eval.Score) (low, mean, high float64) {
	mean, spread := measured(p, s)
	if !(spread > 0) {
		spread = 0
	}
	if len(p.Measures) > 0 && !isBuiltIn(p.Measures[0].Name) {
		return mean - spread, mean, mean + spread
	}
	return max(0, mean-spread), mean, min(1, mean+spread)
}

func isBuiltIn(measure string) bool {
	_, err := eval.MeasureNamed(measure)
	return err == nil
}

// spelled returns a measure's name as papers write it.
func spelled(measure string) string {
	return cmp.Or(map[string]string{
		"balanced": "balanced accuracy", "map": "mAP", "map@r": "MAP@R", "auc": "AUC", "eer": "equal error rate",
		"pair-accuracy": "accuracy on pairs", "triplet-accuracy": "accuracy on triplets",
	}[measure], measure)
}

// lead is larger for a better value of the measure that the protocol goes by.
func lead(p eval.Protocol, value float64) float64 {
	if len(p.Measures) > 0 && p.Measures[0].LowerIsBetter && isFinite(value) {
		return -value
	}
	return value
}

func measureName(p eval.Protocol) string {
	if len(p.Measures) > 0 {
		return spelled(p.Measures[0].Name)
	}
	if p.Balanced {
		return "balanced accuracy"
	}
	return "accuracy"
}

func interval(mean, ci95 float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.3f ± %.3f", mean, ci95), " ± NaN")
}

func failedText(s eval.Score) string {
	failures := slices.DeleteFunc(slices.Clone(s.Trials), func(t eval.Trial) bool { return t.Error == "" })
	return fmt.Sprintf("failed on %d of %d", len(failures), len(s.Trials))
}
