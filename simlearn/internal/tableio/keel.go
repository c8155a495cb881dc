package tableio

import (
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// KEEL's .dat is ARFF with two more declarations: @inputs for the features, and @outputs for the label.

// list reads names up to the end of the line.
func (w *arffWords) list() (names []string) {
	for w.err == nil && !w.atEnd() {
		name, _ := w.next()
		names = append(names, name)
		w.take(',')
	}
	return names
}

func (a *arff) giveRoles(t *table) error {
	if a.inputs == nil && a.outputs == nil {
		return nil
	}
	t.notes[len(t.notes)-1] = "format: KEEL"
	for _, names := range [][]string{a.inputs, a.outputs} {
		for i, name := range names {
			j := findName(t.names, name)
			if j < 0 {
				return fmt.Errorf("@inputs or @outputs lists %s, but the attributes are %s", naming.Quoted(name), naming.QuoteList(t.names))
			}
			names[i] = t.names[j]
		}
	}
	t.inputs, t.outputs = a.inputs, a.outputs
	if t.outputs == nil {
		t.outputs = slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return slices.Contains(a.inputs, name) })
		t.hasNoLabel = len(t.outputs) == 0
	}
	return nil
}

// isNoInput reports whether the file says that a column is no feature.
func (t *table) isNoInput(name string) bool {
	return slices.Contains(t.outputs, name) || t.inputs != nil && !slices.Contains(t.inputs, name)
}

// takeOutput makes the file's own output the label, unless the user has chosen.
func (c *columns) takeOutput(t *table, options Options) error {
	if len(t.outputs) == 0 || c.label != noColumn || options.NoLabel {
		return nil
	}
	if len(t.outputs) > 1 {
		return labelProblem("the file has several outputs", t.outputs)
	}
	c.label = findName(t.names, t.outputs[0])
	return nil
}
