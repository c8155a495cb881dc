package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// reportSiLA presents SiLA's snapshots, updates and models.
func reportSiLA(ctx context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case sila.Snapshot:
		return describeSiLA(ctx, v)
	case sila.Update:
		return describeUpdate(v), nil
	case *sila.Visit:
		if v == nil {
			return Report{}, errors.New("no row has been visited")
		}
		return Report{Tables: []Table{visitTable(v, nil)}}, nil
	case sila.AdaptiveSnapshot:
		return describeBatch(ctx, v)
	case sila.Visit:
		return Report{Tables: []Table{visitTable(&v, nil)}}, nil
	}
	return Report{}, errOtherKind
}

func describeBatch(ctx context.Context, s sila.AdaptiveSnapshot) (Report, error) {
	validation, test, err := s.Accuracy(ctx)
	if err != nil {
		return Report{}, err
	}
	info := s.Model.Info()
	t := Table{Title: fmt.Sprintf("%s, batch %d", info.Method, s.Step)}
	if s.Stop != "" {
		t.Notes = []string{"Stopped: every batch is done."}
	}
	t.addFit("", info)
	t.addColumn("epochs", "%.4g", math.Round(s.Epochs*1e4)/1e4)
	matrices := []simlearn.NamedMatrix{s.A}
	if s.Step > 0 {
		violators := 0
		for _, visit := range s.Batch {
			if visit.Updated {
				violators++
			}
		}
		t.addColumn("rows in the batch", "%d", len(s.Batch))
		t.addColumn("rows that violate the margin", "%d", violators)
		matrices = append(matrices, s.Mean)
	}
	t.addColumn("validation accuracy", "%.4f", validation)
	t.addColumn("test accuracy", "%.4f", test)
	return Report{Tables: []Table{t}, Figure: narrowMatrices(matrices...)}, nil
}

func describeSiLA(ctx context.Context, s sila.Snapshot) (Report, error) {
	validation, test, err := s.Accuracy(ctx)
	if err != nil {
		return Report{}, err
	}
	info := s.Model.Info()
	t := Table{Title: fmt.Sprintf("%s, step %d", info.Method, s.Step)}
	t.addFit(s.Stop, info)
	t.addColumn("epochs", "%.4g", math.Round(s.Epochs*1e4)/1e4)
	t.addColumn("updates", "%d", s.Updates)
	t.addColumn("weight of the current A", "%d", s.Weight)
	t.addColumn("validation accuracy", "%.4f", validation)
	t.addColumn("test accuracy", "%.4f", test)
	r := Report{Tables: []Table{t}, Figure: narrowMatrices(s.A, s.Sum)}
	if showsVisit(s) {
		r.Tables = append(r.Tables, visitTable(s.Visit, nil))
	}
	return r, nil
}

// showsVisit is false at the end of an epoch, where which row came last is of no interest.
func showsVisit(s sila.Snapshot) bool { return s.Visit != nil && s.Epochs != math.Trunc(s.Epochs) }

// narrowMatrices sets heat maps side by side, or returns nil if they are wide.
func narrowMatrices(matrices ...simlearn.NamedMatrix) *Figure {
	switch {
	case isWide(matrices[0].ColumnNames):
		return nil
	case len(matrices) == 1:
		return Matrix(matrices[0])
	}
	return Row(Matrix(matrices[0]), Matrix(matrices[1]))
}

// visitTable lists a row's targets and impostors, with their similarities after the update if after is not nil.
func visitTable(v, after *sila.Visit) Table {
	t := Table{Title: fmt.Sprintf("step %d visited row %d, class %s", v.Step, v.Row, v.Class), Header: []string{"neighbour", "row", "class", "similarity"}}
	for i, n := range slices.Concat(v.Targets, v.Impostors) {
		role := "target"
		if i >= len(v.Targets) {
			role = "impostor"
		}
		t.Rows = append(t.Rows, []string{role, strconv.Itoa(n.Row), n.Class, short(n.Similarity, 6)})
	}
	margin := "The margin, targets less impostors, was " + short(v.Margin, 3)
	switch {
	case len(v.Targets) == 0:
		t.Notes = []string{"The row is alone in its class, so it has no targets and does not move A."}
	case v.Needed > 0 && v.Updated:
		t.Notes = []string{margin + ": not above the " + short(v.Needed, 3) + " needed, so the row has a part in the change."}
	case v.Needed > 0:
		t.Notes = []string{margin + ": above the " + short(v.Needed, 3) + " needed, so the row has no part in the change."}
	case v.Updated:
		t.Notes = []string{margin + ": not positive, so A was updated."}
	default:
		t.Notes = []string{margin + ": positive, so A stays and gains weight."}
	}
	if after != nil {
		t.Header = append(t.Header, "after the update")
		for i, n := range slices.Concat(after.Targets, after.Impostors) {
			t.Rows[i] = append(t.Rows[i], short(n.Similarity, 6))
		}
		t.Notes[0] += " It is now " + short(after.Margin, 3) + "."
	}
	return t
}

func describeUpdate(u sila.Update) Report {
	weight := fmt.Sprintf("The new matrix has weight %d: the number of rows for which it stood.", u.Weight)
	if u.Visit == nil {
		return Report{Tables: []Table{{Notes: []string{fmt.Sprintf("The first matrix has weight %d.", u.Weight)}}}, Figure: narrowMatrices(u.A)}
	}
	t := visitTable(u.Visit, u.After)
	t.Title, t.Notes = fmt.Sprintf("update %d: %s", u.T, t.Title), append(t.Notes, weight)
	return Report{Tables: []Table{t}, Figure: narrowMatrices(u.Change, u.A)}
}
