package main

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/xlsx"
	"github.com/goodsim/goodsim/viz"
)

// reader is the flags that say how to read DATA.
type reader struct {
	options            dataset.Options
	separator, decimal string
	limits             []string
}

func declareReader(flags *pflag.FlagSet) *reader {
	r := &reader{}
	flags.StringVar(&r.options.Label, "label", "", "the label `column`, by name or number from 1 (default: class, label or target, else the last)")
	flags.StringVar(&r.options.LabelFile, "label-file", "", "the `file` of labels for IDX or .npy rows (default: for IDX, the one beside it)")
	flags.BoolVar(&r.options.NoLabel, "no-label", false, "the file has no label column")
	flags.StringVar(&r.options.Unlabeled, "unlabeled", "", "a `label` that marks an unlabeled row, as an empty one does")
	flags.StringToStringVar(&r.options.Relabel, "relabel", nil, "`old=new` names for labels; an empty new one makes the rows unlabeled")
	flags.StringSliceVar(&r.options.Drop, "drop", nil, "`columns` to leave out")
	flags.StringSliceVar(&r.options.Keep, "keep", nil, "`columns` that are features although they look like ids")
	flags.StringVar((*string)(&r.options.Missing), "missing", "", "the `policy` for a missing value: drop its row, or mean for the column's mean (default: an error)")
	flags.StringSliceVar(&r.options.MissingMarks, "missing-marks", nil, "further `marks` of a missing value, such as -999")
	flags.StringVar((*string)(&r.options.Text), "text", "", "the `policy` for every feature column of text: drop or one-hot (default: an error)")
	flags.StringSliceVar(&r.options.OneHot, "one-hot", nil, "`columns` that become a 0/1 feature for each value")
	flags.StringVar((*string)(&r.options.Header), "header", "", "whether the first row names the columns: `yes|no` (default: detect)")
	flags.StringVar(&r.separator, "separator", "", "comma, semicolon, tab, space or a `character` (default: detect)")
	flags.StringVar(&r.decimal, "decimal", "", "the decimal `mark`: point or comma (default: detect)")
	flags.StringVar(&r.options.Format, "format", "", "a text file's `format`: delimited, arff, libsvm, or libsvm0 for indices from 0 (default: detect)")
	flags.StringVar(&r.options.Sheet, "sheet", "", "the `sheet` of an .xlsx file, by name or number from 1")
	flags.StringVar(&r.options.Array, "array", "", "the `array` of an .npz file that holds the features")
	flags.StringSliceVar(&r.limits, "limit", nil, "change a limit, as in `cells=4e9`: "+strings.Join(limitNames(), ", "))
	return r
}

func limitNames() (names []string) {
	for field := range reflect.TypeFor[dataset.Limits]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}

func parseLimits(assignments []string) (limits dataset.Limits, err error) {
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		field := slices.Index(limitNames(), strings.ReplaceAll(name, "-", "_"))
		if field < 0 {
			return limits, usagef("there is no limit %q; the limits are %s", name, strings.Join(limitNames(), ", "))
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(1 <= value && value <= 1e15) || value != math.Trunc(value) {
			return limits, usagef("--limit %s is %q; it must be a whole number from 1 to 1e15", name, text)
		}
		reflect.ValueOf(&limits).Elem().Field(field).SetInt(int64(value))
	}
	return limits, nil
}

func character(flag, text string) (rune, error) {
	named, known := map[string]rune{"": 0, "comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' ', "point": '.'}[text]
	switch letters := []rune(text); {
	case known:
		return named, nil
	case len(letters) == 1:
		return letters[0], nil
	}
	return 0, usagef("--%s is %q; it must be one character, or one of comma, semicolon, tab, space, point", flag, text)
}

// read loads a built-in set or a file. If features are given, it reads only those columns of a file.
func (r *reader) read(source string, features []string) (*dataset.Data, error) {
	options := r.options
	var separatorErr, decimalErr error
	options.Separator, separatorErr = character("separator", r.separator)
	options.Decimal, decimalErr = character("decimal", r.decimal)
	limits, limitsErr := parseLimits(r.limits)
	if err := errors.Join(separatorErr, decimalErr, limitsErr); err != nil {
		return nil, err
	}
	if slices.Contains(dataset.Names(), strings.ToLower(source)) {
		if !reflect.DeepEqual(options, dataset.Options{}) && !reflect.DeepEqual(options, dataset.Options{Label: "class"}) {
			return nil, usagef("%s is a built-in set, so the flags for reading files do not apply; write ./%[1]s for a file of that name", source)
		}
		data, err := dataset.Load(source)
		if err == nil {
			data.Limits = limits
		}
		return data, err
	}
	options.Features, options.Limits = features, limits
	data, err := xlsx.ReadFile(source, options)
	if errors.Is(err, fs.ErrNotExist) {
		return dataset.Load(source) // for its error, which lists the built-in sets
	}
	return data, err
}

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
	asJSON, reader := jsonFlag(flags), declareReader(flags)
	return func(ctx context.Context, args []string, out console) error {
		data, err := reader.read(args[0], nil)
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
				"warnings": inShell(data.Warnings()),
			})
		}
		if err := printReport(ctx, out, data); err != nil {
			return err
		}
		if _, isImage := dataset.ImageOf(data.Features); isImage {
			return nil // a mean for each pixel would bury the rest; --json has them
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
