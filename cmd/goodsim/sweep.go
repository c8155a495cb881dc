package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/sweep"
	"github.com/goodsim/goodsim/viz"
)

func sweepCommands() []command {
	return []command{
		{"sweep plan", "--method M [--over k=V,V]... FOLDER DATA", "write a grid or random search to a folder, or widen the one there", 2, 2, declarePlan},
		{"sweep run", "FOLDER", "run the missing trials on this machine", 1, 1, computing(declareResults(sweep.Run))},
		{"sweep submit", "FOLDER", "give Slurm the trials that are neither done nor queued", 1, 1, declareSubmit},
		{"sweep status", "FOLDER", "count the finished trials and the queued tasks", 1, 1, declareStatus(sweep.StatusOf)},
		{"sweep cancel", "FOLDER", "take the tasks out of the queue, and keep the results", 1, 1, declareStatus(sweep.Cancel)},
		{"sweep wait", "FOLDER", "wait for the tasks, and then show the results", 1, 1, declareResults(sweep.Wait)},
		{"sweep merge", "FOLDER", "show the results so far", 1, 1, declareResults(sweep.Open)},
		{"sweep task", "FOLDER ARRAY INDEX", "run one task, as Slurm does", 3, 3, computing(declareTask)},
	}
}

func declarePlan(flags *pflag.FlagSet) action {
	methods := declareMethods(flags)
	over := flags.StringArray("over", nil, "a setting and its values, as in `gamma=1,0.1`; with --draws also k=1..9 or gamma=log:1e-3..1 (default: the method's grid)")
	draws := flags.Int("draws", 0, "try this `number` of random combinations, in place of all")
	protocolOf, status, reader := declareProtocol(flags), declareStatus(sweep.StatusOf)(flags), declareLearning(flags)
	testFile := testFileFlag(flags)
	return func(ctx context.Context, args []string, out console) error {
		learners, err := methods.learners()
		if len(learners) > 1 {
			return usagef("a sweep takes one method; plan one for each")
		}
		protocol, protocolErr := protocolOf()
		axes, axesErr := parseAxes(*over, flags.Changed("draws"))
		if err = cmp.Or(err, protocolErr, axesErr); err == nil && len(axes) == 0 {
			err = methods.tune(learners)
		}
		if err != nil {
			return err
		}
		data, err := reader.readToLearn(args[1], *testFile)
		if err != nil {
			return err
		}
		if later := sweep.Later(ctx, args[0]); flags.Changed("draws") {
			_, err = eval.RandomSearch(later, data, protocol, learners[0], *draws, axes...)
		} else {
			_, err = eval.GridSearch(later, data, protocol, learners[0], axes...)
		}
		if err != nil {
			return err
		}
		return status(ctx, args, out)
	}
}

func parseAxes(texts []string, isRandom bool) (axes []simlearn.Axis, err error) {
	for _, text := range texts {
		setting, values, _ := strings.Cut(text, "=")
		values, isLog := strings.CutPrefix(values, "log:")
		from, to, isRange := strings.Cut(values, "..")
		low, lowErr := strconv.ParseFloat(from, 64)
		high, highErr := strconv.ParseFloat(to, 64)
		switch {
		case values == "" || (isRange || isLog) && cmp.Or(lowErr, highErr) != nil:
			return nil, usagef("--over %s: write a list such as k=1,3,5, or a range such as k=1..9 or gamma=log:1e-3..1", text)
		case isRange && !isRandom:
			return nil, usagef("--over %s is a range, which needs --draws; for a grid, list the values", text)
		case isLog:
			axes = append(axes, eval.LogUniform(setting, low, high))
		case isRange:
			axes = append(axes, eval.Uniform(setting, low, high))
		default:
			axes = append(axes, eval.Over(setting, strings.Split(values, ",")))
		}
	}
	return axes, nil
}

func declareSubmit(flags *pflag.FlagSet) action {
	var o sweep.Slurm
	flags.StringVar(&o.Partition, "partition", "", "Slurm's `partition`")
	flags.StringVar(&o.Account, "account", "", "the `account` to charge")
	flags.StringVar(&o.Time, "time", "", "each task's time `limit`, such as 2:00:00")
	flags.StringVar(&o.Memory, "memory", "", "each task's `memory`, such as 4G")
	flags.StringVar(&o.GPUs, "gpus", "", "each task's `GPUs`, such as 1 or a100:1")
	flags.IntVar(&o.CPUs, "cpus", 1, "each task's `cores`")
	flags.IntVar(&o.TrialsPerTask, "trials-per-task", 0, "the `number` of trials in a task (default: at least 20, for at most 100 tasks)")
	flags.IntVar(&o.AtOnce, "at-once", 0, "the most `tasks` of an array that may run at a time")
	flags.StringArrayVar(&o.Extra, "sbatch", nil, "a further `option` of sbatch, as in --sbatch=--qos=long; may be repeated")
	flags.StringVar(&o.Worker, "worker", "", "the goodsim `command` that the nodes run (default: this one)")
	return declareStatus(func(ctx context.Context, folder string) (sweep.Status, error) {
		self, _ := os.Executable()
		o.Worker = cmp.Or(o.Worker, self)
		return sweep.Submit(ctx, folder, o)
	})(flags)
}

func declareStatus(get func(context.Context, string) (sweep.Status, error)) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		asJSON := jsonFlag(flags)
		return func(ctx context.Context, args []string, out console) error {
			status, err := get(ctx, args[0])
			switch {
			case err != nil:
				return err
			case *asJSON:
				return out.json(status)
			}
			return out.print(status.String() + "\n")
		}
	}
}

func declareResults(get func(context.Context, string) (*eval.Search, error)) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		exports := flags.StringArray("export", nil, "also write a `file`: the settings (.md, .tex), every trial (.csv) or the figure (.png, .svg, .pdf); may be repeated")
		asJSON := jsonFlag(flags)
		return func(ctx context.Context, args []string, out console) error {
			if err := checkExports(*exports, nil); err != nil {
				return err
			}
			search, err := get(ctx, args[0])
			switch {
			case err != nil:
				return err
			case *asJSON:
				err = out.json(searchJSON(search))
			default:
				err = printReport(ctx, out, search)
			}
			for _, path := range *exports {
				err = errors.Join(err, exportSearch(search, path))
			}
			return err
		}
	}
}

func exportSearch(search *eval.Search, path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return viz.Trials(search).Save(path)
	case ".md", ".tex":
		return withFlags(viz.Cells(search)).Save(path)
	}
	return viz.Search(search).Save(path)
}

// searchJSON adds the cells to the results of choosing among them.
func searchJSON(search *eval.Search) object {
	cellJSON := func(c eval.Cell) object {
		settings, failure := object{}, ""
		for _, setting := range c.Settings {
			settings[setting.Name] = setting.Value
		}
		if err := c.Test.Err(); err != nil {
			failure = err.Error()
		}
		cell := object{"settings": settings, "validation": orNull(c.Validation), "accuracy": orNull(c.Test.Accuracy), "ci95": orNull(c.Test.CI95), "error": failure}
		return addMeasures(cell, c.Test)
	}
	var cells []object
	for _, c := range search.Cells {
		cells = append(cells, cellJSON(c))
	}
	whole := resultsJSON(&search.Results, nil)
	whole["cells"], whole["pending"], whole["best"] = cells, search.Pending, nil
	if search.Best.Learner != nil {
		whole["best"] = cellJSON(search.Best)
	}
	return whole
}

func declareTask(*pflag.FlagSet) action {
	return func(ctx context.Context, args []string, _ console) error {
		index, err := strconv.Atoi(args[2])
		if err != nil {
			return usagef("the task's index is %q; it must be a whole number", args[2])
		}
		return sweep.RunTask(ctx, args[0], args[1], index)
	}
}
