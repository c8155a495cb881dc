package dataset

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// checks look at data of any origin, and return notes that are made with the kinds of package doubt.
// Every fit runs them. What one finds stands above the data, its splits, and all that is learned from it.
var checks = []func(*Data) []string{
	func(d *Data) []string { return doubt.OfClasses(d.classesInUse()) },
	doubtsOfDistances,
	doubtsOfFarRows,
}

// Warnings returns the doubts about d, such as a class "NA" that may mean "no label", each with its way out.
// They are those among d.Notes, and what a check of d as it is now finds.
func (d *Data) Warnings() []string {
	if d == nil {
		return nil
	}
	// The reader's doubts about classes give way to the check's, as the rows of one may have gone since.
	ofReader := doubt.OfClasses(d.Classes)
	notes := slices.DeleteFunc(slices.Clone(d.Notes), func(note string) bool { return slices.Contains(ofReader, note) })
	for _, check := range checks {
		notes = append(notes, check(d)...)
	}
	return doubt.Among(notes)
}

func (d *Data) classesInUse() (classes []string) {
	used := make([]bool, len(d.Classes))
	for _, class := range d.Y {
		if 0 <= class && class < len(used) {
			used[class] = true
		}
	}
	for class, name := range d.Classes {
		if used[class] {
			classes = append(classes, name)
		}
	}
	return classes
}

func doubtsOfDistances(d *Data) []string {
	if d.hasObjects() && objects.HoldsDistances(d.Objects) {
		return []string{doubt.Distances.Note()}
	}
	return nil
}

// doubtsOfFarRows finds a few rows that have nearly all the variance of a column, as where −9999 stands for no value.
// Among many features, a tenth must show it. Pixels are passed over, since those at an edge are seldom lit.
func doubtsOfFarRows(d *Data) []string {
	const fewestRows, manyFeatures = 20, 64
	if d.X == nil || d.X.IsEmpty() || d.X.RawMatrix().Rows != len(d.Y) || d.X.RawMatrix().Cols != len(d.Features) || len(d.Y) < fewestRows {
		return nil
	}
	if _, isImage := ImageOf(d.Features); isImage {
		return nil
	}
	far, looked := column.FarValues(d.X)
	if len(far) == 0 || len(d.Features) > manyFeatures && 10*len(far) < looked {
		return nil
	}
	row, value := far[0].Row, d.X.At(far[0].Row, far[0].Column)
	name := "row " + d.ID(row)
	if d.Line(row) > 0 {
		name = fmt.Sprint("line ", d.Line(row))
	}
	text := strconv.FormatFloat(value, 'g', -1, 64)
	return []string{doubt.FarRow.Note(name, text, d.Features[far[0].Column], text)}
}
