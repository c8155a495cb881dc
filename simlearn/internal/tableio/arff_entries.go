package tableio

import (
	"fmt"
	"slices"
)

// arffEntries reads sparse rows in a time that goes with their entries.
type arffEntries struct {
	record
	*arff
	label   int
	special []int // the columns that are not simply 0 where a row leaves them out
}

func (a *arff) newEntries(c *columns) *arffEntries {
	e := &arffEntries{arff: a, label: c.label, record: record{filled: []int{}}}
	for j, column := range a.attributes {
		e.cells = append(e.cells, column.zero)
		if column.zero != "0" || c.oneHot[j] {
			e.special = append(e.special, j)
		}
	}
	return e
}

func (e *arffEntries) split(line string) (isWeighted bool, err error) {
	for _, j := range e.filled {
		e.cells[j] = e.attributes[j].zero
	}
	e.filled = e.filled[:0]
	w := arffWords{rest: line}
	w.take('{')
	for least := 0; w.err == nil && !w.take('}'); {
		j := e.index(&w, least)
		if w.err == nil {
			e.cells[j], e.filled, least = e.cell(&w, j, e.label), append(e.filled, j), j+1
		}
	}
	w.take(',')
	given := len(e.filled)
	for _, j := range e.special {
		if _, isGiven := slices.BinarySearch(e.filled[:given], j); isGiven {
			continue
		}
		if e.cells[j] == "" && w.err == nil {
			w.err = errLeftOut(e.attributes[j])
		}
		e.filled = append(e.filled, j)
	}
	return e.endRow(&w)
}

func errLeftOut(column attribute) error {
	return fmt.Errorf("the sparse row leaves out %q, which has no zero value; write it out, or as ?", column.name)
}
