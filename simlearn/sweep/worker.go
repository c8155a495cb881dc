package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

const (
	workerPrefix = "worker-"
	taskWord     = "--goodsim-sweep-task"
)

// A sweep's worker is a copy of the program that submitted it, so it needs no Go on the cluster and
// computes with the very same code. Started as a worker, the program runs its task here and never reaches main.
// If the learner is the user's own, the program first goes on until it gives that to fit.Register. Likewise for a measure.
func init() {
	if isWorker() {
		workOrAwait()
	}
}

func workOrAwait() {
	stranded = nil
	err := work()
	if unknown, isUnknown := errors.AsType[registry.UnknownLearner](err); isUnknown {
		stranded = unknown
		registry.Await(unknown.Kind, workOrAwait)
		return
	}
	exit(err)
}

// stranded is set in a worker that still waits for its learner. It must not act as the program that submitted it.
var stranded error

func isWorker() bool { return len(os.Args) == 5 && os.Args[1] == taskWord }

func work() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	task, err := strconv.Atoi(os.Args[4])
	if err != nil {
		return err
	}
	return RunTask(ctx, os.Args[2], os.Args[3], task)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "goodsim:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// RunTask runs one task of a submitted array. It is what a worker does, and a notebook has no need of it.
func RunTask(ctx context.Context, path, array string, task int) error {
	_, _, err := actOn(ctx, path, func(ctx context.Context, f *folder, search grid.Search) error {
		tasks, err := f.readTasks(array)
		if err != nil {
			return err
		}
		if task < 0 || task >= len(tasks) {
			return fmt.Errorf("there is no task %d among the %d of %s", task, len(tasks), array)
		}
		return f.run(ctx, search, tasks[task])
	})
	return err
}

// placeWorker copies a goodsim command, or else this program, into the folder, and returns the words that start it on a task.
func (f *folder) placeWorker(command string, othersAreIdle bool) (words []string, err error) {
	words = []string{"sweep", "task"}
	if command == "" {
		words = []string{taskWord}
		if command, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	program, err := os.ReadFile(command)
	if err != nil {
		return nil, fmt.Errorf("the worker cannot be copied: %w", err)
	}
	// Replacing a file that a node is running breaks it there, so each worker has a name of its own.
	name := workerPrefix + hash(program)[:12]
	names, err := f.list()
	isThere := false
	for _, other := range names {
		if isThere = isThere || other == name; other != name && othersAreIdle && strings.HasPrefix(other, workerPrefix) {
			err = errors.Join(err, os.Remove(f.file(other)))
		}
	}
	if err == nil && !isThere {
		err = f.write(program, 0o777, name)
	}
	return append([]string{f.file(name)}, words...), err
}
