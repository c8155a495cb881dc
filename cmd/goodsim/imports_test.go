package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/goodsim/goodsim/"

type listedPackage struct {
	ImportPath, Name, Export string
	Imports, Deps, CgoFiles  []string
}

func listPackages(t *testing.T, flags ...string) (packages []listedPackage) {
	text, err := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"list", "-json=ImportPath,Name,Export,Imports,Deps,CgoFiles"}, flags, []string{module + "..."})...).Output()
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		packages = append(packages, listedPackage{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	if err != nil || len(packages) == 0 {
		t.Fatalf("go list gave %d packages and the error %v", len(packages), err)
	}
	return packages
}

// mayImport is the table in docs/architecture.md. An entry stands also for the packages under it, unless one has its own.
func mayImport() map[string]string {
	const core = "internal/memory internal/outfile internal/doubt internal/table internal/offload internal/registry internal/settings simlearn simlearn/dataset simlearn/internal "
	const searching = core + "simlearn/search simlearn/internal/nearest "
	const kit = searching + "simlearn/retrieval simlearn/internal/threshold simlearn/fit simlearn/internal/solving simlearn/internal/graph "
	const learners = kit + "simlearn/jsl simlearn/sila simlearn/baseline simlearn/metric "
	const library = learners + "simlearn/eval simlearn/theory simlearn/sweep simlearn/mixture simlearn/gesl "
	return map[string]string{
		"cmd":                         library + "viz cudaops kernelext kernelext/launch notebooks internal/table",
		"kernelext/launch":            "notebooks cudaops internal/cache internal/outfile",
		"internal/cache":              "",
		"internal/memory":             "",
		"internal/outfile":            "",
		"internal/offload":            "",
		"internal/doubt":              "",
		"internal/registry":           "",
		"internal/settings":           "",
		"simlearn/fit":                searching + "simlearn/retrieval",
		"simlearn/retrieval":          searching + "internal/table",
		"simlearn/internal/threshold": searching + "simlearn/retrieval",
		"simlearn/fit/fittest":        core + "simlearn/eval",
		"internal/property":           "",
		"notebooks":                   "",
		"kernelext":                   library + "viz cudaops",
		"viz":                         library + "internal/table",
		"cudaops":                     "simlearn simlearn/search internal/cache internal/offload internal/outfile",
		"simlearn/benchmarks":         library,
		"simlearn/sweep":              core + "simlearn/eval",
		"simlearn/eval":               learners + "simlearn/mixture simlearn/gesl internal/table",
		"simlearn/gesl":               kit + "simlearn/jsl",
		"simlearn/mixture":            kit + "simlearn/theory",
		"simlearn/theory":             learners,
		"simlearn/search/backendtest": learners,
		"simlearn/jsl":                kit,
		"simlearn/sila":               kit,
		"simlearn/baseline":           kit + "simlearn/metric",
		"simlearn/metric":             kit,
		"simlearn/internal/solving":   searching,
		"internal/table":              "",
		"simlearn/internal/graph":     searching,
		"simlearn/internal/nearest":   searching,
		"simlearn/search":             core,
		"simlearn/internal":           core,
		"simlearn":                    core,
		"simlearn/dataset":            "internal/doubt internal/memory internal/outfile simlearn/internal",
	}
}

func entryOf(importPath string) (entry string) {
	for name := range mayImport() {
		isUnder := name != "simlearn" && strings.HasPrefix(importPath, module+name+"/")
		if (isUnder || importPath == module+name) && len(name) > len(entry) {
			entry = name
		}
	}
	return entry
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range append(listPackages(t), listPackages(t, "-tags=cuda,purego")...) {
		entry := entryOf(p.ImportPath)
		if entry == "" {
			t.Errorf("%s has no place in the table", p.ImportPath)
		}
		for _, imported := range p.Imports {
			if other := entryOf(imported); other != "" && other != entry && !slices.Contains(strings.Fields(mayImport()[entry]), other) {
				t.Errorf("%s imports %s", p.ImportPath, imported)
			}
		}
		var shunned []string
		switch {
		case strings.HasPrefix(entry, "simlearn"):
			shunned = []string{"gonum.org/v1/plot", "github.com/janpfeifer/gonb", "gorgonia.org"}
		case entry == "viz":
			shunned = []string{"github.com/janpfeifer/gonb"}
		case entry == "kernelext": // every cell links what this imports
			shunned = []string{"net/http", "github.com/xuri/excelize"}
		}
		for _, prefix := range shunned {
			if i := slices.IndexFunc(p.Deps, func(dep string) bool { return strings.HasPrefix(dep, prefix) }); i >= 0 {
				t.Errorf("%s depends on %s", p.ImportPath, p.Deps[i])
			}
		}
		if entry == "kernelext" && slices.Contains(p.Deps, "gonum.org/v1/gonum/optimize") {
			t.Errorf("%s depends on gonum's optimize", p.ImportPath)
		}
		if len(p.CgoFiles) > 0 && entry != "cudaops" {
			t.Errorf("%s uses cgo", p.ImportPath)
		}
	}
}
