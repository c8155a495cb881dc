package simlearn

import (
	"encoding"
	"fmt"
	"os"

	"github.com/goodsim/goodsim/internal/outfile"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// ErrDamaged is wrapped by the error for a saved file that was cut short or corrupted.
var ErrDamaged = archive.ErrDamaged

// Save writes a model, a run or results to a file. An existing file is replaced only
// once the new one is whole and on the disk. NumPy opens the format as an .npz archive.
func Save(path string, value any) error {
	marshaler, ok := value.(encoding.BinaryMarshaler)
	switch {
	case check.IsNil(value):
		return fmt.Errorf("saving %s: there is nothing to save", path)
	case !ok:
		return fmt.Errorf("a %T cannot be saved: it has no MarshalBinary method; a figure or table has its own Save", value)
	}
	content, err := marshaler.MarshalBinary()
	if err == nil {
		err = outfile.Write(path, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Load reads a saved file into a model or results of the same kind, or into a run started
// with the same settings and data; only its limit of epochs, batches or rounds may differ.
// eval.LoadModel opens a model of any kind.
func Load(path string, into encoding.BinaryUnmarshaler) error {
	if check.IsNil(into) {
		return fmt.Errorf("loading %s: there is nothing to load it into; pass the address of a variable", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := into.UnmarshalBinary(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
