package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/mixture"
	"github.com/goodsim/goodsim/viz"
)

func infoOf(model simlearn.Model) simlearn.Info {
	return model.(simlearn.DescribedModel).Info() // every method by name has one
}

func declareFit(flags *pflag.FlagSet) action {
	methods, path := declareMethods(flags), flags.String("out", "", "the `file` to save the model in")
	uncalibrated := flags.Bool("no-calibrate", false, "spare the further fits, up to five, that calibrate the probabilities")
	asJSON, reader := jsonFlag(flags), declareLearning(flags)
	return func(ctx context.Context, args []string, out console) error {
		learners, err := methods.learners()
		switch {
		case err != nil:
			return err
		case len(learners) > 1:
			return usagef("fit takes one method; eval compares several")
		case *path == "":
			return usagef("name a file for the model with --out")
		}
		if err := checkDestination("out", *path, modelFile, args[0], reader.pairs, reader.triplets, reader.options.LabelFile); err != nil {
			return err
		}
		data, err := reader.readToLearn(args[0], "")
		if err != nil {
			return err
		}
		start := time.Now()
		model, err := learners[0].Fit(ctx, data)
		seconds := time.Since(start).Seconds()
		if err == nil && !*uncalibrated {
			err = eval.Calibrate(ctx, model, learners[0], data)
		}
		if err == nil {
			err = simlearn.Save(*path, model)
		}
		if err != nil {
			return err
		}
		doubts, err := doubtAnswers(ctx, model, data)
		if err != nil {
			return err
		}
		if *asJSON {
			result := fitResult(model, seconds, data.Notes)
			result["warnings"] = inShell(doubt.Distinct(doubts, infoOf(model).Warnings))
			return out.json(result)
		}
		if err := out.print(viz.Table{Warnings: doubts}); err != nil {
			return err
		}
		if err := printReport(ctx, out, model); err != nil {
			return err
		}
		_, routine := doubt.Sort(data.Notes) // the model's table has the warnings
		title := fmt.Sprintf("fitted on %d rows in %.3g s, and saved as %s", len(data.Y), seconds, *path)
		return out.print(viz.Table{Title: title, Routine: routine})
	}
}

// doubtAnswers tries a model on a few training rows of each class, and warns if they all get one, unless the model does.
func doubtAnswers(ctx context.Context, model simlearn.Model, train *dataset.Data) ([]string, error) {
	const mostEach, mostRows = 100, 2000
	var rows []int
	var truth []string
	taken := make([]int, len(train.Classes))
	for row, class := range train.Y {
		if class != dataset.Unlabeled && taken[class] < min(mostEach, 1+mostRows/len(taken)) {
			rows, truth = append(rows, row), append(truth, train.Classes[class])
			taken[class]++
		}
	}
	if len(rows) == 0 || len(infoOf(model).Classes) == 0 || slices.ContainsFunc(infoOf(model).Notes, doubt.IsOfOneClass) {
		return nil, nil
	}
	sample, err := train.Rows(rows)
	if err != nil {
		return nil, err
	}
	answers, err := model.Predict(ctx, sample)
	return doubt.OfAnswers(answers, truth), err
}

func fitResult(model simlearn.Model, seconds float64, dataNotes []string) map[string]any {
	info := infoOf(model)
	result := map[string]any{"method": info.Method, "backend": info.Backend, "seconds": seconds, "notes": listOf(dataNotes, info.Notes)}
	result["calibration"] = calibrationJSON(info.Calibration)
	if reduced, hasPCA := model.(*eval.PCAModel); hasPCA {
		model = reduced.Inner()
	}
	if m, ok := model.(simlearn.ObjectiveModel); ok {
		result["objective"], result["stop"] = m.Objective(), m.Stop()
	}
	if m, ok := model.(*mixture.Model); ok {
		result["candidates"] = m.Candidates()
	}
	if m, ok := model.(simlearn.OnlineModel); ok {
		result["updates"] = m.Updates()
	}
	return result
}
