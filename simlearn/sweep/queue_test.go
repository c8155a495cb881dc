package sweep

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// standIns puts scripts in place of Slurm's commands, for what one node cannot show. They run in a folder of their own.
func standIns(t *testing.T, scripts map[string]string) {
	folder := t.TempDir()
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		Must(0, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\ncd \"${0%/*}\"\n"+scripts[name]+"\n"), 0o755))
	}
	t.Setenv("PATH", folder)
	t.Setenv("SBATCH_CLUSTERS", "")
	t.Setenv("SLURM_CLUSTERS", "")
}

func planned(t *testing.T) string {
	folder := t.TempDir()
	Must(overK(Later(t.Context(), folder), 1))
	return folder
}

const keepName = `for a; do case $a in --job-name=*) echo "${a#*=}|7|0|PENDING|None" >queue;; esac; done`

func TestTasksOnAnotherClusterAreFoundAndCancelled(t *testing.T) {
	for _, extra := range [][]string{nil, {"--clusters=near,far"}} {
		standIns(t, map[string]string{
			"sbatch":  keepName,
			"squeue":  `[ "$1" != --clusters=far ] || while read -r line; do echo "$line"; done <queue`,
			"scancel": `[ "$1" != --clusters=far ] || : >queue`,
		})
		if extra == nil {
			t.Setenv("SBATCH_CLUSTERS", "far")
		}
		folder := planned(t)
		Must(Submit(t.Context(), folder, Slurm{Extra: extra, Worker: "/bin/sh"}))
		t.Setenv("SBATCH_CLUSTERS", "") // as in another shell
		if s := Must(StatusOf(t.Context(), folder)); s.Waiting != 1 || s.Missing > 0 {
			t.Errorf("with %q: %s", extra, s)
		}
		if s := Must(Cancel(t.Context(), folder)); s.Waiting > 0 {
			t.Errorf("with %q, after cancelling: %s", extra, s)
		}
	}
}

func TestARefusedArrayIsForgottenUnlessSlurmMayHaveIt(t *testing.T) {
	for said, want := range map[string]string{"AssocMaxSubmitJobLimit": "raise the trials per task", "Socket timed out on send/recv operation": "timed out"} {
		standIns(t, map[string]string{"sbatch": "echo " + said + " >&2; exit 1"})
		folder := planned(t)
		WantErrors(t, map[string]error{want: ErrorOf(Submit(t.Context(), folder, Slurm{Worker: "/bin/sh"}))})
		if s := Must(StatusOf(t.Context(), folder)); strings.Contains(s.String(), "left a log") != (want == "timed out") {
			t.Errorf("after %q: %s", said, s)
		}
	}
}

func TestAWaitOutlastsAPassingFault(t *testing.T) {
	standIns(t, map[string]string{"squeue": `echo >>calls; n=0; while read -r _; do n=$((n+1)); done <calls; [ $n != 2 ]`})
	folder := planned(t)
	Must(Submit(t.Context(), folder, Slurm{Worker: "/bin/sh"}))
	WantErrors(t, map[string]error{"the sweep has stopped": ErrorOf(Wait(t.Context(), folder))})
	calls := 0
	_, err := retried(t.Context(), folder, func(context.Context, string) (int, error) {
		calls++
		return 0, map[int]error{1: &fs.PathError{Err: syscall.ESTALE}}[calls]
	})
	if err != nil || calls != 2 {
		t.Errorf("after a stale file, %d calls gave %v", calls, err)
	}
}
