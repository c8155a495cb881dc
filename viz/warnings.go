package viz

import (
	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// doubting returns the figure with warnings, which stand above it when it is shown alone.
func (f *Figure) doubting(warnings []string) *Figure {
	return f.changed(func(f *Figure) { f.warnings = doubt.Distinct(f.warnings, warnings) })
}

// describeFigure presents a figure that has no table to carry its warnings.
func describeFigure(f *Figure) Report {
	if f == nil || len(f.warnings) == 0 {
		return Report{Figure: f}
	}
	var t Table
	t.warn(f.warnings...)
	return Report{Tables: []Table{t}, Figure: f}
}

// classWarnings are for a result that keeps no more of its data than the classes.
func classWarnings(classes []string) []string { return doubt.Among(doubt.OfClasses(classes)) }

func (s sheet) warnings() (warnings []string) {
	for _, r := range s.ownSets() {
		warnings = doubt.Distinct(warnings, r.Warnings)
	}
	return warnings
}

func gapWarnings(bounds []*theory.GapBound) (warnings []string) {
	for _, b := range bounds {
		warnings = doubt.Distinct(warnings, b.Warnings)
	}
	return warnings
}

func goodnessWarnings(all ...*theory.Goodness) (warnings []string) {
	for _, g := range all {
		warnings = doubt.Distinct(warnings, g.Rows.Warnings())
	}
	return warnings
}
