package main

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/eval"
)

func declareProtocol(flags *pflag.FlagSet) func() (eval.Protocol, error) {
	p := eval.Labels()
	strict := flags.Bool("strict", false, "count every label: no validation rows, and 30% test rows")
	labels := flags.StringSlice("labels", nil, "`numbers` of labels per class, such as 5,10,20,all (default: all)")
	flags.Float64SliceVar(&p.Shares, "shares", nil, "`shares` of the labels, such as 0.1,0.5,1, in place of --labels")
	flags.IntVar(&p.Repeats, "repeats", p.Repeats, "the number of splits, or with --folds of cross-validations (then 1 by default)")
	flags.IntVar(&p.Folds, "folds", 0, "cross-validate in `k` folds, in place of holding out a test share")
	flags.Float64Var(&p.Test, "test", p.Test, "the `share` of rows to test on")
	flags.Float64Var(&p.Validation, "validation", p.Validation, "the `share` of rows to tune on; 0, the default with --folds, tunes inside the labeled rows")
	flags.BoolVar(&p.Balanced, "balanced", false, "tune and compare by balanced accuracy")
	measures := flags.StringSlice("measure", nil, "`measures` to score, of which the first decides: accuracy, balanced, recall@K, precision@K, map, map@r, auc, eer, pair-accuracy, triplet-accuracy")
	flags.Float64Var(&p.Unseen, "unseen-classes", 0, "test on this `share` of the classes, which training never sees")
	flags.IntSliceVar(&p.Pairs, "pair-counts", nil, "`numbers` of training pairs, such as 100,300,1000, in place of --labels")
	flags.Uint64Var(&p.Seed, "seed", p.Seed, "the seed of the splits")
	return func() (_ eval.Protocol, err error) {
		for _, pair := range [][2]string{
			{"labels", "shares"}, {"folds", "test"}, {"test-file", "test"}, {"test-file", "folds"}, {"strict", "validation"},
			{"unseen-classes", "test"}, {"unseen-classes", "folds"}, {"pair-counts", "labels"}, {"pair-counts", "shares"}, {"measure", "balanced"},
		} {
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
		if flags.Changed("unseen-classes") && p.Unseen <= 0 {
			return p, usagef("--unseen-classes is %v; it must lie between 0 and 1", p.Unseen)
		}
		for _, name := range *measures {
			measure, err := eval.MeasureNamed(name)
			if err != nil {
				return p, usageError{err}
			}
			p.Measures = append(p.Measures, measure)
		}
		if (p.Folds > 0 || p.Unseen > 0 || p.Pairs != nil) && !flags.Changed("validation") {
			p.Validation = 0
		}
		if *strict {
			p.Validation = 0
		}
		if *strict && !flags.Changed("test") {
			p.Test = eval.Strict().Test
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

func testFileFlag(flags *pflag.FlagSet) *string {
	return flags.String("test-file", "", "test on the rows of this `file`, in place of a share of DATA")
}
