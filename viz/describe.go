package viz

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/goodsim/goodsim/simlearn"
)

// Report is how a result is presented.
type Report struct {
	Tables []Table
	Figure *Figure // nil if there is none
}

// Describe returns the usual presentation of any goodsim result: data, splits,
// settings, snapshots, updates, histories, models, comparisons, goodness, bounds,
// matrices, tables and figures. Predictions, other slices and maps become tables, and anything else its text.
//
// From 64 features on, and for images, the figures are those of wide data: rows as images or on
// their principal components, and of a matrix its change from the start, spectrum and strongest pairs.
func Describe(ctx context.Context, result any) (Report, error) {
	r, err := describe(ctx, result)
	if err == nil && r.Figure == nil {
		r.Figure = wideFigure(ctx, result)
	}
	if err == nil && r.Figure != nil {
		err = r.Figure.Err()
	}
	return r, err
}

// Tables returns the tables of [Describe], and spares the work that the figure of wide data takes.
func Tables(ctx context.Context, result any) ([]Table, error) {
	r, err := describe(ctx, result)
	return r.Tables, err
}

// errOtherKind is a reporter's answer to a result that is not its own.
var errOtherKind = errors.New("another kind of result")

// describe leaves out the figure of wide data.
func describe(ctx context.Context, result any) (Report, error) {
	if isNilModel(result) {
		return Report{}, errNoModel
	}
	for _, report := range []func(context.Context, any) (Report, error){
		reportData,
		reportJSL,
		reportSiLA,
		reportMixture,
		reportFit,
		reportAnswers,
		reportRetrieval,
		reportSLLC,
		reportEval,
		reportTheory,
	} {
		if r, err := report(ctx, result); !errors.Is(err, errOtherKind) {
			return r, err
		}
	}
	tables := func(tables ...Table) (Report, error) { return Report{Tables: tables}, nil }
	switch v := result.(type) {
	case Report:
		return v, nil
	case Table:
		return tables(v)
	case *Figure:
		return describeFigure(v), v.Err()
	case *plot.Plot:
		return Report{Figure: Plot(v)}, nil
	case simlearn.Stop:
		return tables(Table{Title: map[bool]string{true: "Not stopped yet.", false: "Stopped: " + v.String() + "."}[v == ""]})
	case simlearn.History:
		return describeFigure(Trace(v)), nil
	case simlearn.DescribedModel:
		return describeFitted(v)
	case simlearn.Learner:
		return tables(settingsTable(v))
	case mat.Matrix:
		if named, isNamed := v.(simlearn.NamedMatrix); isNamed && isWideMatrix(named) {
			return Report{}, nil
		}
		return Report{Figure: Matrix(v)}, nil
	}
	if listing := listTables(result); listing != nil {
		return tables(listing...)
	}
	const mostLetters = 2000
	text := []rune(fmt.Sprint(result))
	if len(text) > mostLetters {
		text = append(text[:mostLetters], []rune(fmt.Sprintf(" … and %d more letters", len(text)-mostLetters))...)
	}
	return tables(Table{Notes: strings.Split(string(text), "\n")})
}
