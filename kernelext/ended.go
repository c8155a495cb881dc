package kernelext

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz"
)

// aim moves to a step, and says so if the run ends before it, or ends there with nothing learned.
// The goal is that step in the user's words, or empty if the user only asked to go on.
func (k *kept) aim(step int, goal string) any {
	from := k.place
	state := k.move(step)
	stop := stopOf(state)
	isShort := k.place < step
	switch {
	case isShort && goal != "":
		sayEnded(fmt.Sprintf("The run %q has ended at %s, before %s", k.name, k.placeText(), goal), stop)
	case isShort && k.place <= from:
		sayEnded(fmt.Sprintf("The run %q has ended, so it stays at %s", k.name, k.placeText()), stop)
	case isShort || stop == simlearn.ZeroLoss:
		sayEnded(fmt.Sprintf("The run %q has ended at %s", k.name, k.placeText()), stop)
	}
	return state
}

// runWords are what a kind of run calls its steps and epochs.
type runWords struct{ step, epoch string }

func wordsFor(run anyRun) runWords {
	switch run := run.(type) {
	case *fit.Run:
		return runWords{run.Unit(), run.Unit()}
	case *jsl.Run:
		return runWords{"half-step", "round"}
	case *sila.AdaptiveRun:
		return runWords{"batch", "epoch"}
	}
	return runWords{"step", "epoch"}
}

func (k *kept) placeText() string {
	words, length := wordsFor(k.run), k.run.StepsPerEpoch()
	text := fmt.Sprintf("%s %d", words.step, k.place)
	if k.place > 0 && k.place%length == 0 && words.step != words.epoch {
		text += fmt.Sprintf(" (%s %d)", words.epoch, k.place/length)
	}
	return text
}

func stopOf(state any) simlearn.Stop {
	switch s := state.(type) {
	case jsl.Snapshot:
		return s.Stop
	case fit.Snapshot:
		return s.Stop
	case sila.Snapshot:
		return s.Stop
	case sila.AdaptiveSnapshot:
		return s.Stop
	}
	return ""
}

var waysOn = map[simlearn.Stop]string{
	simlearn.ZeroLoss:   "A larger γ (the setting Gamma) makes A move.",
	simlearn.MaxRounds:  "Raise MaxRounds to go on.",
	simlearn.AllEpochs:  "Raise Epochs to go on.",
	simlearn.AllBatches: "Raise Batches to go on.",
}

// saying is a line, or a reason to stop, that has been given in a cell or in one frame of a probe.
type saying struct {
	out  output
	text string
}

var said sync.Map // a set of sayings

// sayEnded finishes a sentence with the way to go further, if there is one, and shows it.
// It does so once, however often a loop meets the end.
func sayEnded(sentence string, stop simlearn.Stop) {
	out, line := thisCell().out, sentence+"."
	if way, found := waysOn[stop]; found {
		line = fmt.Sprintf("%s: %s. %s", sentence, stop, way)
		said.Store(saying{out, stop.String()}, true)
	}
	if _, isRepeat := said.LoadOrStore(saying{out, line}, true); !isRepeat {
		out.text(line)
	}
}

// withoutRepeats drops what a table says of why its run stopped, if a line above has given that reason.
func withoutRepeats(table viz.Table) viz.Table {
	table.Notes = slices.DeleteFunc(slices.Clone(table.Notes), repeatsReason)
	table.Warnings = slices.DeleteFunc(slices.Clone(table.Warnings), repeatsReason)
	return table
}

func repeatsReason(note string) bool {
	reason, _, _ := strings.Cut(strings.TrimPrefix(note, "Stopped: "), ".")
	if note == doubt.ZeroLoss {
		reason = simlearn.ZeroLoss.String()
	}
	_, isRepeat := said.Load(saying{thisCell().out, reason})
	return isRepeat
}
