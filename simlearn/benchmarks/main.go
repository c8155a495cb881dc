// Command benchmarks runs goodsim beside FAISS, scikit-learn and HiGHS on the same
// data and threads, checks that the answers agree, and prints the ratios as Markdown.
//
//	go run ./simlearn/benchmarks [SECTION...]
//
// Run it from the root of a clone, with nothing else running. It installs the peers
// from conda-forge with micromamba, mamba or conda.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goodsim/goodsim/simlearn/search"
)

type section struct {
	name string
	run  func(ctx context.Context, peers *peers)
}

func sections() []section {
	return []section{
		{"search", searchSection}, {"wide", wideSection}, {"solver", solverSection}, {"nca", ncaSection}, {"baselines", baselinesSection},
		{"threads", threadsSection}, {"reading", readingSection}, {"kernels", kernelsSection}, {"memory", memorySection}, {"cells", cellsSection},
		{"labels", labelsSection}, {"mixture", mixtureSection}, {"answers", answersSection}, {"retrieval", retrievalSection},
		{"sparse", sparseSection}, {"objects", objectsSection}, {"growth", growthSection},
	}
}

func main() {
	ctx := context.Background()
	if job := os.Getenv(memoryJobVariable); job != "" {
		runMemoryJob(ctx, job)
		return
	}
	chosen, names := sections(), []string{}
	for _, s := range chosen {
		names = append(names, s.name)
	}
	for _, name := range os.Args[1:] {
		require(slices.Contains(names, name), "there is no section %q; the sections are %s", name, strings.Join(names, ", "))
	}
	require(must(os.Stat("simlearn/benchmarks")).IsDir(), "run this from the root of a clone")
	fmt.Printf("%s, %d cores, %s, %s.\n", processor(), runtime.NumCPU(), runtime.Version(), search.CPU().Name())
	runtime.GOMAXPROCS(1)
	p := &peers{}
	defer p.stop()
	for _, s := range chosen {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], s.name) {
			s.run(ctx, p)
		}
	}
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return runtime.GOARCH
}

// require ends the benchmark, since no figure means anything after a fault or a disagreement.
func require(ok bool, format string, args ...any) {
	if !ok {
		fmt.Fprintf(os.Stderr, "benchmarks: "+format+"\n", args...)
		os.Exit(1)
	}
}

func check(err error) { require(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func timed(work func()) float64 {
	runtime.GC()
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// race runs the contestants in turn, so that all meet the same noise, and returns
// each one's best seconds. It stops after 50 rounds, after 3 once 15 s have gone, or after any once a minute has.
func race(contestants ...func() float64) []float64 {
	best, start := slices.Repeat([]float64{math.Inf(1)}, len(contestants)), time.Now()
	for round := 0; round < 50 && time.Since(start) < time.Minute && (round < 3 || time.Since(start) < 15*time.Second); round++ {
		for i, run := range contestants {
			best[i] = min(best[i], run())
		}
	}
	return best
}

func table(headings ...string) {
	fmt.Println()
	row(headings...)
	row(slices.Repeat([]string{"---"}, len(headings))...)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func digits(value float64, count int) string {
	return strconv.FormatFloat(must(strconv.ParseFloat(strconv.FormatFloat(value, 'g', count, 64), 64)), 'f', -1, 64)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return digits(1000*seconds, 3) + " ms"
	}
	return digits(seconds, 3) + " s"
}

func ratio(value float64) string { return digits(value, 3) + "×" }
