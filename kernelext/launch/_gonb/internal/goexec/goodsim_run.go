package goexec

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/janpfeifer/gonb/common"
	"github.com/janpfeifer/gonb/internal/jpyexec"
	"github.com/janpfeifer/gonb/internal/kernel"
)

// ErrInterrupted ends a cell that the user stopped.
var ErrInterrupted = errors.New("interrupted")

// busy holds a value while a cell runs.
var busy = make(chan struct{}, 1)

// AwaitLastCell waits for an interrupted cell to save and end. No cell starts after it.
var AwaitLastCell = sync.OnceFunc(func() {
	select {
	case busy <- struct{}{}:
	case <-time.After(jpyexec.WaitToKill + time.Second):
	}
})

// runCell forgets the declarations of a cell that ends before its main begins.
// GoNB would keep them, and then every later cell would end in the same way.
func (s *State) runCell(msg kernel.Message, id int, lines []string, skipLines common.Set[int]) error {
	busy <- struct{}{}
	defer func() { <-busy }()
	earlier := s.Definitions
	err := s.executeCellImpl(msg, id, lines, skipLines)
	reachedMain := os.Remove(s.markPath()) == nil
	if err == nil {
		return nil
	}
	if msg.Kernel().Interrupted.Load() {
		err = interruption(msg, err)
	}
	if reachedMain || sameCode(earlier, s.Definitions) {
		return err
	}
	s.Definitions = earlier
	const forgotten = "This cell ended while the global variables were being set, so its declarations were not kept."
	if errors.Is(err, ErrInterrupted) {
		return errors.Join(err, kernel.PublishWriteStream(msg, kernel.StreamStdout, forgotten+"\n"))
	}
	return fmt.Errorf("%w\n%s", err, forgotten)
}

func sameCode(a, b *Declarations) bool {
	return maps.Equal(a.Variables, b.Variables) && maps.Equal(a.Functions, b.Functions) &&
		maps.Equal(a.Constants, b.Constants) && maps.Equal(a.Types, b.Types) && maps.Equal(a.Imports, b.Imports)
}

// Go runs this init last of all, since its file's name sorts last.
const (
	markFile   = "zz_goodsim.go"
	markSource = `package main

import goodsimOS "os"

func init() { goodsimOS.WriteFile(%q, nil, 0o600) }
`
)

func (s *State) markPath() string { return filepath.Join(s.TempDir, "_reached_main") }

// compileWithMark builds a program that leaves a mark when it gets to its main.
func (s *State) compileWithMark(decls *Declarations, msg kernel.Message, origins []CellIdAndLine) error {
	path := filepath.Join(s.TempDir, markFile)
	if err := os.WriteFile(path, fmt.Appendf(nil, markSource, s.markPath()), 0o600); err != nil {
		return err
	}
	defer func() { _ = os.Remove(path) }()
	if err := s.Compile(msg, origins); err != nil {
		return err
	}
	if msg.Kernel().Interrupted.Load() {
		return ErrInterrupted
	}
	// This tells kernelext which variables need no %rm if they fail.
	var names []string
	for key, v := range decls.Variables {
		if s.Definitions.Variables[key] != v {
			names = append(names, v.Name)
		}
	}
	return os.Setenv("GOODSIM_NEW_VARIABLES", strings.Join(names, " "))
}

// interruption returns ErrInterrupted, unless the cell had some other failure.
func interruption(msg kernel.Message, err error) error {
	const bySignal, saidSo = -1, 130
	var exit *exec.ExitError
	hasRun := errors.As(err, &exit)
	switch {
	case hasRun && exit.ExitCode() == saidSo:
	case hasRun && exit.ExitCode() == bySignal, errors.Is(err, ErrInterrupted):
		_ = kernel.PublishWriteStream(msg, kernel.StreamStdout, "Interrupted.\n")
	default:
		return err
	}
	return ErrInterrupted
}
