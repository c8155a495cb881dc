package sweep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/outfile"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

// docs/clusters.md describes a sweep's files.
const (
	format, version = "goodsim sweep", 1
	manifestName    = "sweep.json"
	dataName        = "data.npz"
	dataKind        = "data"
)

// folder is a sweep on disk, with its manifest.
type folder struct {
	path     string
	Format   string          `json:"format"`
	Version  int             `json:"version"`
	DataHash string          `json:"data_sha256"`
	Plan     json.RawMessage `json:"plan"`
	// Trials has the id of each, so that results stay readable if a later release forms ids otherwise.
	Trials []string `json:"trials"`
}

func (f *folder) file(parts ...string) string {
	return filepath.Join(f.path, filepath.Join(parts...))
}

func (f *folder) write(content []byte, mode fs.FileMode, parts ...string) error {
	path := f.file(parts...)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return outfile.Write(path, content, mode)
}

func (f *folder) writeJSON(value any, parts ...string) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.write(append(content, '\n'), 0o666, parts...)
}

// list returns the names in one of the sweep's folders, less those of unfinished writes.
func (f *folder) list(parts ...string) (names []string, err error) {
	entries, err := os.ReadDir(f.file(parts...))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

var errNoSweep = errors.New("holds no sweep")

func openFolder(path string) (f *folder, err error) {
	if stranded != nil {
		exit(stranded)
	}
	f = new(folder)
	if path == "" {
		return nil, errors.New("a sweep needs the name of a folder")
	}
	if f.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(f.file(manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, fmt.Errorf("%s %w: it has no %s", path, errNoSweep, manifestName)
	case err != nil:
		return nil, err
	}
	switch err := json.Unmarshal(content, f); {
	case f.Format == format && f.Version > version:
		return nil, fmt.Errorf("%s has format version %d, but this goodsim reads up to version %d; upgrade goodsim", path, f.Version, version)
	case err != nil || f.Format != format || f.Version < 1 || len(f.Trials) == 0:
		return nil, fmt.Errorf("%s is damaged, or is not goodsim's", f.file(manifestName))
	}
	return f, nil
}

// prepare makes the folder hold the search. It replaces a plan only by one that has all its trials.
func prepare(ctx context.Context, path string, search grid.Search, rows *dataset.Data) (*folder, error) {
	f, err := openFolder(path)
	if errors.Is(err, errNoSweep) {
		if names, _ := f.list(); len(names) > 0 {
			return nil, fmt.Errorf("%s holds other files; name a new or empty folder for the sweep", path)
		}
	} else if err != nil {
		return nil, err
	}
	isSame := sameJSON(f.Plan, search.Text())
	if _, err := f.readData(); isSame && err == nil {
		return f, nil
	}
	if !isSame {
		if err := f.checkWidening(ctx, path, search.IDs()); err != nil {
			return nil, err
		}
		f.Format, f.Version, f.Plan, f.Trials = format, version, search.Text(), search.IDs()
	}
	data, err := encodeData(ctx, rows)
	if err != nil {
		return nil, err
	}
	// The manifest goes first, so that a folder left half made is known as a sweep's.
	f.DataHash = hash(data)
	if err := f.writeJSON(f, manifestName); err != nil {
		return nil, err
	}
	return f, f.write(data, 0o666, dataName)
}

func (f *folder) checkWidening(ctx context.Context, path string, ids []string) error {
	ids = slices.Sorted(slices.Values(ids))
	for _, id := range f.Trials {
		if _, isKept := slices.BinarySearch(ids, id); !isKept {
			return fmt.Errorf("%s holds another search, with trials that this one lacks; name another folder", path)
		}
	}
	tasks, err := f.settledTasks(ctx)
	if len(tasks) > 0 {
		return fmt.Errorf("%s has %d tasks in Slurm's queue; wait for them or cancel them before you widen the search", path, len(tasks))
	}
	if errors.Is(err, errNoSlurm) {
		return nil
	}
	return err
}

func sameJSON(a, b []byte) bool {
	var left, right bytes.Buffer
	return json.Compact(&left, a) == nil && json.Compact(&right, b) == nil && left.String() == right.String()
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
