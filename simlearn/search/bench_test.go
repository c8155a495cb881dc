package search

import (
	"math/rand/v2"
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
