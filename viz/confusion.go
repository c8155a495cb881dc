package viz

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Confusion draws a confusion matrix. Each cell holds its count, and is coloured by its
// share of the true class, so that a small class shows as clearly as a large one.
func Confusion(c eval.Confusion) *Figure {
	size := len(c.Classes)
	if size == 0 || len(c.Counts) != size || slices.ContainsFunc(c.Counts, func(row []int) bool { return len(row) != size }) {
		return failed("the confusion matrix is empty, or lacks a row and a column for each class")
	}
	m := chart.CellMap{RowLabel: "true class", ColumnLabel: "predicted class", ScaleLabel: "share of true class", High: 1}
	m.ColumnNames = c.Classes
	for i, counts := range c.Counts {
		rows := 0
		for _, count := range counts {
			rows += count
		}
		if rows == 0 {
			continue
		}
		cells := make([]chart.Cell, size)
		for j, count := range counts {
			cells[j].Value = float64(count) / float64(rows)
			cells[j].Tip = fmt.Sprintf("true %s, predicted %s\n%d of %s", c.Classes[i], c.Classes[j], count, counted(rows, "row"))
			if count > 0 || size <= 10 {
				cells[j].Text = strconv.Itoa(count)
			}
		}
		m.RowNames, m.Cells = append(m.RowNames, c.Classes[i]), append(m.Cells, cells)
	}
	if m.Cells == nil {
		return failed("the confusion matrix counts no rows")
	}
	m.Captions = []string{fmt.Sprintf("Accuracy %.3f, balanced %.3f.", c.Accuracy(), c.Balanced())}
	return figureOf(m.Picture("confusion matrix")).doubting(classWarnings(c.Classes))
}
