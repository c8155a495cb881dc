package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/internal/table"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/viz"
)

// fileRow counts a row as its file does, with those that were dropped.
func fileRow(data *dataset.Data, row int) int {
	for _, dropped := range data.DroppedRows {
		if dropped <= row {
			row++
		}
	}
	return row
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

func declareNeighbors(flags *pflag.FlagSet) action {
	k := flags.Int("k", 10, "the `number` of neighbours")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		if *k < 1 {
			return usagef("--k is %d; it must be at least 1", *k)
		}
		model, rows, err := reader.readForModel(args)
		if err != nil {
			return err
		}
		var queries mat.Matrix
		if len(args) == 3 {
			reader.options.LabelFile = "" // it has the gallery's labels
			if queries, err = reader.readAs(args[2], infoOf(model).Kind, infoOf(model).Features); err != nil {
				return err
			}
		}
		gallery, err := retrieval.Index(ctx, model, rows)
		if err != nil {
			return err
		}
		found, err := gallery.Nearest(ctx, queries, *k)
		if err != nil {
			return err
		}
		warnings := doubt.Distinct(warningsOf(model, rows), warningsOf(model, found.Queries))
		return printNeighbors(out, found, warnings, *asJSON)
	}
}

func printNeighbors(out console, found *retrieval.Neighbors, warnings []string, asJSON bool) error {
	for _, list := range found.Lists {
		for rank := range list {
			list[rank].Row = fileRow(found.Gallery, list[rank].Row)
		}
	}
	if asJSON {
		return printNeighborsAsJSON(out, found, warnings)
	}
	_, _ = fmt.Fprint(out.stderr, viz.Table{Warnings: warnings}) // standard output has only the table
	// It goes out in parts, as its text takes several times the memory of the lists.
	const linesAtOnce = 4096
	t := table.Table{Header: []string{"query", "rank", "row", "id", "label", "score"}}
	for query, list := range found.Lists {
		for rank, n := range list {
			t.Rows = append(t.Rows, []string{found.Queries.ID(query), strconv.Itoa(rank + 1), strconv.Itoa(n.Row), n.ID, n.Label, number(n.Score)})
		}
		if len(t.Rows) < linesAtOnce {
			continue
		}
		if err := out.print(t.CSV()); err != nil {
			return err
		}
		t = table.Table{}
	}
	return out.print(t.CSV())
}

func printNeighborsAsJSON(out console, found *retrieval.Neighbors, warnings []string) error {
	const bytesEach = 300
	var ids []string
	var rows []int
	count := 0
	for query, list := range found.Lists {
		ids, rows = append(ids, found.Queries.ID(query)), append(rows, fileRow(found.Queries, query))
		count += len(list)
	}
	what := fmt.Sprintf("writing %d neighbours as JSON", count)
	if err := memory.Check(float64(count)*bytesEach, what, "ask for fewer, or leave out --json"); err != nil {
		return err
	}
	return out.json(object{"neighbors": found.Lists, "ids": ids, "rows": rows, "notes": listOf(found.Gallery.Notes), "warnings": listOf(warnings)})
}

func declareTransform(flags *pflag.FlagSet) action {
	path := flags.String("out", "", "the `file` to write: .npy for the bare matrix, or .csv with ids and labels")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		if !slices.Contains([]string{".npy", ".csv"}, strings.ToLower(filepath.Ext(*path))) {
			return usagef("name a .npy or .csv file with --out")
		}
		if err := checkDestination("out", *path, embeddingKind(*path), append(args, reader.options.LabelFile)...); err != nil {
			return err
		}
		model, data, err := reader.readForModel(args)
		if err != nil {
			return err
		}
		e, err := retrieval.Embed(ctx, model, data)
		if err == nil {
			err = e.Save(*path)
		}
		if err != nil {
			return err
		}
		rows, columns := e.Data.Dims()
		by := map[simlearn.Measure]string{simlearn.Euclidean: "distance", simlearn.Bilinear: "dot product"}[e.Measure]
		warnings := warningsOf(model, data)
		if len(data.DroppedRows) > 0 {
			warnings = append(warnings, fmt.Sprintf("%d rows were dropped, so go by the ids of a .csv file, and not by the rows' places", len(data.DroppedRows)))
		}
		if *asJSON {
			return out.json(object{"rows": rows, "columns": columns, "compare_by": by, "notes": listOf(data.Notes), "warnings": warnings})
		}
		_, routine := doubt.Sort(data.Notes)
		title := fmt.Sprintf("wrote %d rows of %d numbers to %s; compare them by their %s", rows, columns, *path, by)
		return out.print(viz.Table{Warnings: warnings, Title: title, Routine: routine})
	}
}

func declareMatch(flags *pflag.FlagSet) action {
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	path := flags.String("pairs", "", "a CSV `file` of ids, with the columns a and b, and same if that is known")
	return func(ctx context.Context, args []string, out console) error {
		if *path == "" {
			return usagef("name the file of pairs with --pairs")
		}
		model, rows, err := reader.readForModel(args)
		if err != nil {
			return err
		}
		data, err := rows.ReadPairs(*path)
		isKnown := !errors.Is(err, table.ErrNoHeader)
		if !isKnown {
			data, err = rows.ReadOpenPairs(*path)
		}
		if err != nil {
			return err
		}
		m, err := retrieval.Match(ctx, model, data)
		if err != nil {
			return err
		}
		return printMatches(ctx, out, m, warningsOf(model, data), isKnown, *asJSON)
	}
}

func printMatches(ctx context.Context, out console, m *retrieval.Matches, warnings []string, isKnown, asJSON bool) error {
	t, same := table.Table{Header: []string{"a", "b", "score", "same"}}, m.Same()
	var ids [][2]string
	for i, p := range m.Pairs {
		ids = append(ids, [2]string{m.Data.ID(p.A), m.Data.ID(p.B)})
		t.Rows = append(t.Rows, []string{ids[i][0], ids[i][1], number(m.Scores[i]), ""})
		if same != nil {
			t.Rows[i][3] = map[bool]string{true: "1", false: "0"}[same[i]]
		}
	}
	if same == nil {
		warnings = append(warnings, "the model has no threshold, so it only scores; fit it with --pairs for one")
	}
	if asJSON {
		result := object{
			"pairs": ids, "scores": m.Scores, "same": same, "calibration": calibrationJSON(m.Calibration), "notes": listOf(m.Data.Notes), "warnings": warnings,
		}
		if isKnown {
			result["auc"], result["eer"], result["pair-accuracy"] = orNull(m.AUC()), orNull(m.EER()), orNull(m.Accuracy())
		}
		return out.json(result)
	}
	_, _ = fmt.Fprint(out.stderr, viz.Table{Warnings: warnings}) // standard output has only the table
	if isKnown {
		if err := printReport(ctx, console{out.stderr, out.stderr}, m); err != nil {
			return err
		}
	}
	return out.print(t.CSV())
}
