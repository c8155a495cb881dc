package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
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

// readForModel opens the MODEL and DATA of a command.
func (r *reader) readForModel(args []string) (simlearn.Model, *dataset.Data, error) {
	model, err := eval.LoadModel(args[0])
	if err == nil && r.options.Missing == dataset.MissingMean {
		r.options.Means, err = trainingMeans(args[0])
	}
	if err != nil {
		return nil, nil, err
	}
	data, err := r.readAs(args[1], infoOf(model).Kind, infoOf(model).Features)
	return model, data, err
}

func warningsOf(model simlearn.Model, data *dataset.Data, more ...string) []string {
	return inShell(doubt.Distinct(infoOf(model).Warnings, doubtsApartFromClasses(data), more))
}

func declarePredict(flags *pflag.FlagSet) action {
	path := flags.String("out", "", "write a CSV `file` with each row's id, line, label, confidence and class probabilities")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		if err := checkPredictionsFile(*path, args); err != nil {
			return err
		}
		model, data, err := reader.readForModel(args)
		if err != nil {
			return err
		}
		if !*asJSON && *path == "" {
			return printLabels(ctx, out, model, data)
		}
		ctx, used := search.Track(ctx)
		start := time.Now()
		p, err := eval.Predict(ctx, model, data)
		if err != nil {
			return fmt.Errorf("%s: %w", data.Name, err)
		}
		seconds := time.Since(start).Seconds()
		if *path != "" {
			if err := p.Save(*path); err != nil {
				return err
			}
		}
		if *asJSON {
			result := predictionsJSON(p)
			result["seconds"], result["backend"] = seconds, used()
			result["notes"], result["warnings"] = listOf(data.Notes), warningsOf(model, data, p.Warnings...)
			return out.json(result)
		}
		_, routine := doubt.Sort(data.Notes)
		title := fmt.Sprintf("wrote %d rows to %s", len(p.IDs), *path)
		notes := []string{p.Calibration.String()}
		if data.IDs == nil {
			notes = append(notes, "the ids are the rows' numbers from 0; --id names a column to take them from")
		}
		return out.print(viz.Table{Warnings: warningsOf(model, data, p.Warnings...), Title: title, Notes: notes, Routine: routine})
	}
}

func checkPredictionsFile(path string, inputs []string) error {
	if path == "" {
		return nil
	}
	if !strings.EqualFold(filepath.Ext(path), ".csv") {
		return usagef("--out %s: the name must end in .csv", path)
	}
	return checkDestination("out", path, predictionsFile, inputs...)
}

func printLabels(ctx context.Context, out console, model simlearn.Model, data *dataset.Data) error {
	labels, err := model.Predict(ctx, data)
	if err != nil {
		return fmt.Errorf("%s: %w", data.Name, err)
	}
	labels = withGaps(labels, data.DroppedRows)
	_, _ = fmt.Fprint(out.stderr, viz.Table{Warnings: warningsOf(model, data)}) // standard output has only the labels
	for i, label := range labels {
		labels[i] = strings.ReplaceAll(label, "\n", " ") // one line a row, whatever the class is called
	}
	return out.print(strings.Join(labels, "\n") + "\n")
}

// predictionsJSON has null for the numbers of a dropped row.
func predictionsJSON(p *eval.Predictions) object {
	confidences, probabilities := make([]any, len(p.IDs)), make([][]float64, len(p.IDs))
	for i, confidence := range p.Confidences {
		if !math.IsNaN(confidence) {
			confidences[i], probabilities[i] = confidence, p.Probabilities.RawRowView(i)
		}
	}
	return object{
		"labels": p.Labels, "ids": p.IDs, "lines": p.Lines, "classes": p.Classes,
		"confidences": confidences, "probabilities": probabilities, "calibration": calibrationJSON(p.Calibration),
	}
}

func calibrationJSON(c simlearn.Calibration) object {
	result := object{"calibrated": c.Rows > 0, "rows": c.Rows, "note": c.String()}
	if c.Pairs > 0 {
		result["threshold"], result["pairs"], result["pairs_are_seen"] = c.Threshold, c.Pairs, c.PairsAreSeen
	}
	return result
}

func declareSuggest(flags *pflag.FlagSet) action {
	count := flags.Int("count", 10, "the `number` of rows")
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		if *count < 1 {
			return usagef("--count is %d; it must be at least 1", *count)
		}
		model, data, err := reader.readForModel(args)
		if err != nil {
			return err
		}
		s, err := eval.Suggest(ctx, model, data, *count)
		if err != nil {
			return err
		}
		if !*asJSON {
			_, _ = fmt.Fprint(out.stderr, viz.Table{Warnings: warningsOf(model, data)})
			return printReport(ctx, out, s)
		}
		for i, row := range s.Rows {
			s.Rows[i] = fileRow(data, row)
		}
		return out.json(object{
			"rows": s.Rows, "ids": s.IDs, "lines": s.Lines, "labels": s.Labels, "confidences": s.Confidences,
			"notes": listOf(data.Notes), "warnings": warningsOf(model, data),
		})
	}
}

// doubtsApartFromClasses is for rows to predict, whose own labels are not used.
func doubtsApartFromClasses(data *dataset.Data) []string {
	ofClasses := doubt.Among(doubt.OfClasses(data.Classes))
	return slices.DeleteFunc(data.Warnings(), func(warning string) bool { return slices.Contains(ofClasses, warning) })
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
	if saved.Meta.Scaler.Scale == dataset.ScaleNone || saved.Meta.Scaler.Scale == dataset.ScaleTFIDF {
		return saved.Meta.Means, err
	}
	return saved.Meta.Scaler.Center, err
}
