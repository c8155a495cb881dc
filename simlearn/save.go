package simlearn

import (
	"encoding"
	"fmt"
	"os"

	"github.com/google/renameio/v2/maybe"
)

// Save writes a model or a run to a file. An existing file is replaced only once
// the new one is whole. NumPy opens the format as an .npz archive.
func Save(path string, modelOrRun any) error {
	marshaler, ok := modelOrRun.(encoding.BinaryMarshaler)
	if !ok {
		return fmt.Errorf("a %T cannot be saved: it has no MarshalBinary method", modelOrRun)
	}
	content, err := marshaler.MarshalBinary()
	if err == nil {
		err = maybe.WriteFile(path, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Load reads a saved file into a model of the same kind, or into a run started
// with the same settings and data. eval.LoadModel opens a model of any kind.
func Load(path string, into encoding.BinaryUnmarshaler) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := into.UnmarshalBinary(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
