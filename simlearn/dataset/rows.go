package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// ID names a row as its file does, or else by its number from 0 in the data that it was first part of.
func (d *Data) ID(row int) string {
	if d != nil && len(d.IDs) == len(d.Y) && 0 <= row && row < len(d.IDs) {
		return d.IDs[row]
	}
	return strconv.Itoa(row)
}

// Line returns a row's line in its file, or 0 if that is not known.
func (d *Data) Line(row int) int {
	if d != nil && len(d.Lines) == len(d.Y) && 0 <= row && row < len(d.Lines) {
		return d.Lines[row]
	}
	return 0
}

// checkExtras passes over ids and lines, which a program that replaces X and Y may leave behind.
func (d *Data) checkExtras() error {
	for what, count := range map[string]int{"Groups": len(d.Groups), "IsTest": len(d.IsTest)} {
		if count != 0 && count != len(d.Y) {
			return fmt.Errorf("%s has %d rows but %d entries in %s", d.Name, len(d.Y), count, what)
		}
	}
	return d.ClassWeight.check()
}

// Rows returns a copy of the given rows, in the given order.
func (d *Data) Rows(rows []int) (*Data, error) {
	if len(rows) == 0 {
		return nil, errors.New("no rows were selected")
	}
	total, _ := d.Dims()
	for _, row := range rows {
		if row < 0 || row >= total {
			return nil, fmt.Errorf("there is no row %d: the data has %d rows, numbered from 0", row, total)
		}
	}
	return d.subset(rows), nil
}

func (d *Data) subset(rows []int) *Data {
	if len(rows) == 0 {
		return nil
	}
	part := d.withRows(mat.NewDense(len(rows), len(d.Features), nil), make([]int, len(rows)))
	parallel.Lines(len(rows), len(d.Features), func(from, to int) {
		for i := from; i < to; i++ {
			part.X.SetRow(i, d.X.RawRowView(rows[i]))
			part.Y[i] = d.Y[rows[i]]
		}
	})
	part.IDs, part.Lines = make([]string, len(rows)), pick(d.Lines, rows, len(d.Y))
	for i, row := range rows {
		part.IDs[i] = d.ID(row)
	}
	part.Groups, part.IsTest = pick(d.Groups, rows, len(d.Y)), pick(d.IsTest, rows, len(d.Y))
	part.Pairs, part.Triplets = d.linksAmong(rows)
	return part
}

// pick returns nil unless there is a value for each of so many rows.
func pick[T any](values []T, rows []int, count int) []T {
	if len(values) != count {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// withRows returns a copy of d with other features and labels for its rows.
func (d *Data) withRows(x *mat.Dense, y []int) *Data {
	return &Data{
		Name: d.Name, X: x, Y: y, Credit: d.Credit, Limits: d.Limits,
		Features: slices.Clone(d.Features), Classes: slices.Clone(d.Classes), Notes: slices.Clone(d.Notes),
		IDs: d.IDs, Lines: d.Lines, Groups: d.Groups, IsTest: d.IsTest, Pairs: d.Pairs, Triplets: d.Triplets,
		ClassWeight: ClassWeight{d.ClassWeight.Balanced, maps.Clone(d.ClassWeight.ByClass)},
	}
}

// WithUnlabeled returns a copy of d with rows appended as unlabeled rows.
// Their columns are matched as in [Align].
func (d *Data) WithUnlabeled(rows mat.Matrix) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	x, err := Align(rows, d.Features)
	if err != nil {
		return nil, err
	}
	extra, isData := rows.(*Data)
	if !isData {
		extra = &Data{}
	}
	return d.stacked(extra.withRows(x, slices.Repeat([]int{Unlabeled}, x.RawMatrix().Rows))), nil
}

// WithTest returns a copy of d with rows appended as its fixed test set. Every split of the result tests on
// just those, whatever its test share, so protocols, searches and sweeps do too. Their columns are matched as in [Align].
func (d *Data) WithTest(test *Data) (*Data, error) {
	if err := cmp.Or(d.Check(), test.Check()); err != nil {
		return nil, err
	}
	x, err := Align(test, d.Features)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", test.Name, err)
	}
	if _, unlabeled := test.Counts(); unlabeled == len(test.Y) && test.linkCount() == 0 {
		return nil, fmt.Errorf("%s has no labeled row to test on", test.Name)
	}
	isTrainedOn := naming.SetOf(d.Groups)
	for _, group := range test.Groups {
		if group != "" && isTrainedOn[group] {
			return nil, fmt.Errorf("the group %q is in both %s and %s; take it out of one, or name no groups", group, d.Name, test.Name)
		}
	}
	extra := test.withRows(x, test.Y)
	extra.IsTest = slices.Repeat([]bool{true}, len(test.Y))
	both := d.stacked(extra)
	both.Y, both.Classes = naming.EncodeLabels(slices.Concat(d.labels(), test.labels()))
	both.Notes = append(both.Notes, fmt.Sprintf("the test rows are the %d of %s", len(test.Y), test.Name))
	for _, class := range test.classesInUse() {
		if d.ClassIndex(class) == Unlabeled {
			both.Notes = append(both.Notes, doubt.TestOnlyClass.Note(class))
		}
	}
	return both, nil
}

func (d *Data) labels() []string {
	labels := make([]string, len(d.Y))
	for row, class := range d.Y {
		if class != Unlabeled {
			labels[row] = d.Classes[class]
		}
	}
	return labels
}

// stacked returns d's rows and then another's. Those with no ids go on from d's last number.
func (d *Data) stacked(other *Data) *Data {
	var x mat.Dense
	x.Stack(d.X, other.X)
	both, first, second := d.withRows(&x, slices.Concat(d.Y, other.Y)), len(d.Y), len(other.Y)
	both.IDs = joined(d.IDs, other.IDs, first, second)
	for row := range both.IDs {
		if row < first && len(d.IDs) != first || row >= first && len(other.IDs) != second {
			both.IDs[row] = strconv.Itoa(row)
		}
	}
	both.Lines = joined(d.Lines, other.Lines, first, second)
	both.Groups = joined(d.Groups, other.Groups, first, second)
	both.IsTest = joined(d.IsTest, other.IsTest, first, second)
	pairs, triplets := other.movedLinks(func(row int) (int, bool) { return first + row, true })
	both.Pairs, both.Triplets = slices.Concat(d.Pairs, pairs), slices.Concat(d.Triplets, triplets)
	return both
}

// joined puts zeros in place of a list that lacks its length, and is nil if both do.
func joined[T any](a, b []T, first, second int) []T {
	if len(a) != first && len(b) != second {
		return nil
	}
	both := make([]T, first+second)
	if len(a) == first {
		copy(both, a)
	}
	if len(b) == second {
		copy(both[first:], b)
	}
	return both
}
