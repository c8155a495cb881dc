package main

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/parquet"
)

// reader is the flags that say how to read DATA.
type reader struct {
	options                    dataset.Options
	separator, decimal, ngrams string
	classWeight                string
	pairs, triplets            string
	limits                     []string
}

func declareReader(flags *pflag.FlagSet) *reader {
	r := &reader{}
	flags.StringVar(&r.options.Label, "label", "", "the label `column`, by name or number from 1 (default: class, label or target, else the last)")
	flags.StringVar(&r.options.LabelFile, "label-file", "", "the `file` of labels for IDX or .npy rows (default: for IDX, the one beside it)")
	flags.BoolVar(&r.options.NoLabel, "no-label", false, "the file has no label column")
	flags.StringVar(&r.options.Unlabeled, "unlabeled", "", "a `label` that marks an unlabeled row, as an empty one does")
	flags.StringToStringVar(&r.options.Relabel, "relabel", nil, "`old=new` names for labels; an empty new one makes the rows unlabeled")
	flags.StringVar(&r.options.ID, "id", "", "the `column` that names the rows (default: one that looks like ids, else their numbers from 0)")
	flags.StringVar(&r.options.Group, "group", "", "a `column`, such as a patient, whose rows a split keeps on one side")
	flags.StringVar(&r.classWeight, "class-weight", "", "`balanced` to weigh the classes equally, or weights as in rare=5,common=1")
	flags.StringSliceVar(&r.options.Drop, "drop", nil, "`columns` to leave out")
	flags.StringSliceVar(&r.options.Keep, "keep", nil, "`columns` that are features although they look like ids")
	flags.StringVar((*string)(&r.options.Missing), "missing", "", "the `policy` for a missing value: drop its row, or mean for the column's mean (default: an error)")
	flags.StringSliceVar(&r.options.MissingMarks, "missing-marks", nil, "further `marks` of a missing value, such as -999")
	flags.StringVar((*string)(&r.options.Text), "text", "", "the `policy` for text: drop or one-hot for every such feature, or words or characters to count one column's n-grams (default: an error)")
	flags.StringVar(&r.ngrams, "ngrams", "", "the `lengths` of the n-grams to count, as in 1-2 (default: 1 for words, 2-4 for characters)")
	flags.StringVar(&r.options.Column, "column", "", "the `column` that holds the strings, or the text to count (default: the only likely one)")
	flags.BoolVar(&r.options.Sparse, "sparse", false, "keep the rows sparse")
	flags.StringVar((*string)(&r.options.Objects), "objects", "", "the `kind` of rows: strings, series of any lengths, or similarities to the training rows")
	flags.StringSliceVar(&r.options.OneHot, "one-hot", nil, "`columns` that become a 0/1 feature for each value")
	flags.StringVar((*string)(&r.options.Header), "header", "", "whether the first row names the columns: `yes|no` (default: detect)")
	flags.StringVar(&r.separator, "separator", "", "comma, semicolon, tab, space or a `character` (default: detect)")
	flags.StringVar(&r.decimal, "decimal", "", "the decimal `mark`: point or comma (default: detect)")
	flags.StringVar(&r.options.Format, "format", "", "a text file's `format`: delimited, arff, libsvm, libsvm0 for indices from 0, or vectors (default: detect)")
	flags.IntVar(&r.options.Skip, "skip", 0, "pass over this many `lines` at the top")
	flags.StringVar(&r.options.Encoding, "encoding", "", "a text file's `encoding`, such as shift_jis (default: UTF-8, UTF-16 or Windows-1252)")
	flags.StringVar(&r.options.Sheet, "sheet", "", "the `sheet` of an .xlsx file, by name or number from 1")
	flags.StringVar(&r.options.Array, "array", "", "the `array` of an .npz file that holds the features")
	flags.StringSliceVar(&r.limits, "limit", nil, "change a limit, as in `cells=4e9`: "+strings.Join(limitNames(), ", "))
	return r
}

// declareLearning is declareReader for a command that can also learn from pairs and triplets.
func declareLearning(flags *pflag.FlagSet) *reader {
	r := declareReader(flags)
	flags.StringVar(&r.pairs, "pairs", "", "learn from a CSV `file` of ids, with the columns a, b and same (1 or 0)")
	flags.StringVar(&r.triplets, "triplets", "", "learn from a CSV `file` of ids, with the columns anchor, positive and negative")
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

func parseNgrams(text string) (lengths [2]int, err error) {
	if text == "" {
		return lengths, nil
	}
	shortest, longest, _ := strings.Cut(strings.ReplaceAll(text, ",", "-"), "-")
	for i, part := range []string{shortest, cmp.Or(longest, shortest)} {
		lengths[i], err = strconv.Atoi(part)
		if err != nil || lengths[i] < 1 {
			return lengths, usagef("--ngrams is %q; it must be a length, or two as in 1-2", text)
		}
	}
	return lengths, nil
}

func parseClassWeight(text string) (w dataset.ClassWeight, err error) {
	w.Balanced = text == "balanced"
	if w.Balanced || text == "" {
		return w, nil
	}
	w.ByClass = map[string]float64{}
	for pair := range strings.SplitSeq(text, ",") {
		at := strings.LastIndexByte(pair, '=')
		weight, err := strconv.ParseFloat(strings.TrimSpace(pair[at+1:]), 64)
		if at < 0 || err != nil {
			return w, usagef("--class-weight is %q; it must be balanced, or weights as in rare=5,common=1", text)
		}
		w.ByClass[strings.TrimSpace(pair[:at])] = weight
	}
	return w, nil
}

// readToLearn loads rows with their pairs and class weights, and with the fixed test rows of a second source unless that is empty.
func (r *reader) readToLearn(source, testSource string) (*dataset.Data, error) {
	weight, err := parseClassWeight(r.classWeight)
	if err != nil {
		return nil, err
	}
	data, err := r.read(source, nil)
	if err == nil && testSource != "" {
		data, err = r.withTest(data, testSource)
	}
	if err == nil && r.pairs != "" {
		data, err = data.ReadPairs(r.pairs)
	}
	if err == nil && r.triplets != "" {
		data, err = data.ReadTriplets(r.triplets)
	}
	if err != nil || r.classWeight == "" {
		return data, err
	}
	return data.WithClassWeight(weight)
}

// withTest reads the test rows as new rows are read for a model.
func (r reader) withTest(data *dataset.Data, source string) (*dataset.Data, error) {
	r.options.LabelFile = "" // it has the training rows' labels
	if r.options.Missing == dataset.MissingMean {
		r.options.Means = data.Means()
	}
	test, err := r.readAs(source, data.Kind(), data.Features)
	if err != nil {
		return nil, err
	}
	return data.WithTest(test)
}

// readAs reads new rows for a model of some kind, which spares the user from giving those flags again.
func (r reader) readAs(source string, kind dataset.Kind, features []string) (*dataset.Data, error) {
	o := &r.options
	switch {
	case r.isBuiltIn(source), o.Objects != "" || o.Text == dataset.TextWords || o.Text == dataset.TextCharacters:
	case kind == dataset.KindSparse:
		o.Sparse = true
	case kind == dataset.KindWords || kind == dataset.KindCharacters:
		o.Text = dataset.Text(kind)
	case kind == dataset.KindValues:
		return nil, errors.New("the model compares Go values by a function of yours, so only a Go program can use it")
	default:
		o.Objects = kind
	}
	return r.read(source, features)
}

func (r *reader) isBuiltIn(source string) bool {
	return slices.Contains(dataset.Names(), strings.ToLower(source))
}

// read loads a built-in set or a file. If features are given, it reads only those columns of a file.
func (r *reader) read(source string, features []string) (*dataset.Data, error) {
	options := r.options
	var separatorErr, decimalErr, ngramsErr error
	options.Ngrams, ngramsErr = parseNgrams(r.ngrams)
	options.Separator, separatorErr = character("separator", r.separator)
	options.Decimal, decimalErr = character("decimal", r.decimal)
	limits, limitsErr := parseLimits(r.limits)
	if err := errors.Join(separatorErr, decimalErr, ngramsErr, limitsErr); err != nil {
		return nil, err
	}
	if r.isBuiltIn(source) {
		options.Sparse = false
		if !reflect.DeepEqual(options, dataset.Options{}) && !reflect.DeepEqual(options, dataset.Options{Label: "class"}) {
			return nil, usagef("%s is a built-in set, so the flags for reading files do not apply; write ./%[1]s for a file of that name", source)
		}
		data, err := dataset.Load(source)
		if err == nil {
			data.Limits = limits
		}
		if err == nil && r.options.Sparse {
			return dataset.AlignAs(data, dataset.KindSparse, data.Features)
		}
		return data, err
	}
	options.Features, options.Limits = features, limits
	options.OnlyNamedLabel = r.pairs+r.triplets != ""
	data, err := parquet.ReadFile(source, options)
	if errors.Is(err, fs.ErrNotExist) {
		return dataset.Load(source) // for its error, which lists the built-in sets
	}
	return data, err
}
