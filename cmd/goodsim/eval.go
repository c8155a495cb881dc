package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz"
)

func declareEval(flags *pflag.FlagSet) action {
	methods, protocolOf, testFile := declareMethods(flags), declareProtocol(flags), testFileFlag(flags)
	untuned := flags.Bool("no-tune", false, "use the settings as they are, in place of tuning on the validation rows")
	exports := flags.StringArray("export", nil, "also write a `file`: the table (.md, .tex), every trial (.csv) or the figure (.png, .svg, .pdf); may be repeated")
	asJSON, reader := jsonFlag(flags), declareLearning(flags)
	return func(ctx context.Context, args []string, out console) error {
		learners, err := methods.learners()
		if err == nil && !*untuned {
			err = methods.tune(learners)
		}
		if err != nil {
			return err
		}
		sources := dataSources(args[0])
		protocol, err := protocolOf()
		if err = cmp.Or(err, checkExports(*exports, append(sources, *testFile, reader.pairs, reader.triplets))); err != nil {
			return err
		}
		if reader.pairs+reader.triplets != "" && len(sources) > 1 {
			return usagef("--pairs and --triplets go with one data set, and %d are named", len(sources))
		}
		if *testFile != "" && len(sources) > 1 {
			return usagef("--test-file goes with one data set, and %d are named", len(sources))
		}
		sets := make([]*dataset.Data, len(sources))
		for i, source := range sources {
			if sets[i], err = reader.readToLearn(source, *testFile); err != nil {
				return err
			}
		}
		comparison, err := eval.Compare(ctx, sets, protocol, learners...)
		if err != nil {
			return err
		}
		if *asJSON {
			err = out.json(comparisonJSON(comparison, sets))
		} else {
			err = printReport(ctx, out, comparison)
		}
		for _, path := range *exports {
			err = errors.Join(err, export(ctx, comparison, path))
		}
		return cmp.Or(err, firstFailure(comparison))
	}
}

// dataSources splits a list such as iris,wine, unless a file has that very name.
func dataSources(argument string) []string {
	if _, err := os.Stat(argument); err == nil {
		return []string{argument}
	}
	return strings.Split(argument, ",")
}

// checkExports finds before the work what would go wrong after it.
func checkExports(paths, sources []string) error {
	for _, path := range paths {
		if !slices.Contains([]string{".md", ".tex", ".csv", ".png", ".svg", ".pdf"}, strings.ToLower(filepath.Ext(path))) {
			return usagef("--export %s: the name must end in .md, .tex, .csv, .png, .svg or .pdf", path)
		}
		if err := checkDestination("export", path, exportKind(path), sources...); err != nil {
			return usageError{err}
		}
	}
	return nil
}

func export(ctx context.Context, c *eval.Comparison, path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return viz.Trials(c).Save(path)
	case ".md", ".tex":
		return withFlags(viz.Summary(c)).Save(path)
	}
	report, err := viz.Describe(ctx, c)
	if err != nil {
		return err
	}
	return report.Figure.Save(path)
}

// firstFailure makes the exit status tell a script that the results have a gap.
func firstFailure(c *eval.Comparison) error {
	for _, results := range c.Sets {
		for _, score := range results.Scores {
			if err := score.Err(); err != nil {
				return fmt.Errorf("%s, %w", results.Data, err)
			}
		}
	}
	return nil
}

type object = map[string]any

// comparisonJSON has the same keys for one data set and for several, where they describe the mean.
func comparisonJSON(c *eval.Comparison, sets []*dataset.Data) object {
	if c.Mean == nil {
		return resultsJSON(c.Sets[0], sets[0].Notes)
	}
	var each []object
	for i, results := range c.Sets {
		each = append(each, resultsJSON(results, sets[i].Notes))
	}
	whole := resultsJSON(c.Mean, c.Mean.Notes)
	whole["sets"] = each
	return whole
}

func resultsJSON(results *eval.Results, notes []string) object {
	var scores []object
	for _, s := range results.Scores {
		var trials []object
		for _, trial := range s.Trials {
			trials = append(trials, object{
				"accuracy": orNull(trial.Accuracy), "balanced": orNull(trial.Balanced),
				"chosen": trial.Chosen, "failures": listOf(trial.Failures), "error": trial.Error,
			})
			for i, value := range trial.Measures {
				trials[len(trials)-1][s.Measures[i].Name] = orNull(value)
			}
		}
		score := object{
			"method": s.Method, "labels": s.Labels, "share": s.Share, "total_labels": results.TotalLabels(s), "trials": trials,
			"accuracy": orNull(s.Accuracy), "ci95": orNull(s.CI95), "balanced": orNull(s.Balanced), "balanced_ci95": orNull(s.BalancedCI95),
			"behind_best": orNull(s.Behind.Difference), "p": orNull(s.Behind.P), "corrected_p": orNull(s.Behind.CorrectedP),
		}
		addMeasures(score, s)
		if s.Pairs > 0 {
			score["pairs"] = s.Pairs
		}
		if confusion := s.Confusion(); confusion.Classes != nil {
			score["confusion"] = object{"classes": confusion.Classes, "counts": confusion.Counts}
		}
		scores = append(scores, score)
	}
	return object{
		"data": results.Data, "backend": results.Backend, "results": scores, "notes": listOf(notes),
		"validation_rows": results.ValidationRows, "test_rows": results.TestRows, "warnings": inShell(results.Warnings),
	}
}

// addMeasures gives each by its name, with its interval beside it.
func addMeasures(result object, s eval.Score) object {
	for _, m := range s.Measures {
		result[m.Name], result[m.Name+"_ci95"] = orNull(m.Mean), orNull(m.CI95)
	}
	return result
}

// orNull stands in for NaN, which JSON lacks.
func orNull(number float64) any {
	if math.IsNaN(number) {
		return nil
	}
	return number
}
