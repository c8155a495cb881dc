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

	"github.com/goodsim/goodsim/internal/outfile"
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
	saves     schedule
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

func (k *kept) step() any { return k.aim(k.place+1, "") }

func (k *kept) epoch() any { return k.aim(k.endOf(k.place/k.run.StepsPerEpoch()+1), "") }

func (k *kept) to(step int) any {
	if step == simlearn.End {
		return k.move(step)
	}
	return k.aim(step, fmt.Sprintf("%s %d", wordsFor(k.run).step, step))
}

func (k *kept) toEpoch(epoch int) any {
	word := wordsFor(k.run).epoch
	if epoch < 0 {
		fail(fmt.Errorf("there is no %s %d; a run starts at 0", word, epoch))
	}
	return k.aim(k.endOf(epoch), fmt.Sprintf("the end of %s %d", word, epoch))
}

func (k *kept) endOf(epoch int) (step int) {
	length := k.run.StepsPerEpoch()
	return min(epoch, simlearn.End/length) * length
}

func (k *kept) reset() any {
	k.begin()
	k.place = 0
	cellRollback.forget(k.placePath) // there is nothing left to go back to
	return k.move(0)
}

func (k *kept) history() simlearn.History { return Must(k.run.History(Context(), k.place)) }

func (k *kept) move(step int) any {
	if k.placePath != "" {
		Check(cellRollback.note(k.placePath, k.place))
	}
	before := k.run.Steps()
	k.saves.wait(0)
	state, err := k.at(Context(), k.run, step)
	// Even a run that made no step may have found targets or landmarks worth keeping.
	if k.run.Steps() > before || before == 0 {
		Check(k.save())
	}
	if errors.Is(err, context.Canceled) {
		err = interruptedRun{k.name, k.run.Steps()}
	}
	Check(err)
	k.place = min(step, k.run.Steps())
	if k.placePath != "" {
		writePlace(k.placePath, k.place)
	}
	return state
}

func (k *kept) save() error {
	if k.path == "" {
		return nil
	}
	return simlearn.Save(k.path, k.run)
}

func writePlace(path string, place int) {
	Check(outfile.Write(path, []byte(strconv.Itoa(place)), 0o644))
}

// begin makes the run anew, at step 0.
func (k *kept) begin() {
	k.run = Must(k.start(k.learner, k.split))
	if run, isResumable := k.run.(simlearn.Resumable); isResumable {
		run.OnPause(func() error { return k.saves.ifDue(k.save) })
	}
}

// lineageOf is the same for runs that differ only in their limit, so that those share their work and their place.
func lineageOf(run anyRun) string {
	if resumable, isResumable := run.(simlearn.Resumable); isResumable {
		return resumable.Lineage()
	}
	return run.Fingerprint()
}

// open starts the run and loads its checkpoint. It does so again if the data has changed since.
func (k *kept) open() *kept {
	data := checksum(k.split)
	if data == k.data {
		return k
	}
	k.begin()
	k.path = k.file
	if store := thisCell().store; store != "" {
		Check(os.MkdirAll(store, 0o755))
		cellRollback.open(store)
		identity := fmt.Appendf(nil, "%q %q %T %s", k.name, k.file, k.run, lineageOf(k.run))
		key := filepath.Join(store, fmt.Sprintf("%x", sha256.Sum256(identity)))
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
