package kernelext

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2/maybe"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// kept does the work of a [Kept]. Generic code is compiled again in every cell that uses it, so this has no type parameters.
type kept struct {
	name    string
	learner simlearn.Learner
	split   *dataset.Split
	file    string // that the user named, if any
	start   func(simlearn.Learner, *dataset.Split) (anyRun, error)
	at      func(context.Context, anyRun, int) (snapshot any, err error)

	run       anyRun
	data      uint64 // the split's checksum when run was started; 0 before
	place     int
	path      string // of the checkpoint; empty outside a notebook, unless a file was named
	placePath string // empty outside a notebook
}

// anyRun is what every [simlearn.Run] has, whatever its snapshots.
type anyRun interface {
	History(ctx context.Context, step int) (simlearn.History, error)
	Steps() int
	StepsPerEpoch() int
	Fingerprint() string
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func (k *kept) in(file string) *kept {
	if file == "" {
		fail(errors.New("In needs the name of a file"))
	}
	return &kept{name: k.name, learner: k.learner, split: k.split, file: file, start: k.start, at: k.at}
}

func (k *kept) toEpoch(epoch int) any {
	if epoch < 0 {
		fail(fmt.Errorf("there is no epoch %d", epoch))
	}
	length := k.run.StepsPerEpoch()
	return k.move(min(epoch, simlearn.End/length) * length)
}

func (k *kept) reset() any {
	k.run = Must(k.start(k.learner, k.split))
	return k.move(0)
}

func (k *kept) history() simlearn.History { return Must(k.run.History(Context(), k.place)) }

func (k *kept) move(step int) any {
	before := k.run.Steps()
	state, err := k.at(Context(), k.run, step)
	// Even a run that made no step may have found targets or landmarks worth keeping.
	if k.path != "" && (k.run.Steps() > before || before == 0) {
		Check(simlearn.Save(k.path, k.run))
	}
	if errors.Is(err, context.Canceled) {
		err = interruptedRun{k.name, k.run.Steps()}
	}
	Check(err)
	// The place moves only now, so an interrupted cell aims at the same step when run again.
	if k.place = min(step, k.run.Steps()); k.placePath != "" {
		Check(maybe.WriteFile(k.placePath, []byte(strconv.Itoa(k.place)), 0o644))
	}
	return state
}

// open starts the run and loads its checkpoint. It does so again if the data has changed since.
func (k *kept) open() *kept {
	data := checksum(k.split)
	if data == k.data {
		return k
	}
	k.run, k.path = Must(k.start(k.learner, k.split)), k.file
	if store := thisCell().store; store != "" {
		Check(os.MkdirAll(store, 0o755))
		key := filepath.Join(store, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %T %s", k.name, k.file, k.run, k.run.Fingerprint()))))
		k.path, k.placePath = cmp.Or(k.file, key), key+".place"
	}
	if k.path != "" {
		k.load()
	}
	if k.data, k.place = data, 0; k.file != "" {
		k.place = k.run.Steps()
	}
	if text, err := os.ReadFile(k.placePath); err == nil {
		place, _ := strconv.Atoi(string(text))
		k.place = max(0, place)
	}
	return k
}

func (k *kept) load() {
	err := simlearn.Load(k.path, k.run)
	notice := fmt.Sprintf("The checkpoint of %q cannot be read (%v), so the run is computed again.", k.name, cmp.Or(errors.Unwrap(err), err))
	switch {
	case err == nil:
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(k.path)); err != nil { // better now than after the work
			fail(fmt.Errorf("%q cannot be kept in %s: %w", k.name, k.path, err))
		}
	case k.file == "":
		thisCell().out.text(notice)
	case errors.Is(err, simlearn.ErrDamaged):
		Check(os.Rename(k.file, k.file+".damaged"))
		thisCell().out.text(fmt.Sprintf("%s The old file is now %s.damaged.", notice, k.file))
	default:
		fail(fmt.Errorf("%w. To keep %q afresh, name another file or delete that one", err, k.name))
	}
}
