package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goodsim/goodsim/internal/outfile"
)

// fileKind is what a command writes. It knows an earlier one by a pattern for its start.
type fileKind struct{ name, start string }

var (
	modelFile       = fileKind{"model", `(?s)^PK.{0,200}meta\.json`}
	predictionsFile = fileKind{"file of predictions", `^\W*id,line,label,`}
)

// kindByEnding is for an export or an embedding. A figure or a text has no mark of ours, so its ending must do.
func kindByEnding(path string, csv fileKind) fileKind {
	if strings.EqualFold(filepath.Ext(path), ".csv") {
		return csv
	}
	return fileKind{}
}

func exportKind(path string) fileKind {
	return kindByEnding(path, fileKind{"table of trials", `^.*\bsplit,accuracy,balanced,`})
}

func embeddingKind(path string) fileKind {
	return kindByEnding(path, fileKind{"embedding", `^\W*id,z1\b`})
}

// checkDestination refuses, before the work starts, a path that cannot be written, an input, and a file of another kind.
func checkDestination(flag, path string, kind fileKind, inputs ...string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--%s %s: there is no folder %s: %w", flag, path, filepath.Dir(path), errors.Unwrap(err))
	}
	if existing, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(existing, source) {
				return usagef("--%s %s would overwrite the data; choose another name", flag, path)
			}
		}
		if !existing.Mode().IsRegular() {
			return usagef("--%s %s is a folder or a device; name a file", flag, path)
		}
		if existing.Size() > 0 && !regexp.MustCompile(kind.start).Match(startOf(path)) {
			return usagef("--%s %s would overwrite a file that is no %s; choose another name, or remove it first", flag, path, kind.name)
		}
	}
	if err := outfile.Check(path); err != nil {
		return fmt.Errorf("--%s %s: %w", flag, path, err)
	}
	return nil
}

// startOf is empty for a file that cannot be read.
func startOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	return start
}
