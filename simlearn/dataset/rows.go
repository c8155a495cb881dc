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
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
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
	total, features := d.Dims()
	if d != nil && (total != len(d.Y) || d.X != nil && features != len(d.Features)) {
		return nil, d.Check()
	}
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
	part := d.withRows(nil, make([]int, len(rows)))
	switch {
	case d.isSparse():
		part.Sparse = sparseOf(d.sparseRows().Pick(rows), d.Kind())
	case d.hasObjects():
		part.Objects = objects.Pick(d.Objects, rows)
	default:
		part.X = mat.NewDense(len(rows), len(d.Features), nil)
		parallel.Lines(len(rows), len(d.Features), func(from, to int) {
			for i := from; i < to; i++ {
				part.X.SetRow(i, d.X.RawRowView(rows[i]))
			}
		})
	}
	part.IDs, part.Lines = make([]string, len(rows)), pick(d.Lines, rows, len(d.Y))
	for i, row := range rows {
		part.Y[i], part.IDs[i] = d.Y[row], d.ID(row)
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

// withLabels returns a copy of d that shares its rows, of whatever kind.
func (d *Data) withLabels(y []int) *Data {
	relabeled := d.withRows(d.X, y)
	relabeled.Sparse, relabeled.Objects = d.Sparse, d.Objects
	return relabeled
}

// WithUnlabeled returns a copy of d with rows appended as unlabeled rows.
// Their columns are matched as in [AlignAs].
func (d *Data) WithUnlabeled(rows mat.Matrix) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	extra, err := AlignAs(rows, d.Kind(), d.Features)
	if err != nil {
		return nil, err
	}
	count, _ := extra.Dims()
	return d.stacked(extra.withLabels(slices.Repeat([]int{Unlabeled}, count)))
}

// WithTest returns a copy of d with rows appended as its fixed test set. Every split of the result tests on
// just those, whatever its test share, so protocols, searches and sweeps do too. Their columns are matched as in [AlignAs].
func (d *Data) WithTest(test *Data) (*Data, error) {
	if err := cmp.Or(d.Check(), test.Check()); err != nil {
		return nil, err
	}
	extra, err := AlignAs(test, d.Kind(), d.Features)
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
	extra.IsTest = slices.Repeat([]bool{true}, len(test.Y))
	both, err := d.stacked(extra)
	if err != nil {
		return nil, err
	}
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
func (d *Data) stacked(other *Data) (*Data, error) {
	both, first, second := d.withRows(nil, slices.Concat(d.Y, other.Y)), len(d.Y), len(other.Y)
	switch {
	case d.isSparse():
		rows := sparse.New(len(d.Features))
		for _, part := range []*sparse.Rows{d.sparseRows(), other.sparseRows()} {
			for row := range part.Len() {
				rows.Append(part, row)
			}
		}
		both.Sparse = sparseOf(rows, d.Kind())
	case d.hasObjects():
		if err := objects.SameType(d.Objects, other.Objects); err != nil {
			return nil, err
		}
		both.Objects = objects.Join(d.Objects, other.Objects)
	default:
		both.X = &mat.Dense{}
		both.X.Stack(d.X, other.X)
	}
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
	return both, nil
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
