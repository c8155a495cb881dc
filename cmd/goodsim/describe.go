package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz"
)

// printReport prints the tables that present a result.
func printReport(ctx context.Context, out console, result any) error {
	tables, err := viz.Tables(ctx, result)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = out.print(withFlags(tables[i]))
	}
	return err
}

// inShell rewrites the ways out of warnings as flags. It never returns nil.
func inShell(warnings []string) []string {
	rewritten := make([]string, len(warnings))
	for i, warning := range warnings {
		rewritten[i] = doubt.InShell(warning)
	}
	return rewritten
}

func withFlags(t viz.Table) viz.Table {
	t.Warnings, t.Notes = inShell(t.Warnings), inShell(t.Notes)
	return t
}

func declareDescribe(flags *pflag.FlagSet) action {
	asJSON, reader := jsonFlag(flags), declareLearning(flags)
	return func(ctx context.Context, args []string, out console) error {
		data, err := reader.readToLearn(args[0], "")
		if err != nil {
			return err
		}
		if *asJSON {
			counts, unlabeled := data.Counts()
			classes := map[string]int{}
			for class, name := range data.Classes {
				classes[name] = counts[class]
			}
			return out.json(map[string]any{
				"name": data.Name, "rows": len(data.Y), "features": data.Features, "classes": classes,
				"unlabeled": unlabeled, "mean": data.Means(), "credit": data.Credit, "notes": listOf(data.Notes),
				"kind": cmp.Or(data.Kind(), "dense"), "warnings": inShell(data.Warnings()),
			})
		}
		if err := printReport(ctx, out, data); err != nil {
			return err
		}
		if _, isImage := dataset.ImageOf(data.Features); isImage || data.X == nil {
			return nil // a mean for each pixel or word would bury the rest; --json has them
		}
		means := viz.Table{Title: "means"}
		for j, mean := range data.Means() {
			means.Rows = append(means.Rows, []string{data.Features[j], strconv.FormatFloat(mean, 'g', 6, 64)})
		}
		return out.print(means)
	}
}

// listOf joins lists into one that JSON writes as [] and never as null.
func listOf(lists ...[]string) []string { return append([]string{}, slices.Concat(lists...)...) }
