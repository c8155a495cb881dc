package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// overK is a search of 10 trials for each k.
func overK(ctx context.Context, values ...int) (*eval.Search, error) {
	return eval.GridSearch(ctx, Must(dataset.Load("iris")), eval.Labels(5), baseline.KNN(1), eval.Over("k", values))
}

// wantEqual compares as text, in which NaN equals NaN.
func wantEqual(t *testing.T, got, want *eval.Search) {
	t.Helper()
	have, should := fmt.Sprintf("%#v", *got), fmt.Sprintf("%#v", *want)
	for at := range min(len(have), len(should)) {
		if from := max(0, at-80); have[at] != should[at] {
			t.Fatalf("the sweep differs from the search in one go:\n got …%.160s\nwant …%.160s", have[from:], should[from:])
		}
	}
}

// counting returns a context that counts the trials that run in it, and ends after the given number.
func counting(t *testing.T, most int64) (context.Context, *atomic.Int64) {
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	var count atomic.Int64
	return simlearn.WithProgress(ctx, func(p simlearn.Progress) {
		if p.Task == "trials" && p.Done > 0 && count.Add(1) >= most {
			stop()
		}
	}), &count
}

func TestASweepEqualsTheSearchInOneGo(t *testing.T) {
	wine, protocol := Must(dataset.Load("wine")), eval.Labels(5)
	protocol.Repeats, wine.Notes = 2, []string{"a note that results repeat"}
	for name, search := range map[string]func(context.Context) (*eval.Search, error){
		"a grid": func(ctx context.Context) (*eval.Search, error) {
			return eval.GridSearch(ctx, wine, protocol, jsl.Paper15(), eval.Over("gamma", 1, 0.1), eval.Over("landmarks", 5, "all"))
		},
		"groups, weights and a fixed test set": func(ctx context.Context) (*eval.Search, error) {
			parts := Must(wine.Split(dataset.Holdout(0.2)))
			for row := range parts.Train.Y {
				parts.Train.Groups = append(parts.Train.Groups, fmt.Sprint(row/3))
			}
			weight := dataset.ClassWeight{ByClass: map[string]float64{wine.Classes[0]: 40}}
			data := Must(Must(parts.Train.WithTest(parts.Test)).WithClassWeight(weight))
			return eval.GridSearch(ctx, data, protocol, baseline.Logistic(), eval.Over("c", 1, 0.01))
		},
		"draws": func(ctx context.Context) (*eval.Search, error) {
			return eval.RandomSearch(ctx, wine, eval.Folds(3), jsl.BBS(), 4, eval.LogUniform("gamma", 1e-2, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			want, here, later := Must(search(t.Context())), t.TempDir(), t.TempDir()
			wantEqual(t, Must(search(Here(t.Context(), here))), want)
			wantEqual(t, Must(Open(t.Context(), here)), want)
			if planned := Must(search(Later(t.Context(), later))); planned.Pending != len(want.Cells)*want.Results.Protocol.Splits() {
				t.Errorf("%d trials are pending", planned.Pending)
			}
			wantEqual(t, Must(Run(t.Context(), later)), want)
		})
	}
}

func TestOnlyMissingTrialsRun(t *testing.T) {
	folder := t.TempDir()
	ctx, _ := counting(t, 7)
	soFar, err := overK(Here(ctx, folder), 1, 3, 5)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	s := Must(StatusOf(t.Context(), folder))
	if soFar == nil || soFar.Pending != s.Missing {
		t.Fatalf("%s The interrupted call gave %+v.", s, soFar)
	}
	if partial := Must(Open(t.Context(), folder)); s.Done < 7 || s.Done == 30 || s.Missing != 30-s.Done || partial.Pending != s.Missing {
		t.Fatalf("%s The search has %d pending.", s, partial.Pending)
	}
	ctx, count := counting(t, math.MaxInt)
	wantEqual(t, Must(overK(Here(ctx, folder), 1, 2, 3, 5)), Must(overK(t.Context(), 1, 2, 3, 5)))
	if Must(Run(ctx, folder)); int(count.Load()) != 40-s.Done {
		t.Errorf("%d trials ran after %d of 40 were done", count.Load(), s.Done)
	}
}

func TestASweepOfFormatVersion1Opens(t *testing.T) {
	s := Must(Open(t.Context(), "testdata/v1"))
	if got := fmt.Sprintf("%d %v %.3f %.3f", s.Pending, s.Best, s.Best.Validation, s.Cells[1].Test.Accuracy); got != "3 k=1 0.931 0.847" {
		t.Errorf("got %s", got)
	}
}

func TestBadFoldersAreNamed(t *testing.T) {
	ctx := t.Context()
	changed := func(pattern string, change func(string) string) string {
		folder := t.TempDir()
		Must(overK(Here(ctx, folder), 1))
		path := Must(filepath.Glob(filepath.Join(folder, pattern)))[0]
		Must(0, os.WriteFile(path, []byte(change(string(Must(os.ReadFile(path))))), 0o644))
		return folder
	}
	half := func(content string) string { return content[:len(content)/2+1] }
	newer := func(content string) string { return strings.Replace(content, `"version":1`, `"version":2`, 1) }
	cutData, mine := changed(dataName, half), t.TempDir()
	Must(0, os.WriteFile(filepath.Join(mine, dataName), []byte("mine"), 0o644))
	WantErrors(t, map[string]error{
		"name of a folder":      ErrorOf(overK(Here(ctx, ""), 1)),
		"holds no sweep":        ErrorOf(StatusOf(ctx, t.TempDir())),
		"holds other files":     ErrorOf(overK(Here(ctx, mine), 1)),
		"holds another search":  ErrorOf(overK(Here(ctx, cutData), 3)),
		"data.npz has changed":  ErrorOf(Open(ctx, cutData)),
		"sweep.json is damaged": ErrorOf(Open(ctx, changed(manifestName, half))),
		"upgrade goodsim":       ErrorOf(Open(ctx, changed(manifestName, newer))),
		".jsonl is damaged":     ErrorOf(Open(ctx, changed("results/*", half))),
		"no long option":        ErrorOf(overK(OnSlurm(ctx, t.TempDir(), Slurm{Extra: []string{"-q", "long"}}), 1)),
		"trials per task is -1": ErrorOf(overK(OnSlurm(ctx, t.TempDir(), Slurm{TrialsPerTask: -1}), 1)),
		"can run as a sweep":    ErrorOf(eval.Compare(Here(ctx, t.TempDir()), Must(dataset.Load("iris")), eval.Labels(5), baseline.KNN(1))),
	})
	wantEqual(t, Must(overK(Here(ctx, cutData), 1)), Must(Open(ctx, cutData)))
	t.Setenv("PATH", t.TempDir())
	WantErrors(t, map[string]error{"this machine has no Slurm": ErrorOf(overK(OnSlurm(ctx, t.TempDir(), Slurm{}), 1))})
}

// The stand-in for sbatch keeps its arguments. .ci/slurm tests with the real one.
func TestUsersTextReachesSlurmAsArguments(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out starting this program as a worker, which an emulator cannot")
	}
	bin, text := t.TempDir(), "a b'\"; $(touch x) `touch y`\n#SBATCH %a"
	for name, script := range map[string]string{
		"scontrol": "echo 'MaxArraySize = 1000'; echo 'SchedulerParameters = max_array_tasks=2'",
		"sbatch":   `printf '%s\0' "$@" >"$0.$$"`,
		"squeue":   "",
	} {
		Must(0, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	t.Setenv("PATH", bin)
	folder := filepath.Join(t.TempDir(), text)
	Must(overK(OnSlurm(t.Context(), folder, Slurm{Partition: text, Account: "lab", Time: "5", Memory: "1G", GPUs: "a100:1", TrialsPerTask: 4, AtOnce: 3}), 1))
	var arrays []string
	for _, call := range Must(filepath.Glob(filepath.Join(bin, "sbatch.*"))) {
		args := strings.Split(strings.TrimSuffix(string(Must(os.ReadFile(call))), "\x00"), "\x00")
		if want := []string{"--partition=" + text, "--account=lab", "--time=5", "--mem=1G", "--gpus=a100:1"}; !slices.Equal(args[1:6], want) {
			t.Errorf("got %q", args)
		}
		arrays = append(arrays, args[6])
		for task := range map[string]int{"--array=0-1%3": 2, "--array=0-0%3": 1}[args[6]] {
			job := exec.CommandContext(t.Context(), "/bin/sh", args[slices.Index(args, filepath.Join(folder, scriptName)):]...)
			job.Dir, job.Env = bin, []string{fmt.Sprint("SLURM_ARRAY_TASK_ID=", task)}
			if said, err := job.CombinedOutput(); err != nil || len(said) > 0 {
				t.Fatalf("a task said %q, and ended with %v", said, err)
			}
		}
	}
	if stray := Must(filepath.Glob(filepath.Join(bin, "?"))); len(arrays) != 2 || len(stray) > 0 {
		t.Errorf("the arrays are %v, and the text made the files %v", arrays, stray)
	}
	wantEqual(t, Must(Open(t.Context(), folder)), Must(overK(t.Context(), 1)))
}
