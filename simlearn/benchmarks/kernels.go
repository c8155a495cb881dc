package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// goBenchmarks runs benchmarks of package search, which can reach its insides, on
// one thread. It returns each one's best value in a unit, by name.
func goBenchmarks(ctx context.Context, pattern, benchtime, unit string, better func(a, b float64) bool) map[string]float64 {
	best := map[string]float64{}
	for range 5 {
		cmd := exec.CommandContext(ctx, "go", "test", "./simlearn/search", "-run", "^$", "-bench", pattern, "-benchtime", benchtime, "-cpu", "1")
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=1"), os.Stderr
		for line := range strings.Lines(string(must(cmd.Output()))) {
			fields := strings.Fields(line)
			for i := 2; i < len(fields); i++ {
				if fields[i] != unit {
					continue
				}
				_, name, _ := strings.Cut(fields[0], "/")
				if value := must(strconv.ParseFloat(fields[i-1], 64)); best[name] == 0 || better(value, best[name]) {
					best[name] = value
				}
			}
		}
	}
	require(len(best) > 0, "no benchmark matches %s", pattern)
	return best
}

func kernelsSection(ctx context.Context, _ *peers) {
	peak := measurePeak()
	rates := goBenchmarks(ctx, "Kernels", "0.2s", "GFLOP/s", func(a, b float64) bool { return a > b })
	peak = max(peak, measurePeak())
	table("kernel, on rows in the cache", "GFLOP/s", "share of the core's peak")
	share := func(rate float64) string {
		if peak == 0 {
			return "not measured on this processor"
		}
		return fmt.Sprintf("%.0f%%", 100*rate/peak)
	}
	if peak > 0 {
		row("nothing but float32 FMAs", digits(peak, 3), share(peak))
	}
	for _, lanes := range []int{6, 1} {
		for _, features := range []int{16, 128} {
			rate := rates[fmt.Sprintf("features=%d/lanes=%d", features+1, lanes)]
			row(fmt.Sprintf("%d features, %d at a time", features, lanes), digits(rate, 3), share(rate))
		}
	}

	times := goBenchmarks(ctx, "Pruning", "3x", "ns/op", func(a, b float64) bool { return a < b })
	table("all-pairs top-3", "pruning off", "on", "as chosen from the data")
	for _, set := range [][2]string{
		{"letter", "Letter 16,000 × 16"}, {"waveform", "Waveform 4000 × 40"},
		{"gaussian4", "Gaussian 16,000 × 4"}, {"gaussian16", "Gaussian 16,000 × 16"}, {"gaussian128", "Gaussian 8000 × 128"},
	} {
		row(set[1], duration(times[set[0]+"/off"]/1e9), duration(times[set[0]+"/on"]/1e9), duration(times[set[0]+"/chosen"]/1e9))
	}
}
