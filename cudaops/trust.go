//go:build cuda

package cudaops

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"gorgonia.org/cu"

	"github.com/goodsim/goodsim/internal/cache"
	"github.com/goodsim/goodsim/internal/outfile"
	"github.com/goodsim/goodsim/simlearn/search"
)

// openTrusted returns the GPU if its record shows the CPU's results. A card that has none is checked first.
func openTrusted() (accelerator, error) {
	g, err := openGPU()
	if err == nil {
		g.found, err = g.findRecord()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoGPU, err)
	}
	if r := g.found; r.Mismatch != "" {
		return nil, fmt.Errorf("%w: %s under driver %s did not give the CPU's result for %s; please report that, or delete %s to check again",
			ErrNoGPU, r.Card, r.Driver, r.Mismatch, r.File)
	}
	return g, nil
}

func (g gpu) record() *record { return g.found }

func (g gpu) findRecord() (*record, error) {
	id, err := g.handle.UUID()
	if err != nil {
		return nil, named("cuDeviceGetUuid", err)
	}
	// The version that the driver gives is only that of CUDA. Its kernel module has the release, where there is one.
	release, _ := os.ReadFile("/proc/driver/nvidia/version")
	version := cu.Version()
	file := recordFile("card", id, version, release, kernelsPTX)
	r, isKept := readRecord(file)
	if !isKept {
		r = &record{Card: g.name, Driver: fmt.Sprintf("CUDA %d.%d", version/1000, version%1000/10), Start: g.startSeconds, File: file}
		if err := g.examine(r); err != nil {
			return nil, err
		}
		r.write(file)
	}
	if latest, _ := readRecord(latestFile()); latest == nil || latest.Start != r.Start {
		r.write(latestFile())
	}
	return r, nil
}

// recordFile names a file for some facts, and for the CPU that the card was timed against. It is empty if there is no cache.
func recordFile(kind string, facts ...any) string {
	folder, err := cache.Folder()
	if err != nil {
		return ""
	}
	hash := sha256.Sum256(fmt.Appendln(nil, append(facts, search.CPU().Name(), runtime.GOMAXPROCS(0))...))
	return filepath.Join(folder, "cards", fmt.Sprintf("%s-%x.json", kind, hash[:8]))
}

// latestFile holds a copy of the record of the card that such a process found last time.
func latestFile() string {
	host, _ := os.Hostname()
	return recordFile("latest", host, os.Getenv("CUDA_VISIBLE_DEVICES"), os.Getenv("LD_LIBRARY_PATH"))
}

// latestRecord needs no driver. A mismatch does not count, since a new driver may have mended it.
func latestRecord() *record {
	if r, isKept := readRecord(latestFile()); isKept && r.Mismatch == "" {
		return r
	}
	return unmeasured()
}

// readRecord takes a damaged file for none.
func readRecord(file string) (r *record, isKept bool) {
	r = &record{File: file}
	text, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(text, r) != nil || r.Mismatch == "" && (len(r.CPU) != len(probes()) || len(r.GPU) != len(probes())) {
		return nil, false
	}
	return r, true
}

// write may fail, as in a folder that is read-only. The next process then checks the card again.
func (r *record) write(file string) {
	text, err := json.MarshalIndent(r, "", " ")
	if err == nil && file != "" && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		_ = outfile.Write(file, text, 0o644)
	}
}

// Checks says what the card's first use found. goodsim doctor shows it.
func (g gpu) Checks() string {
	r := g.found
	speed := func(u unit) string { return fmt.Sprintf("%.3g", r.CPU[u]/r.GPU[u]) }
	return fmt.Sprintf("it gave the CPU's results under driver %s, at %s times its speed in search, %s in SiLA and %s in products, copying aside (kept in %s)",
		r.Driver, speed(searchTerm), speed(trainingTerm), speed(productTerm), r.File)
}
