package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// readTasks returns the trials of each task in an array.
func (f *folder) readTasks(array string) (tasks [][]int, err error) {
	content, err := os.ReadFile(f.file(arraysName, array, tasksName))
	if err != nil {
		return nil, err
	}
	isOutside := func(trial int) bool { return trial < 0 || trial >= len(f.Trials) }
	if json.Unmarshal(content, &tasks) != nil || slices.ContainsFunc(slices.Concat(tasks...), isOutside) {
		return nil, fmt.Errorf("%s is damaged", f.file(arraysName, array, tasksName))
	}
	return tasks, nil
}

// liveTask is one that is waiting or running.
type liveTask struct {
	job, cluster string // its array's
	isWaiting    bool
	// isCompleting is all that squeue says of a task whose processes are ending. It is then gone, unless it was requeued.
	isCompleting bool
	reason       string
	trials       []int
}

// liveTasks asks each cluster that has had an array of the sweep.
func (f *folder) liveTasks(ctx context.Context) (live []liveTask, err error) {
	arrays, err := f.list(arraysName)
	if err != nil {
		return nil, err
	}
	arraysOn := map[string][]string{}
	for _, array := range arrays {
		clusters := []string{""}
		content, err := os.ReadFile(f.file(arraysName, array, clustersName))
		if err == nil {
			err = json.Unmarshal(content, &clusters)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s of array %s: %w", clustersName, array, err)
		}
		for _, cluster := range clusters {
			arraysOn[cluster] = append(arraysOn[cluster], array)
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(arraysOn)) {
		tasks, err := f.tasksOn(ctx, cluster, arraysOn[cluster])
		if err != nil {
			return nil, err
		}
		live = append(live, tasks...)
	}
	return live, nil
}

// settledTasks waits up to a minute for those that are completing to go or come back.
func (f *folder) settledTasks(ctx context.Context) ([]liveTask, error) {
	for pause := time.Second / 4; ; pause *= 2 {
		live, err := f.liveTasks(ctx)
		if err != nil || pause > 40*time.Second || !slices.ContainsFunc(live, func(task liveTask) bool { return task.isCompleting }) {
			return live, err
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

func (f *folder) tasksOn(ctx context.Context, cluster string, arrays []string) (live []liveTask, err error) {
	names := "--name=" + jobPrefix + strings.Join(arrays, ","+jobPrefix)
	queue, err := slurm(ctx, "squeue", on(cluster, "--all", "--noheader", "--array", "--format=%j|%F|%K|%T|%r", names)...)
	tasksOf := map[string][][]int{}
	for line := range strings.Lines(queue) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 5)
		array := strings.TrimPrefix(fields[0], jobPrefix)
		if len(fields) < 5 || !slices.Contains(arrays, array) {
			continue
		}
		if tasksOf[array] == nil {
			if tasksOf[array], err = f.readTasks(array); err != nil {
				return nil, err
			}
		}
		if index, err := strconv.Atoi(fields[2]); err == nil && 0 <= index && index < len(tasksOf[array]) {
			live = append(live, liveTask{
				job: fields[1], cluster: cluster, reason: fields[4], trials: tasksOf[array][index],
				isWaiting: fields[3] == "PENDING", isCompleting: fields[3] == "COMPLETING",
			})
		}
	}
	return live, err
}

// without removes the trials that one of the tasks will run.
func without(trials []int, tasks []liveTask) []int {
	isTaken := map[int]bool{}
	for _, task := range tasks {
		for _, trial := range task.trials {
			isTaken[trial] = true
		}
	}
	return slices.DeleteFunc(trials, func(trial int) bool { return isTaken[trial] })
}
