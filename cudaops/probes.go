//go:build cuda

package cudaops

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// job is work that the CPU and the GPU must agree on. If it has a corpus, that is indexed before it runs.
type job struct {
	name   string
	load   load
	corpus simlearn.Corpus
	run    func(context.Context, simlearn.Backend, simlearn.Index) (any, error)
}

// probe measures the rate of a unit, with a job that holds little else but the units before it.
type probe struct {
	unit        unit
	least, most int // sizes
	job         func(s *source, size int) job
}

func probes() []probe {
	return []probe{
		{indexCall, 1, 1, func(s *source, _ int) job { return indexJob(s.corpus(64, 8)) }},
		{indexNumber, 128, 1 << 15, func(s *source, rows int) job { return indexJob(s.corpus(rows, 128)) }},

		{searchCall, 1, 1, func(s *source, _ int) job { return s.nearestJob(64, 8, 1) }},
		{searchList, 16, 1 << 14, func(s *source, queries int) job { return s.nearestJob(256, 8, queries) }},
		{searchNumber, 512, 1 << 15, func(s *source, rows int) job { return s.nearestJob(rows, 128, 1) }},
		{searchTerm, 128, 1 << 15, func(s *source, rows int) job { return s.nearestJob(rows, 128, rows/8) }},

		{trainingCall, 1, 1, func(s *source, _ int) job { return s.stretchJob(s.corpus(64, 8), simlearn.Symmetric, 1) }},
		{trainingRow, 16, 1 << 10, func(s *source, visits int) job { return s.stretchJob(s.corpus(256, 8), simlearn.Symmetric, visits) }},
		{trainingEntry, 12, 768, func(s *source, features int) job {
			return s.stretchJob(s.corpus(64, features), simlearn.Symmetric, 4+features/3)
		}},
		{trainingTerm, 512, 1 << 15, func(s *source, rows int) job { return s.stretchJob(s.corpus(rows, 128), simlearn.Symmetric, rows/64) }},

		{matrixCall, 1, 1, func(s *source, _ int) job { return s.cosinesJob(8, 8) }},
		{matrixNumber, 64, 1 << 10, func(s *source, rows int) job { return s.cosinesJob(rows, 4) }},
		{matrixTerm, 16, 1 << 10, func(s *source, rows int) job { return s.cosinesJob(rows, rows) }},

		{productCall, 1, 1, func(s *source, _ int) job { return s.plainProductJob(8, 8, 8) }},
		{productNumber, 64, 1 << 14, func(s *source, rows int) job { return s.plainProductJob(rows, 256, 8) }},
		{productTerm, 24, 1536, func(s *source, side int) job { return s.plainProductJob(side, side, side) }},
	}
}

// source hands out matrices, which are all views of one seeded stream of numbers.
type source struct {
	random  *rand.Rand
	numbers []float64
}

func newSource() *source { return &source{random: rand.New(rand.NewPCG(1, 0))} }

func (s *source) matrix(rows, columns int) *mat.Dense {
	first := s.random.IntN(1000)
	for len(s.numbers) < first+rows*columns {
		s.numbers = append(s.numbers, 2*s.random.Float64()-1)
	}
	return mat.NewDense(rows, columns, s.numbers[first:][:rows*columns])
}

func (s *source) corpus(rows, features int) simlearn.Corpus {
	classes := slices.Repeat([]int{0, 1, 2}, rows)[:rows]
	return simlearn.Corpus{Rows: s.matrix(rows, features), Classes: classes, Measure: simlearn.Cosine}
}

// awkwardJobs takes every kernel and measure through odd sizes and many ties.
func (s *source) awkwardJobs() (jobs []job) {
	whole := func(rows, columns int) *mat.Dense {
		var m mat.Dense
		m.Apply(func(_, _ int, value float64) float64 { return math.Round(2 * value) }, s.matrix(rows, columns))
		return &m
	}
	for i, measure := range []simlearn.Measure{simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean} {
		corpus := s.corpus(301, 5)
		corpus.Rows, corpus.Measure = whole(301, 5), measure
		jobs = append(jobs, searchJob(corpus, simlearn.Query{K: 7, Scope: simlearn.Scope(3 - i)}))
		jobs = append(jobs, searchJob(corpus, simlearn.Query{Rows: s.matrix(3, 5), K: 40}))
		if measure != simlearn.Euclidean {
			wide := s.corpus(99, 67)
			wide.Measure = measure
			form := []simlearn.Form{simlearn.Symmetric, simlearn.Full, simlearn.Diagonal}[i]
			jobs = append(jobs, s.stretchJob(corpus, form, 40), s.stretchJob(wide, form, 40))
		}
	}
	for _, k := range []search.Kernel{
		{Measure: simlearn.Jaccard, A: s.matrix(19, 19)},
		{Measure: simlearn.Mahalanobis, A: s.matrix(19, 19)},
		{Measure: simlearn.Gaussian, A: mat.NewDiagDense(19, s.matrix(1, 19).RawRowView(0)), Variance: 3},
	} {
		jobs = append(jobs, matrixJob(k, s.matrix(70, 19), s.matrix(131, 19)))
	}
	return append(jobs, rankJob(whole(2, 5000), 5000), rankJob(whole(2, 700), 9))
}

// indexJob has a query too, since the CPU leaves some of the building until then.
func indexJob(corpus simlearn.Corpus) job {
	_, features := corpus.Rows.Dims()
	query := simlearn.Query{Rows: block(corpus.Rows, span{0, 1}, span{0, features}), K: 1}
	return job{name: "an index", load: indexLoad(corpus), run: func(ctx context.Context, backend simlearn.Backend, _ simlearn.Index) (any, error) {
		result, _, err := searchJob(corpus, query).time(ctx, backend, 1)
		return result, err
	}}
}

func searchJob(corpus simlearn.Corpus, query simlearn.Query) job {
	return job{
		name: fmt.Sprintf("a %s search", corpus.Measure), load: searchLoad(corpus, 3, query), corpus: corpus,
		run: func(ctx context.Context, _ simlearn.Backend, index simlearn.Index) (any, error) {
			return index.Search(ctx, query)
		},
	}
}

func (s *source) nearestJob(rows, features, queries int) job {
	return searchJob(s.corpus(rows, features), simlearn.Query{Rows: s.matrix(queries, features), K: 5})
}

// stretchJob makes a mistake on about one row in six, as real data does: the others are their own targets.
func (s *source) stretchJob(corpus simlearn.Corpus, form simlearn.Form, visits int) job {
	rows, features := corpus.Rows.Dims()
	stretch := simlearn.Stretch{A: mat.NewDiagDense(features, slices.Repeat([]float64{1}, features)), Form: form, Rate: 0.001}
	if form != simlearn.Diagonal {
		stretch.A = mat.DenseCopyOf(stretch.A)
	}
	for row := range rows {
		stretch.Targets = append(stretch.Targets, []int{(row + 3*flag(row%6 == 0)) % rows})
	}
	for visit := range visits {
		stretch.Rows = append(stretch.Rows, visit%rows)
	}
	return job{
		name: fmt.Sprintf("SiLA with a %s A", form), load: trainingLoad(corpus, stretch), corpus: corpus,
		run: func(ctx context.Context, _ simlearn.Backend, index simlearn.Index) (any, error) {
			return index.Train(ctx, stretch)
		},
	}
}

func matrixJob(k search.Kernel, x, y *mat.Dense) job {
	return job{
		name: fmt.Sprintf("a %s matrix", k.Measure), load: matrixLoad(x, y),
		run: func(ctx context.Context, backend simlearn.Backend, _ simlearn.Index) (any, error) {
			if g, isGPU := backend.(gpu); isGPU {
				return flatResult(g.Similarities(ctx, k, x, y))
			}
			return flatResult(search.Similarities(ctx, k, x, y))
		},
	}
}

func (s *source) cosinesJob(rows, features int) job {
	return matrixJob(search.Kernel{Measure: simlearn.Cosine}, s.matrix(rows, features), s.matrix(rows, features))
}

func (s *source) plainProductJob(rows, terms, columns int) job {
	p := offload.Product{Dst: mat.NewDense(rows, columns, nil), A: s.matrix(rows, terms), B: s.matrix(terms, columns)}
	return job{name: "a product", load: productLoad(p), run: func(ctx context.Context, backend simlearn.Backend, _ simlearn.Index) (any, error) {
		p.Dst = mat.NewDense(rows, columns, nil)
		if g, isGPU := backend.(gpu); isGPU {
			return flatResult(p.Dst, g.multiply(ctx, p))
		}
		_, err := backend.(offload.Multiplier).Multiply(ctx, p)
		return flatResult(p.Dst, err)
	}}
}

func flatResult(m *mat.Dense, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return flat(m), nil
}

func rankJob(keys *mat.Dense, k int) job {
	return job{name: "a sort", run: func(ctx context.Context, backend simlearn.Backend, _ simlearn.Index) (any, error) {
		if g, isGPU := backend.(gpu); isGPU {
			return g.rank(ctx, keys, search.Descending, k)
		}
		return search.TopK(ctx, keys, k)
	}}
}
