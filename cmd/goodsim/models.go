package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/viz"
)

func infoOf(model simlearn.Model) simlearn.Info {
	return model.(simlearn.DescribedModel).Info() // every method by name has one
}

// checkDestination refuses, before the work starts, a path that cannot be written or that is the input.
func checkDestination(flag, path string, inputs ...string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--%s %s: there is no folder %s: %w", flag, path, filepath.Dir(path), errors.Unwrap(err))
	}
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(existing, source) {
			return usagef("--%s %s would overwrite the data; choose another name", flag, path)
		}
	}
	if !existing.Mode().IsRegular() {
		return usagef("--%s %s is a folder or a device; name a file", flag, path)
	}
	return nil
}

func declareFit(flags *pflag.FlagSet) action {
	methods, path := declareMethods(flags), flags.String("out", "", "the `file` to save the model in")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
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
		if err := checkDestination("out", *path, args[0]); err != nil {
			return err
		}
		data, err := reader.read(args[0], nil)
		if err != nil {
			return err
		}
		start := time.Now()
		model, err := learners[0].Fit(ctx, data)
		seconds := time.Since(start).Seconds()
		if err == nil {
			err = simlearn.Save(*path, model)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return out.json(fitResult(model, seconds, data.Notes))
		}
		if err := printReport(ctx, out, model); err != nil {
			return err
		}
		_, routine := doubt.Sort(data.Notes) // the model's table has the warnings
		title := fmt.Sprintf("fitted on %d rows in %.3g s, and saved as %s", len(data.Y), seconds, *path)
		return out.print(viz.Table{Title: title, Routine: routine})
	}
}

func fitResult(model simlearn.Model, seconds float64, dataNotes []string) map[string]any {
	info := infoOf(model)
	result := map[string]any{"method": info.Method, "backend": info.Backend, "seconds": seconds, "notes": listOf(dataNotes, info.Notes)}
	result["warnings"] = inShell(info.Warnings)
	if reduced, hasPCA := model.(*eval.PCAModel); hasPCA {
		model = reduced.Inner()
	}
	if m, ok := model.(simlearn.ObjectiveModel); ok {
		result["objective"], result["stop"] = m.Objective(), m.Stop()
	}
	if m, ok := model.(simlearn.OnlineModel); ok {
		result["updates"] = m.Updates()
	}
	return result
}

// doubtsApartFromClasses is for rows to predict, whose own labels are not used.
func doubtsApartFromClasses(data *dataset.Data) []string {
	ofClasses := doubt.Among(doubt.OfClasses(data.Classes))
	return slices.DeleteFunc(data.Warnings(), func(warning string) bool { return slices.Contains(ofClasses, warning) })
}

func declarePredict(flags *pflag.FlagSet) action {
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		model, err := eval.LoadModel(args[0])
		if err != nil {
			return err
		}
		if reader.options.Missing == dataset.MissingMean {
			if reader.options.Means, err = trainingMeans(args[0]); err != nil {
				return err
			}
		}
		data, err := reader.read(args[1], infoOf(model).Features)
		if err != nil {
			return err
		}
		ctx, used := search.Track(ctx)
		start := time.Now()
		labels, err := model.Predict(ctx, data)
		if err != nil {
			return fmt.Errorf("%s: %w", data.Name, err)
		}
		labels = withGaps(labels, data.DroppedRows)
		warnings := inShell(doubt.Distinct(infoOf(model).Warnings, doubtsApartFromClasses(data)))
		if *asJSON {
			return out.json(map[string]any{
				"labels": labels, "seconds": time.Since(start).Seconds(), "backend": used(),
				"notes": listOf(data.Notes), "warnings": warnings,
			})
		}
		_, _ = fmt.Fprint(out.stderr, viz.Table{Warnings: warnings}) // standard output has only the labels
		for i, label := range labels {
			labels[i] = strings.ReplaceAll(label, "\n", " ") // one line a row, whatever the class is called
		}
		return out.print(strings.Join(labels, "\n") + "\n")
	}
}

// withGaps puts an empty label at each dropped row, so that label i is still that of the file's row i.
func withGaps(labels []string, dropped []int) []string {
	all := make([]string, len(labels)+len(dropped))
	for i := range all {
		if len(dropped) > 0 && dropped[0] == i {
			dropped = dropped[1:]
		} else {
			all[i], labels = labels[0], labels[1:]
		}
	}
	return all
}

// trainingMeans reads from a saved model the means of its training rows. It gives nil for an older one that has none.
func trainingMeans(path string) ([]float64, error) {
	file, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var saved struct {
		Meta struct {
			Means  []float64
			Center []float64 // of a PCA
			Scaler dataset.Scaler
		}
	}
	text, err := fs.ReadFile(file, "meta.json")
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if saved.Meta.Center != nil {
		return saved.Meta.Center, err
	}
	if saved.Meta.Scaler.Scale == dataset.ScaleNone {
		return saved.Meta.Means, err
	}
	return saved.Meta.Scaler.Center, err
}
