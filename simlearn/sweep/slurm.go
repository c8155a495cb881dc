package sweep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

// Slurm is how to submit a sweep. A field left at zero has the cluster's default.
type Slurm struct {
	Partition, Account string
	// What each task may take, written as for sbatch: "2:00:00", "4G", and "1" or "a100:1".
	Time, Memory, GPUs string
	CPUs               int // for each task, which runs that many trials at once

	TrialsPerTask int // by default at least 20, and enough to make at most 100 tasks
	AtOnce        int // the most tasks of an array that may run at a time
	// Extra are further options of sbatch, each one argument, as in "--qos=long".
	Extra []string
	// Worker is a goodsim command to run the trials, in place of a copy of this program.
	// Only one built with the cuda tag can use GPUs.
	Worker string
}

// jobScript is the same for every sweep. All that varies reaches it as arguments, and so is never read as code.
const jobScript = `#!/bin/sh
export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-1}"
exec "$@" "$SLURM_ARRAY_TASK_ID"
`

const (
	arraysName   = "arrays"
	tasksName    = "tasks.json"
	clustersName = "clusters.json"
	scriptName   = "job.sh"
	jobPrefix    = "goodsim-"
)

var errNoSlurm, errFailed = errors.New("this machine has no Slurm"), errors.New("failed")

// slurm runs one of Slurm's commands, with no shell.
func slurm(ctx context.Context, program string, args ...string) (string, error) {
	if _, err := exec.LookPath(program); err != nil {
		return "", fmt.Errorf("%w: there is no %s on PATH; use a cluster's login node, or run the sweep on this machine", errNoSlurm, program)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	// A user's defaults for these commands could hide tasks, or make them wait for an answer.
	// A worker that is a copy of a cell must not take itself for one.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(entry, prefix) }
		return slices.ContainsFunc([]string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "GONB_"}, hasPrefix)
	})
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s %w: %s", program, errFailed, cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), err.Error())))
	}
	return stdout.String(), nil
}

// arguments returns the options that the user chose.
func (o Slurm) arguments() (args []string, err error) {
	const most = 1 << 30
	err = cmp.Or(check.Between("cpus", o.CPUs, 0, most), check.Between("trials per task", o.TrialsPerTask, 0, most), check.Between("tasks at once", o.AtOnce, 0, most))
	for _, option := range o.Extra {
		if !strings.HasPrefix(option, "--") || option == "--" {
			return nil, fmt.Errorf("%q is no long option of sbatch; write each as one argument, such as --qos=long", option)
		}
	}
	args = append(slices.Clone(o.Extra), "--cpus-per-task="+strconv.Itoa(max(1, o.CPUs)))
	for _, option := range [][2]string{{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}, {"gpus", o.GPUs}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	return args, err
}

// largestArray returns how many tasks the cluster allows in one array.
func largestArray(ctx context.Context, cluster string) (int, error) {
	config, err := slurm(ctx, "scontrol", on(cluster, "show", "config")...)
	if err != nil {
		return 0, err
	}
	largest := 1001 // Slurm's default
	for i, match := range regexp.MustCompile(`(?m)(?:^MaxArraySize *= *|max_array_tasks=)(\d+)`).FindAllStringSubmatch(config, -1) {
		if limit, _ := strconv.Atoi(match[1]); i == 0 || limit < largest {
			largest = limit
		}
	}
	if largest == 0 {
		return 0, errors.New("this cluster allows no job arrays (MaxArraySize is 0); run the sweep here, inside one job")
	}
	return largest, nil
}

func (o Slurm) submit(ctx context.Context, f *folder, _ grid.Search) error {
	args, err := o.arguments()
	if err != nil {
		return err
	}
	if strings.Contains(f.path, `\`) {
		return fmt.Errorf("the path %s has a backslash, and Slurm cannot write logs under it; name another folder", f.path)
	}
	clusters, err := o.clusters()
	if err != nil {
		return err
	}
	// The queue is read before the results, so that a task that ends in between is seen in one of them.
	live, queueErr := f.settledTasks(ctx)
	missing, err := f.undone()
	if missing = without(missing, live); err != nil || len(missing) == 0 {
		return err
	}
	largest, err := largestArray(ctx, clusters[0])
	if err = cmp.Or(queueErr, err); err != nil {
		return err
	}
	worker, err := f.placeWorker(o.Worker, len(live) == 0)
	if err != nil {
		return err
	}
	if err := f.write([]byte(jobScript), 0o666, scriptName); err != nil {
		return err
	}
	tasks := slices.Collect(slices.Chunk(missing, cmp.Or(o.TrialsPerTask, max(20, (len(missing)+99)/100))))
	for tasks := range slices.Chunk(tasks, largest) {
		// An array is known by its job's name, which is on disk before Slurm hears of it. So no crash leaves one untracked.
		name := time.Now().UTC().Format("20060102-150405.000-") + strings.ToLower(rand.Text()[:8])
		if err := f.writeJSON(tasks, arraysName, name, tasksName); err != nil {
			return err
		}
		if clusters[0] != "" {
			if err := f.writeJSON(clusters, arraysName, name, clustersName); err != nil {
				return err
			}
		}
		indices := fmt.Sprintf("--array=0-%d", len(tasks)-1)
		if o.AtOnce > 0 {
			indices += "%" + strconv.Itoa(o.AtOnce)
		}
		log := strings.ReplaceAll(f.file(arraysName, name), "%", "%%") + "/%a.log" // Slurm reads the whole path as a pattern
		own := []string{indices, "--job-name=" + jobPrefix + name, "--nodes=1", "--ntasks=1", "--chdir=" + f.path, "--output=" + log}
		if _, err := slurm(ctx, "sbatch", slices.Concat(args, own, []string{f.file(scriptName)}, worker, []string{f.path, name})...); err != nil {
			return f.afterRefusal(ctx, name, err)
		}
	}
	return nil
}

// afterRefusal forgets an array that Slurm did not take. After a time-out or an interrupt, it may have.
func (f *folder) afterRefusal(ctx context.Context, array string, refusal error) error {
	if ctx.Err() == nil && !regexp.MustCompile(`(?i)timed? ?out|transmitted`).MatchString(refusal.Error()) {
		_ = os.RemoveAll(f.file(arraysName, array)) // if it stays, it only lacks logs
	}
	if regexp.MustCompile(`MaxSubmit|GrpSubmit|job submit limit`).MatchString(refusal.Error()) {
		return fmt.Errorf("%w; each task counts as a job there, so raise the trials per task, or submit again once some have ended", refusal)
	}
	return refusal
}

// clusters returns those that sbatch will choose among. The one that it would take anyway is called "".
func (o Slurm) clusters() ([]string, error) {
	list := cmp.Or(os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
	for _, option := range o.Extra {
		if name, value, _ := strings.Cut(option, "="); name == "--clusters" || name == "--cluster" {
			list = value
		}
	}
	if list == "all" {
		return nil, errors.New("name the clusters in place of all, so that the tasks can be found again")
	}
	return strings.Split(list, ","), nil
}

// on returns a command's arguments for one cluster.
func on(cluster string, args ...string) []string {
	if cluster == "" {
		return args
	}
	return append([]string{"--clusters=" + cluster}, args...)
}
