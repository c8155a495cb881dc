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

func benchmarkSearch(b *testing.B, corpus simlearn.Corpus, query simlearn.Query) {
	for b.Loop() {
		Must(Must(CPU().Index(b.Context(), corpus)).Search(b.Context(), query))
	}
}

func BenchmarkLetterAllPairs(b *testing.B) {
	rows := Must(dataset.Load("letter")).X.Slice(0, 16000, 0, 16).(*mat.Dense)
	benchmarkSearch(b, simlearn.Corpus{Rows: rows, Measure: simlearn.Cosine}, simlearn.Query{K: 3})
}

func BenchmarkWaveformAllPairs(b *testing.B) {
	benchmarkSearch(b, simlearn.Corpus{Rows: Must(dataset.Waveform(4000, 1)).X, Measure: simlearn.Cosine}, simlearn.Query{K: 3})
}

func BenchmarkGaussian(b *testing.B) {
	x := Gaussian(rand.New(rand.NewPCG(1, 1)), 102000, 128)
	benchmarkSearch(b, simlearn.Corpus{Rows: x.Slice(0, 100000, 0, 128).(*mat.Dense), Measure: simlearn.Cosine},
		simlearn.Query{Rows: x.Slice(100000, 102000, 0, 128).(*mat.Dense), K: 10})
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
