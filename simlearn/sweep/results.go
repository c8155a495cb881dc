package sweep

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

const resultsName, resultsSuffix = "results", ".jsonl"

// result is one line of a results file.
type result struct {
	Trial   string          `json:"trial"`
	Outcome json.RawMessage `json:"outcome"`
}

// readOutcomes returns each trial's outcome, or nil where it has none.
func (f *folder) readOutcomes() ([][]byte, error) {
	names, err := f.list(resultsName)
	if err != nil {
		return nil, err
	}
	byID := map[string][]byte{}
	for _, name := range names {
		if !strings.HasSuffix(name, resultsSuffix) {
			continue
		}
		content, err := os.ReadFile(f.file(resultsName, name))
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(content) {
			var r result
			if json.Unmarshal(line, &r) != nil || r.Trial == "" || r.Outcome == nil {
				return nil, fmt.Errorf("%s is damaged; delete it, and its trials will count as missing", f.file(resultsName, name))
			}
			byID[r.Trial] = r.Outcome
		}
	}
	outcomes := make([][]byte, len(f.Trials))
	for trial, id := range f.Trials {
		outcomes[trial] = byID[id]
	}
	return outcomes, nil
}

// undone returns the trials that have no result.
func (f *folder) undone() (trials []int, err error) {
	outcomes, err := f.readOutcomes()
	for trial, outcome := range outcomes {
		if outcome == nil {
			trials = append(trials, trial)
		}
	}
	return trials, err
}

// resultWriter has a file of its own, which it replaces whole, so that no lock is needed and no reader sees
// half a line. It writes at most once a second, since a cluster's file system is slow at small writes.
type resultWriter struct {
	folder *folder

	mu      sync.Mutex
	name    string
	content []byte
	due     *time.Timer // nil while the file is up to date
	err     error
}

func (w *resultWriter) add(trial int, outcome []byte) error {
	line, err := json.Marshal(result{w.folder.Trials[trial], outcome})
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.content = append(append(w.content, line...), '\n'); w.due == nil {
		w.due = time.AfterFunc(time.Second, func() { _ = w.flush() }) // the next add or flush returns the error
	}
	return w.err
}

func (w *resultWriter) flush() error {
	const largestFile = 1 << 20
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.due == nil || w.err != nil {
		return w.err
	}
	if w.due.Stop(); w.name == "" {
		w.name = strings.ToLower(rand.Text()) + resultsSuffix
	}
	w.due, w.err = nil, w.folder.write(w.content, 0o666, resultsName, w.name)
	if len(w.content) > largestFile {
		w.name, w.content = "", nil
	}
	return w.err
}
