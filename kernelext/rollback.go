package kernelext

import (
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync"
)

// rollback puts kept runs back in their places after a cell that failed, panicked or was interrupted, so that
// the cell aims at the same steps when it is run again. A process that panics or is killed can undo nothing,
// so it only leaves a mark, and the next cell to open a run does the undoing.
type rollback struct {
	opened sync.Once
	mu     sync.Mutex
	record string         // the file that holds places
	places map[string]int // where each run was before this cell, by the path of its place
}

var cellRollback = &rollback{places: map[string]int{}}

// open undoes the moves of the last cell if that left a mark, and starts this cell's record.
func (r *rollback) open(store string) {
	r.opened.Do(func() {
		r.record = filepath.Join(store, "moves.json")
		mark := Must(os.OpenFile(filepath.Join(store, "unfinished"), os.O_CREATE|os.O_WRONLY, 0o644))
		if Must(mark.Stat()).Size() > 0 {
			r.undo()
		}
		Check(os.RemoveAll(r.record))
		Check(mark.Truncate(0))
		markIfUnfinished(mark)
	})
}

// markIfUnfinished has something written to a file if this cell fails, panics or is interrupted.
func markIfUnfinished(mark *os.File) {
	write := func() { _, _ = mark.WriteString("unfinished") } // the cell is ending with an error already
	thisCell().undos = append(thisCell().undos, write)
	Check(debug.SetCrashOutput(mark, debug.CrashOptions{}))
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt) // the cell's own code may ignore one, and is then killed
	go func() {
		<-interrupts
		write()
	}()
}

func (r *rollback) undo() {
	var places map[string]int
	content, err := os.ReadFile(r.record)
	if err != nil || json.Unmarshal(content, &places) != nil {
		return // the cell ended before its first move
	}
	for path, place := range places {
		writePlace(path, place)
	}
}

// note records where a run is, unless this cell has moved it before.
func (r *rollback) note(placePath string, place int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.places[placePath]; known {
		return nil
	}
	r.places[placePath] = place
	content, _ := json.Marshal(r.places) // text and numbers cannot fail
	return os.WriteFile(r.record, content, 0o644)
}

// forget makes the next note of a run count as its first.
func (r *rollback) forget(placePath string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.places, placePath)
}
