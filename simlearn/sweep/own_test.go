package sweep

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/fit"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// own is a user's learner, with an embedded struct, and behind a pointer.
type own struct{ Shared }

type Shared struct{ Votes int }

func init() {
	if os.Getenv("FORGET_TO_REGISTER") == "" {
		fit.Register(&own{})
	} else {
		_, _ = StatusOf(context.Background(), "as the program that submitted it would")
	}
}

func (*own) Name() string { return "own" }

func (o *own) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return baseline.KNN(o.Votes).Fit(ctx, train)
}

func overVotes(ctx context.Context) *eval.Search {
	return Must(eval.GridSearch(ctx, Must(dataset.Load("iris")), eval.Labels(5), &own{}, eval.Over("votes", 1, 5)))
}

func TestAWorkerWaitsForTheUsersOwnLearner(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	overVotes(Later(ctx, folder))
	every := make([]int, 20)
	for i := range every {
		every[i] = i
	}
	Must(0, Must(openFolder(folder)).writeJSON([][]int{every}, arraysName, "a", tasksName))
	worker := func(env string) (string, error) {
		cmd := exec.CommandContext(ctx, Must(os.Executable()), taskWord, folder, "a", "0")
		cmd.Env = append(cmd.Environ(), env)
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	if said, err := worker("FORGET_TO_REGISTER=1"); err == nil || !strings.Contains(said, "fit.Register") {
		t.Errorf("with no learner it gives %v: %s", err, said)
	}
	if said := Must(worker("FORGET_TO_REGISTER=")); said != "" {
		t.Errorf("the worker went on to main: %s", said)
	}
	wantOverVotes(t, Must(Open(ctx, folder)))
}

// wantOverVotes compares the saved forms, which leave out the learners' addresses.
func wantOverVotes(t *testing.T, got *eval.Search) {
	if want := overVotes(t.Context()); got.Pending > 0 || !bytes.Equal(Must(got.MarshalBinary()), Must(want.MarshalBinary())) {
		t.Errorf("got %+v, want %+v", got.Cells, want.Cells)
	}
}
