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
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz"
)

func declareEval(flags *pflag.FlagSet) action {
	methods, protocolOf := declareMethods(flags), declareProtocol(flags)
	untuned := flags.Bool("no-tune", false, "use the settings as they are, in place of tuning on the validation rows")
	exports := flags.StringArray("export", nil, "also write a `file`: the table (.md, .tex), every trial (.csv) or the figure (.png, .svg, .pdf); may be repeated")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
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
		if err = cmp.Or(err, checkExports(*exports, sources)); err != nil {
			return err
		}
		sets := make([]*dataset.Data, len(sources))
		for i, source := range sources {
			if sets[i], err = reader.read(source, nil); err != nil {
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

func declareProtocol(flags *pflag.FlagSet) func() (eval.Protocol, error) {
	p := eval.Labels()
	labels := flags.StringSlice("labels", nil, "`numbers` of labels per class, such as 5,10,20,all (default: all)")
	flags.Float64SliceVar(&p.Shares, "shares", nil, "`shares` of the labels, such as 0.1,0.5,1, in place of --labels")
	flags.IntVar(&p.Repeats, "repeats", p.Repeats, "the number of splits, or with --folds of cross-validations (then 1 by default)")
	flags.IntVar(&p.Folds, "folds", 0, "cross-validate in `k` folds, in place of holding out a test share")
	flags.Float64Var(&p.Test, "test", p.Test, "the `share` of rows to test on")
	flags.Float64Var(&p.Validation, "validation", p.Validation, "the `share` of rows to tune on; 0, the default with --folds, tunes inside the labeled rows")
	flags.BoolVar(&p.Balanced, "balanced", false, "tune and compare by balanced accuracy")
	flags.Uint64Var(&p.Seed, "seed", p.Seed, "the seed of the splits")
	return func() (_ eval.Protocol, err error) {
		for _, pair := range [][2]string{{"labels", "shares"}, {"folds", "test"}} {
			if flags.Changed(pair[0]) && flags.Changed(pair[1]) {
				return p, usagef("--%s and --%s cannot go together; keep one", pair[0], pair[1])
			}
		}
		if flags.Changed("folds") && p.Folds < 2 {
			return p, usagef("--folds is %d; it must be at least 2", p.Folds)
		}
		if p.Folds > 0 && !flags.Changed("repeats") {
			p.Repeats = 1
		}
		if p.Folds > 0 && !flags.Changed("validation") {
			p.Validation = 0
		}
		p.Labels, err = parseLabelCounts(*labels)
		return p, err
	}
}

func parseLabelCounts(texts []string) (counts []int, err error) {
	for _, text := range texts {
		count := 0
		if text = strings.TrimSpace(text); text != "all" {
			if count, err = strconv.Atoi(text); err != nil || count < 1 {
				return nil, usagef("--labels has %q; each must be a whole number of at least 1, or all", text)
			}
		}
		counts = append(counts, count)
	}
	return counts, nil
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
		if err := checkDestination("export", path, sources...); err != nil {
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
		}
		score := object{
			"method": s.Method, "labels": s.Labels, "share": s.Share, "trials": trials,
			"accuracy": orNull(s.Accuracy), "ci95": orNull(s.CI95), "balanced": orNull(s.Balanced), "balanced_ci95": orNull(s.BalancedCI95),
			"behind_best": orNull(s.Behind.Difference), "p": orNull(s.Behind.P), "corrected_p": orNull(s.Behind.CorrectedP),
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

// orNull stands in for NaN, which JSON lacks.
func orNull(number float64) any {
	if math.IsNaN(number) {
		return nil
	}
	return number
}
