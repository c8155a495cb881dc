//go:build unix

package simlearn_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/sila"
)

const writerVariable = "GOODSIM_TEST_CHECKPOINT"

// longRun has a full A on 60 features, so that its checkpoint takes a while to write.
func longRun() *sila.Run {
	settings := sila.Paper()
	settings.Form, settings.Epochs = simlearn.Full, 1000
	return Must(settings.Start(Must(Must(dataset.Load("sonar")).Split(dataset.Holdout(0.3)))))
}

// checkpointUntilKilled continues the run in a file a step at a time, and names each step once it is saved.
func checkpointUntilKilled(path string) {
	go func() { // the test is gone once standard input ends
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	run := longRun()
	for Must(0, simlearn.Load(path, run)); ; fmt.Println(run.Steps()) {
		Must(0, run.Advance(context.Background(), run.Steps()+1))
		Must(0, simlearn.Save(path, run))
	}
}

// startWriter returns once another process has saved a step. Its kill returns the last step that it named.
func startWriter(t *testing.T, path string) (kill func() int) {
	cmd := exec.Command(Must(os.Executable()), "-test.run=^TestKillsAtRandomMoments$")
	cmd.Env, cmd.Stderr = append(os.Environ(), writerVariable+"="+path, "TMPDIR="+filepath.Dir(path)), os.Stderr
	Must(cmd.StdinPipe())
	steps, step := bufio.NewReader(Must(cmd.StdoutPipe())), 0
	Must(0, cmd.Start())
	if _, err := fmt.Fscanln(steps, &step); err != nil {
		t.Fatal("the writer saved nothing:", err)
	}
	return func() int {
		Must(0, cmd.Process.Kill())
		for err := error(nil); err == nil; {
			_, err = fmt.Fscanln(steps, &step)
		}
		if err := cmd.Wait(); !strings.Contains(fmt.Sprint(err), "killed") {
			t.Errorf("the writer ended by itself: %v", err)
		}
		return step
	}
}

// wantUnbroken checks that the run in a file is, byte for byte, one that was never stopped.
func wantUnbroken(t *testing.T, path string, leastSteps int) {
	t.Helper()
	loaded, straight := longRun(), longRun()
	if err := simlearn.Load(path, loaded); err != nil || loaded.Steps() < leastSteps {
		t.Fatalf("loaded %d steps of at least %d: %v", loaded.Steps(), leastSteps, err)
	}
	Must(0, straight.Advance(t.Context(), loaded.Steps()))
	if !bytes.Equal(Must(loaded.MarshalBinary()), Must(straight.MarshalBinary())) {
		t.Fatalf("the run differs at step %d", loaded.Steps())
	}
}

func firstCheckpoint(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "sonar.run")
	Must(0, simlearn.Save(path, longRun()))
	return path
}

func TestKillsAtRandomMoments(t *testing.T) {
	if path := os.Getenv(writerVariable); path != "" {
		checkpointUntilKilled(path)
	}
	path, random := firstCheckpoint(t), rand.New(rand.NewPCG(1, 0))
	for range Cases(25) {
		kill := startWriter(t, path)
		time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
		wantUnbroken(t, path, kill())
	}
}

func TestTwoWritersAndAReader(t *testing.T) {
	path, reader := firstCheckpoint(t), longRun()
	killFirst, killSecond := startWriter(t, path), startWriter(t, path)
	for seen := map[int]bool{}; uint64(len(seen)) < Cases(50) && !t.Failed(); seen[reader.Steps()] = true {
		if err := simlearn.Load(path, reader); err != nil {
			t.Error(err)
		}
	}
	wantUnbroken(t, path, min(killFirst(), killSecond()))
}

// A limit on the size of files fails a write part of the way through, as a full disk does, and takes no privilege.
func TestAFullDiskLeavesTheLastGoodFile(t *testing.T) {
	const childVariable = "GOODSIM_TEST_FULL_DISK"
	if os.Getenv(childVariable) == "" { // here the limit would also hit the log that go test keeps
		cmd := exec.Command(Must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), childVariable+"=1")
		if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
			t.Errorf("%v: %s", err, output)
		}
		return
	}
	path, run := firstCheckpoint(t), longRun()
	t.Setenv("TMPDIR", filepath.Dir(path))
	good := Must(os.ReadFile(path))
	Must(0, run.Advance(t.Context(), 50))
	var usual syscall.Rlimit
	Must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	for _, room := range []int{0, 1, len(good) / 2, len(Must(run.MarshalBinary())) - 1} {
		Must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(room), Max: usual.Max}))
		err := simlearn.Save(path, run)
		Must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		if !errors.Is(err, syscall.EFBIG) || !strings.HasPrefix(err.Error(), "saving "+path) {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
		if files := Must(os.ReadDir(filepath.Dir(path))); len(files) != 1 || !bytes.Equal(Must(os.ReadFile(path)), good) {
			t.Errorf("with room for %d bytes, the file changed or others were left: %v", room, files)
		}
	}
	Must(0, simlearn.Save(path, run))
	wantUnbroken(t, path, 50)
}

func TestSaveReplacesOnlyFiles(t *testing.T) {
	path, run := firstCheckpoint(t), longRun()
	Must(0, run.Advance(t.Context(), 3))
	Must(0, os.Symlink(path, path+".link"))
	Must(0, simlearn.Save(path+".link", run))
	wantUnbroken(t, path, 3)
	Must(0, syscall.Mkfifo(path+".pipe", 0o600))
	WantErrors(t, map[string]error{
		"a pipe or a device":      simlearn.Save(path+".pipe", run),
		"make the folder":         simlearn.Save(path+".none/run", run),
		"nothing to save":         simlearn.Save(path, (*sila.Model)(nil)),
		"a int cannot be saved":   simlearn.Save(path, 1),
		"nothing to load it into": simlearn.Load(path, (*sila.Model)(nil)),
		"a sila run, not a sila":  simlearn.Load(path, &sila.Model{}),
	})
}
