package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
)

// Status is how far a sweep has come.
type Status struct {
	Trials int `json:"trials"`
	Done   int `json:"done"` // trials with a result, also if that is a failure
	// Missing trials have no result, and no task is going to run them.
	Missing int `json:"missing"`
	// Tasks in Slurm's queue, and the ids of their arrays.
	Waiting int      `json:"waiting"`
	Running int      `json:"running"`
	Jobs    []string `json:"jobs"`
	Notes   []string `json:"notes"` // why tasks wait, or what one said as it stopped
}

// String gives the status in a few lines.
func (s Status) String() string {
	text := fmt.Sprintf("%d of %d trials are done.", s.Done, s.Trials)
	if len(s.Jobs) > 0 {
		text += fmt.Sprintf(" Tasks in Slurm: %d running, %d waiting (job %s).", s.Running, s.Waiting, strings.Join(s.Jobs, ", "))
	}
	if s.Missing > 0 {
		text += fmt.Sprintf(" No task has %d of them; submit or run the sweep to get those.", s.Missing)
	}
	return strings.Join(append([]string{text}, s.Notes...), "\n")
}

// StatusOf counts a sweep's results, and asks Slurm about its tasks if it has had any.
func StatusOf(ctx context.Context, folder string) (Status, error) {
	s := Status{Jobs: []string{}, Notes: []string{}}
	f, err := openFolder(folder)
	if err != nil {
		return s, err
	}
	tasks, queueErr := f.liveTasks(ctx)
	undone, err := f.undone()
	if err != nil {
		return s, err
	}
	s.Trials, s.Done = len(f.Trials), len(f.Trials)-len(undone)
	if errors.Is(queueErr, errNoSlurm) && len(undone) > 0 {
		s.Notes = append(s.Notes, "This machine has no Slurm, so it cannot tell whether tasks are still at work.")
	} else if queueErr != nil && len(undone) > 0 {
		return s, queueErr
	}
	for _, task := range tasks {
		if !slices.Contains(s.Jobs, task.job) {
			s.Jobs = append(s.Jobs, task.job)
		}
		if !task.isWaiting {
			s.Running++
		} else if s.Waiting++; task.reason != "None" && !slices.Contains(s.Notes, waitingNote(task)) {
			s.Notes = append(s.Notes, waitingNote(task))
		}
	}
	if s.Missing = len(without(undone, tasks)); s.Missing > 0 {
		s.Notes = append(s.Notes, f.lastWords()...)
	}
	return s, nil
}

func waitingNote(task liveTask) string { return "Slurm's reason for waiting: " + task.reason + "." }

// lastWords returns the end of the latest log that is not empty. A task that succeeds writes none.
func (f *folder) lastWords() []string {
	arrays, _ := f.list(arraysName)
	anyLog := len(arrays) == 0
	for _, array := range slices.Backward(arrays) {
		names, _ := f.list(arraysName, array)
		anyLog = anyLog || slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".log") })
		for _, name := range names {
			path := f.file(arraysName, array, name)
			if content, _ := os.ReadFile(path); strings.HasSuffix(name, ".log") && len(content) > 0 {
				lines := strings.Split(strings.TrimSpace(string(content)), "\n")
				return []string{fmt.Sprintf("A task said: %s (%s)", strings.Join(lines[max(0, len(lines)-2):], "; "), path)}
			}
		}
	}
	if !anyLog {
		return []string{"No task has left a log. Unless they were cancelled first, check that the nodes can write to " + f.path + "."}
	}
	return nil
}

// Cancel takes a sweep's tasks out of Slurm's queue. The results so far stay.
func Cancel(ctx context.Context, folder string) (Status, error) {
	s, err := StatusOf(ctx, folder)
	if err != nil || len(s.Jobs) == 0 {
		return s, err
	}
	f, err := openFolder(folder)
	if err == nil {
		err = f.cancel(ctx)
	}
	if err != nil {
		return s, err
	}
	return StatusOf(ctx, folder)
}

func (f *folder) cancel(ctx context.Context) error {
	tasks, err := f.liveTasks(ctx)
	if err != nil {
		return err
	}
	isCancelled := map[[2]string]bool{}
	for _, task := range tasks {
		if array := [2]string{task.cluster, task.job}; !isCancelled[array] {
			isCancelled[array] = true
			if _, err := slurm(ctx, "scancel", on(task.cluster, "--quiet", task.job)...); err != nil {
				return err
			}
		}
	}
	_, err = f.settledTasks(ctx)
	return err
}

// retried tries again after the faults that pass: a busy Slurm, and on NFS a file that another node has replaced.
func retried[T any](ctx context.Context, folder string, get func(context.Context, string) (T, error)) (T, error) {
	for pause := time.Second / 2; ; pause *= 2 {
		value, err := get(ctx, folder)
		if !errors.Is(err, errFailed) && !errors.Is(err, syscall.ESTALE) || pause > 2*time.Minute {
			return value, err
		}
		if err := sleep(ctx, pause); err != nil {
			return value, err
		}
	}
}

// Wait reports a sweep's progress until Slurm has none of its tasks left, and then returns the results.
// It is an error if trials are then missing. Ending ctx stops the wait, and not the sweep.
func Wait(ctx context.Context, folder string) (*eval.Search, error) {
	// Clusters ask that their queue is not read often.
	for pause := time.Second; ; pause = min(pause*5/4, time.Minute) {
		s, err := retried(ctx, folder, StatusOf)
		if err != nil {
			return nil, err
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "trials", Done: s.Done, Total: s.Trials})
		if s.Done == s.Trials {
			return retried(ctx, folder, Open)
		}
		if len(s.Jobs) == 0 {
			return nil, fmt.Errorf("the sweep has stopped: %s", s)
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}
