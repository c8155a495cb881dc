package dataset

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
)

//go:embed sets/*.csv sets/*.csv.gz
var embeddedSets embed.FS

type builtin struct {
	credit string
	note   string
	load   func() (*Data, error)
}

func builtins() map[string]builtin {
	return map[string]builtin{
		"balance":    {credit: "Siegler, 1976", load: balance},
		"ionosphere": {credit: "Sigillito et al., 1989", load: embedded("ionosphere.csv")},
		"iris":       {credit: "Fisher, 1936", load: embedded("iris.csv")},
		"letter":     {credit: "Slate, 1991; DOI 10.24432/C5ZP40; CC BY 4.0", load: embedded("letter.csv.gz")},
		"liver": {
			credit: "BUPA Medical Research, R. Forsyth", load: liver().load,
			note: doubt.SelectorLabel.Note(),
		},
		"pima":     {credit: "NIDDK; Smith et al., 1988", note: doubt.MissingZeros.Note(), load: pima().load},
		"sonar":    {credit: "Gorman and Sejnowski, 1988", load: embedded("sonar.csv")},
		"waveform": {credit: "Breiman and Stone, 1984", load: originalOrGeneratedWaveform},
		"wine":     {credit: "Forina et al.", load: embedded("wine.csv")},
	}
}

// Names returns the names of the built-in sets.
func Names() []string { return slices.Sorted(maps.Keys(builtins())) }

// Load returns the built-in set with that name, or else reads the file at that
// path as [ReadFile] does with no options. If the file needs some, the error gives that call.
//
// Liver and Pima are downloaded on first use and cached. The folder named by
// GOODSIM_DATA is searched for NAME.csv first, and GOODSIM_OFFLINE=1 forbids the download.
func Load(nameOrPath string) (*Data, error) {
	name := strings.ToLower(nameOrPath)
	set, found := builtins()[name]
	if !found {
		return loadFile(nameOrPath)
	}
	d, err := set.load()
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", name, err)
	}
	d.Name, d.Credit = name, set.credit
	if set.note != "" {
		d.Notes = append(d.Notes, set.note)
	}
	return d, nil
}

// loadFile makes sure that an error which names options also names the call that takes them.
func loadFile(path string) (*Data, error) {
	d, err := ReadFile(path, Options{})
	switch {
	case err == nil:
		return d, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q is no built-in set (%s), and as a path: %w", path, strings.Join(Names(), ", "), fs.ErrNotExist)
	case strings.Contains(err.Error(), "Options") && !strings.Contains(err.Error(), "dataset.ReadFile("):
		return nil, fmt.Errorf("%w\nLoad takes no options, so call dataset.ReadFile(%q, dataset.Options{…})", err, path)
	}
	return nil, err
}

func embedded(file string) func() (*Data, error) {
	return func() (*Data, error) {
		content, err := embeddedSets.ReadFile("sets/" + file)
		if err != nil {
			return nil, err
		}
		d, err := Read(bytes.NewReader(content), file, Options{Separator: ',', Header: HeaderPresent})
		if err != nil {
			return nil, err
		}
		d.Notes = nil
		return d, nil
	}
}

// localCopy reads NAME.csv from the GOODSIM_DATA folder. It returns nil if there is none.
func localCopy(name string) (*Data, error) {
	folder := os.Getenv("GOODSIM_DATA")
	if folder == "" {
		return nil, nil
	}
	d, err := ReadFile(filepath.Join(folder, name+".csv"), Options{})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	d.Notes = []string{"read from " + name + ".csv in GOODSIM_DATA"}
	return d, nil
}
