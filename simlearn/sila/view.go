package sila

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// SinceStart returns A less the A of step 0. That is a multiple of the identity, which would hide all else in a picture.
func (s Snapshot) SinceStart() simlearn.NamedMatrix {
	if s.journal == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	if j := s.journal; j.sparse != nil {
		return namedAny(j.inForm(j.outer(0, 0, j.updatesBy(s.Step))), s.A.Title+", less its start", s.train.Features)
	}
	return lessStart(s.A, s.journal.origin().a.Gonum())
}

// SinceStart returns A less the A of step 0.
func (s AdaptiveSnapshot) SinceStart() simlearn.NamedMatrix {
	if s.form == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	a := s.A
	a.Matrix, a.Title = s.form.change(s.first, s.current), a.Title+", less its start"
	return a
}

// lessStart overwrites start.
func lessStart(a simlearn.NamedMatrix, start mat.Matrix) simlearn.NamedMatrix {
	switch start := start.(type) {
	case *mat.DiagDense:
		for i := range start.Diag() {
			start.SetDiag(i, a.At(i, i)-start.At(i, i))
		}
	case *mat.Dense:
		start.Sub(a.Matrix, start)
	}
	a.Matrix, a.Title = start, a.Title+", less its start"
	return a
}

// Visited returns the row of s.Visit, its targets and then its impostors, in the data's own units.
func (s Snapshot) Visited() simlearn.NamedMatrix {
	if s.train == nil || s.Visit == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	return visitedRows(s.train, s.Visit)
}

func visitedRows(t *frame.Training, v *Visit) simlearn.NamedMatrix {
	m := simlearn.NamedMatrix{Title: fmt.Sprintf("the rows of step %d", v.Step), ColumnNames: slices.Clone(t.Features)}
	var places []int
	for _, n := range slices.Concat([]Neighbor{{Row: v.Row}}, v.Targets, v.Impostors) {
		place, _ := slices.BinarySearch(t.Rows, n.Row)
		places, m.RowNames = append(places, place), append(m.RowNames, fmt.Sprint("row ", n.Row))
	}
	var rows *mat.Dense
	if all, isSparse := t.AnyLabeled.(*sparse.Rows); isSparse {
		rows = all.Pick(places).Dense()
	} else {
		rows = frame.Select(t.Labeled, places)
	}
	t.Unscale(rows)
	m.Matrix = rows
	return m
}
