package main

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz"
)

func declareEval(flags *pflag.FlagSet) action {
	methods, protocol := declareMethods(flags), eval.Labels()
	labels := flags.StringSlice("labels", nil, "`numbers` of labels per class, such as 5,10,20,all (default: all)")
	flags.IntVar(&protocol.Repeats, "repeats", protocol.Repeats, "the number of splits")
	flags.Uint64Var(&protocol.Seed, "seed", protocol.Seed, "the seed of the splits")
	untuned := flags.Bool("no-tune", false, "use the settings as they are, in place of tuning on the validation rows")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		learners, err := methods.learners()
		if err != nil {
			return err
		}
		for i := 0; i < len(learners) && !*untuned; i++ {
			learners[i] = methods.tuned(learners[i])
		}
		if protocol.Labels, err = parseLabelCounts(*labels); err != nil {
			return err
		}
		data, err := reader.read(args[0], nil)
		if err != nil {
			return err
		}
		results, err := eval.Curve(ctx, data, protocol, learners...)
		if err != nil {
			return err
		}
		if *asJSON {
			return out.json(evalResult(results, data.Notes))
		}
		if err := printReport(ctx, out, results); err != nil {
			return err
		}
		return out.print(viz.Table{Notes: data.Notes})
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

func evalResult(results *eval.Results, notes []string) map[string]any {
	var scores []map[string]any
	for _, s := range results.Scores {
		var trials []map[string]any
		for _, trial := range s.Trials {
			trials = append(trials, map[string]any{"accuracy": trial.Accuracy, "chosen": trial.Chosen, "failures": listOf(trial.Failures)})
		}
		score := map[string]any{"method": s.Method, "labels": s.Labels, "accuracy": s.Accuracy, "ci95": s.CI95, "trials": trials}
		if math.IsNaN(s.CI95) {
			score["ci95"] = nil
		}
		scores = append(scores, score)
	}
	return map[string]any{
		"data": results.Data, "backend": results.Backend, "results": scores, "notes": listOf(notes),
		"validation_rows": results.ValidationRows, "test_rows": results.TestRows,
	}
}
