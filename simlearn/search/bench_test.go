package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// BenchmarkPruning times an index and its all-pairs search with pruning on, off, and as the data decides.
func BenchmarkPruning(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, rows := range map[string]*mat.Dense{
		"letter":      Must(dataset.Load("letter")).X.Slice(0, 16000, 0, 16).(*mat.Dense),
		"waveform":    Must(dataset.Waveform(4000, 1)).X,
		"gaussian4":   Gaussian(random, 16000, 4),
		"gaussian16":  Gaussian(random, 16000, 16),
		"gaussian128": Gaussian(random, 8000, 128),
	} {
		for choice, backend := range map[string]tuned{"on": {alwaysPrune: true}, "off": {neverPrune: true}, "chosen": {}} {
			backend.kernels = bestKernels()
			b.Run(name+"/"+choice, func(b *testing.B) {
				for b.Loop() {
					Must(Must(backend.Index(b.Context(), simlearn.Corpus{Rows: rows, Measure: simlearn.Cosine})).Search(b.Context(), simlearn.Query{K: 3}))
				}
			})
		}
	}
}

// BenchmarkKernels times the scans alone, on blocks that stay in the L2 cache and that no row passes.
func BenchmarkKernels(b *testing.B) {
	best := bestKernels()
	for _, features := range []int{17, 129} {
		for lanes, k := range map[int]kernel{1: best.narrow, wideLanes: best.wide} {
			b.Run(fmt.Sprintf("features=%d/lanes=%d", features, lanes), func(b *testing.B) {
				const count = 16
				blocks := slices.Repeat([]float32{1}, count*blockRows*features)
				f := filter{weights: slices.Repeat([]float32{-1}, features*wideLanes)}
				for b.Loop() {
					k.scan(&f, blocks, features, 1<<count-1)
				}
				b.ReportMetric(float64(2*len(blocks)*lanes*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
