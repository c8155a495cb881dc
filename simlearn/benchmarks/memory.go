package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/mixture"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// Each job runs in a process of its own, so that its peak memory is its own too.
const memoryJobVariable = "GOODSIM_BENCHMARK_JOB"

func measureJob(ctx context.Context, job string) (cells []string) {
	cmd := exec.CommandContext(ctx, must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), memoryJobVariable+"="+job, "GOMAXPROCS=1"), os.Stderr
	return strings.Split(string(must(cmd.Output())), "|")
}

func memorySection(ctx context.Context, _ *peers) {
	measure := func(job string) []string { return measureJob(ctx, job) }
	table("work, on one thread", "16,000 rows", "peak memory", "160,000 rows", "peak memory")
	for _, job := range [][2]string{{"search", "all-pairs top-3"}, {"fit", "a `sila-paper` fit"}, {"predict", "that fit, then predicting as many new rows"}} {
		row(append(append([]string{job[1]}, measure(job[0]+" 16000")...), measure(job[0]+" 160000")...)...)
	}
	table("work, on one thread", "time", "peak memory")
	row(append([]string{"mahalanobis JSL to its end on Waveform: 1000 labels, 100,000 landmarks"}, measure("jsl 100000")...)...)
}

// jitteredLetter draws rows of Letter, and adds noise with a deviation of half a unit.
func jitteredLetter(rows int, seed uint64) *dataset.Data {
	random, picks := rand.New(rand.NewPCG(seed, 0)), make([]int, rows)
	for i := range picks {
		picks[i] = random.IntN(20000)
	}
	data := must(must(dataset.Load("letter")).Rows(picks))
	values := data.X.RawMatrix().Data
	for i := range values {
		values[i] += random.NormFloat64() / 2
	}
	return data
}

func runMemoryJob(ctx context.Context, job string) {
	kind, count, _ := strings.Cut(job, " ")
	if kind == "growth" {
		runGrowthJob(ctx, count)
		return
	}
	rows := must(strconv.Atoi(count))
	var seconds float64
	switch kind {
	case "fashion":
		fitWholeFashion(ctx)
		return
	case "mixture-narrow", "mixture-wide":
		data := fewLabelsAmong(kind == "mixture-wide", rows)
		seconds = timed(func() { must(mixture.Default().Fit(ctx, data)) })
	case "search":
		seconds = (&searchCase{rows: jitteredLetter(rows, 1).X, k: 3}).ours(ctx)()
	case "sparse-even", "sparse-Zipf's":
		data := documents(rows, 60, strings.TrimPrefix(kind, "sparse-"), 1)
		seconds = timed(func() { sparseEpoch(ctx, data) })
	case "ranking":
		data := embeddings(rows)
		seconds = timed(func() { rankByCosine(ctx, data) })
	case "jsl":
		settings := jsl.Paper15()
		settings.Gamma, settings.Landmarks = 0.03, jsl.UnlabeledRows
		data := must(must(dataset.Waveform(1000, 1)).WithUnlabeled(must(dataset.Waveform(rows, 2))))
		seconds = timed(func() { must(settings.Fit(ctx, data)) })
	default:
		var model simlearn.Model
		data := jitteredLetter(rows, 1)
		seconds = timed(func() { model = must(sila.Paper().Fit(ctx, data)) })
		if kind == "predict" {
			var queries mat.Matrix = jitteredLetter(rows, 2)
			seconds += timed(func() { must(model.Predict(ctx, queries)) })
		}
	}
	fmt.Print(duration(seconds), "|", peakMemory())
}

// peakMemory reads Linux's high-water mark. That of getrusage would start from the parent's.
func peakMemory() string {
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "VmHWM:" {
			return fmt.Sprintf("%.0f MB", must(strconv.ParseFloat(fields[1], 64))*1024/1e6)
		}
	}
	return "measured on Linux only"
}
