package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/archive"
)

// peers is a Python process that times the other libraries. It starts on first use.
type peers struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
	folder   string
}

type request struct {
	Task    string  `json:"task"`
	Path    string  `json:"path,omitempty"`
	K       int     `json:"k,omitempty"`
	Budget  float64 `json:"budget,omitempty"`
	Solver  string  `json:"solver,omitempty"`
	Threads int     `json:"threads,omitempty"`
	FitRows int     `json:"fit_rows,omitempty"`

	Components int  `json:"components,omitempty"`
	Counts     bool `json:"counts,omitempty"`
}

type answer struct {
	Seconds   float64
	Rows      [][]int
	Objective float64
	Versions  string

	FitSeconds float64 `json:"fit_seconds"`
	Accuracy   float64
	Accuracies []float64
}

func installPeers() (python string) {
	cache := os.Getenv("GOODSIM_CACHE")
	if cache == "" {
		cache = filepath.Join(must(os.UserCacheDir()), "goodsim")
	}
	folder, packages := must(filepath.Abs(filepath.Join(cache, "peers"))), []string{"faiss-cpu", "scikit-learn", "highspy", "scipy", "pandas", "threadpoolctl", "rapidfuzz", "tslearn"}
	mark := filepath.Join(folder, "wanted")
	if have, _ := os.ReadFile(mark); string(have) != strings.Join(packages, " ") {
		installers := []string{"micromamba", "mamba", "conda"}
		at := slices.IndexFunc(installers, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
		require(at >= 0, "the peers come from conda-forge; install micromamba, mamba or conda")
		fmt.Fprintln(os.Stderr, "installing the peers with", installers[at])
		check(os.RemoveAll(folder))
		install := exec.Command(installers[at], append([]string{"create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "--channel", "conda-forge"}, packages...)...)
		install.Stdout, install.Stderr = os.Stderr, os.Stderr
		check(install.Run())
		check(os.WriteFile(mark, []byte(strings.Join(packages, " ")), 0o644))
	}
	return filepath.Join(folder, "bin", "python")
}

func (p *peers) start() {
	if p.process != nil {
		return
	}
	p.process, p.folder = exec.Command(installPeers(), "-I", "simlearn/benchmarks/peers.py"), must(os.MkdirTemp("", "goodsim-benchmarks"))
	// These would hold OpenBLAS to an older processor's kernels.
	p.process.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "OPENBLAS_") })
	p.process.Stderr, p.requests, p.answers = os.Stderr, must(p.process.StdinPipe()), json.NewDecoder(must(p.process.StdoutPipe()))
	check(p.process.Start())
	fmt.Println(p.ask(request{Task: "versions"}).Versions + ".")
}

func (p *peers) stop() {
	if p.process != nil {
		check(p.requests.Close())
		check(p.process.Wait())
		check(os.RemoveAll(p.folder))
	}
}

func (p *peers) ask(r request) (a answer) {
	check(json.NewEncoder(p.requests).Encode(r))
	check(p.answers.Decode(&a))
	return a
}

// load gives the peers the matrices that the next tasks work on.
func (p *peers) load(matrices map[string]*mat.Dense) {
	var w archive.Writer
	for name, m := range matrices {
		w.Floats(name, mat.DenseCopyOf(m).RawMatrix().Data, m.RawMatrix().Cols)
	}
	path := filepath.Join(p.folder, "data.npz")
	check(os.WriteFile(path, must(w.Finish("benchmark data", nil)), 0o644))
	p.ask(request{Task: "load", Path: path})
}
