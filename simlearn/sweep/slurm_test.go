//go:build slurm

package sweep

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// These tests need the cluster that .ci/slurm starts: two cores, and at most three tasks in an array.

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 5*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestAKilledTaskIsResumed(t *testing.T) {
	ctx, folder, waveform := t.Context(), filepath.Join(t.TempDir(), "it's 100%a $(sweep)"), Must(dataset.Waveform(3000, 1))
	protocol := eval.Labels()
	protocol.Repeats = 20
	search := func(ctx context.Context) *eval.Search {
		return Must(eval.GridSearch(ctx, waveform, protocol, sila.Default(), eval.Over("epochs", 1, 2, 3)))
	}
	if first := search(OnSlurm(ctx, folder, Slurm{TrialsPerTask: 60})); first.Pending != 60 {
		t.Fatalf("submitting waited for %d trials", 60-first.Pending)
	}
	status := func() Status { return Must(StatusOf(ctx, folder)) }
	if again := Must(Submit(ctx, folder, Slurm{})); len(again.Jobs) != 1 || again.Missing > 0 {
		t.Fatalf("queued trials were submitted again: %s", again)
	}
	await(t, "a first result", func() bool { s := status(); return s.Done > 0 || s.Missing > 0 })
	// scancel would let the worker end in good order.
	for _, line := range strings.Split(strings.TrimSpace(Must(slurm(ctx, "scontrol", "listpids", status().Jobs[0]))), "\n")[1:] {
		if pid := strings.Fields(line)[0]; strings.HasPrefix(string(Must(os.ReadFile("/proc/"+pid+"/cmdline"))), folder) {
			Must(0, syscall.Kill(Must(strconv.Atoi(pid)), syscall.SIGKILL))
		}
	}
	WantErrors(t, map[string]error{"the sweep has stopped": ErrorOf(Wait(ctx, folder))})
	await(t, "the task's end", func() bool { return Must(slurm(ctx, "squeue", "--noheader")) == "" })
	killed := status()
	if t.Log(killed); killed.Missing == 0 || Must(Open(ctx, folder)).Pending != killed.Missing {
		t.Fatal("the task was not killed midway")
	}

	resumed := Must(Submit(ctx, folder, Slurm{TrialsPerTask: (killed.Missing + 3) / 4}))
	f, trials := Must(openFolder(folder)), 0
	for _, array := range Must(f.list(arraysName))[1:] {
		for _, task := range Must(f.readTasks(array)) {
			trials += len(task)
		}
	}
	if len(resumed.Jobs) != 2 || trials != killed.Missing {
		t.Errorf("%d trials were submitted for %d missing: %s", trials, killed.Missing, resumed)
	}
	wantEqual(t, Must(Wait(ctx, folder)), search(ctx))
}

func TestOptionsReachSlurmAndCancellingWorks(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	WantErrors(t, map[string]error{"invalid partition": ErrorOf(overK(OnSlurm(ctx, folder, Slurm{Partition: "none; true"}), 1))})
	s := Must(Submit(ctx, folder, Slurm{Partition: "other", Account: "lab", Time: "7", Memory: "300M", GPUs: "1", CPUs: 2, TrialsPerTask: 5, Extra: []string{"--hold"}}))
	if s.Waiting != 2 || !strings.Contains(s.String(), "JobHeldUser") {
		t.Fatal(s)
	}
	job := Must(slurm(ctx, "scontrol", "show", "job", s.Jobs[0]))
	for _, want := range []string{"Partition=other", "Account=lab", "TimeLimit=00:07:00", "MinMemoryNode=300M", "gpu:1", "CPUs/Task=2"} {
		if !strings.Contains(job, want) {
			t.Errorf("%s is missing from %s", want, job)
		}
	}
	WantErrors(t, map[string]error{"before you widen": ErrorOf(overK(Here(ctx, folder), 1, 3))})
	if s = Must(Cancel(ctx, folder)); len(s.Jobs) > 0 || s.Missing != 10 {
		t.Errorf("after cancelling: %s", s)
	}
	Must(Submit(ctx, folder, Slurm{Worker: "/bin/ls"}))
	WantErrors(t, map[string]error{"A task said: ": ErrorOf(Wait(ctx, folder))})
}

func TestALearnerOfTheUsersOwnRunsOnTheCluster(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	overVotes(OnSlurm(ctx, folder, Slurm{TrialsPerTask: 10}))
	wantOverVotes(t, Must(Wait(ctx, folder)))
}

func TestARequeuedTaskIsNotTakenForGone(t *testing.T) {
	ctx, folder, worker := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "idle")
	Must(0, os.WriteFile(worker, []byte("#!/bin/sh\nexec sleep 300\n"), 0o755))
	Must(overK(Later(ctx, folder), 1))
	job := Must(Submit(ctx, folder, Slurm{Worker: worker})).Jobs[0]
	await(t, "the task's start", func() bool { return Must(StatusOf(ctx, folder)).Running > 0 })
	Must(0, os.WriteFile("hold", nil, 0o644))
	Must(slurm(ctx, "scontrol", "requeue", job))
	state, s := Must(slurm(ctx, "squeue", "--noheader", "--format=%T", "--jobs="+job)), Must(StatusOf(ctx, folder))
	Must(0, os.Remove("hold"))
	if state != "COMPLETING\n" || s.Missing > 0 {
		t.Errorf("in the state %q: %s", state, s)
	}
	if s = Must(Submit(ctx, folder, Slurm{})); len(s.Jobs) != 1 || s.Waiting != 1 {
		t.Errorf("after submitting again: %s", s)
	}
	if s = Must(Cancel(ctx, folder)); len(s.Jobs) > 0 {
		t.Errorf("after cancelling: %s", s)
	}
}
