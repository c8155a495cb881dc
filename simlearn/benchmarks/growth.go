package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
)

type jobSize struct{ rows, features, classes int }

// growthSection runs every method on a small job, and then on ten times its rows, its features and its classes.
func growthSection(ctx context.Context, _ *peers) {
	table("method", "1000 rows, 20 features, 4 classes", "10× rows", "10× features", "10× classes")
	for _, method := range eval.Methods() {
		cells := []string{"`" + method + "`"}
		for _, size := range []jobSize{{1000, 20, 4}, {10000, 20, 4}, {1000, 200, 4}, {1000, 20, 40}} {
			job := fmt.Sprint("growth ", method, " ", size.rows, size.features, size.classes)
			measured := measureJob(ctx, job)
			cells = append(cells, measured[0]+", "+measured[1])
		}
		row(cells...)
	}
}

// runGrowthJob fits on the rows, and predicts a tenth as many new ones.
func runGrowthJob(ctx context.Context, job string) {
	var method string
	var size jobSize
	must(fmt.Sscan(job, &method, &size.rows, &size.features, &size.classes))
	generate := clusters
	if method == "gesl" {
		generate = misspellings
	}
	train := generate(size, 1)
	size.rows /= 10
	test := generate(size, 2)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var err error
	took := duration(timed(func() { err = fitAndPredict(ctx, method, train, test) }))
	if errors.Is(err, context.DeadlineExceeded) {
		took, err = "over a minute", nil
	}
	check(err)
	fmt.Print(took, "|", peakMemory())
}

func fitAndPredict(ctx context.Context, method string, train, test *dataset.Data) error {
	model, err := must(eval.Method(method)).Fit(ctx, train)
	if err == nil {
		_, err = model.Predict(ctx, test)
	}
	return err
}

// clusters are overlapping Gaussians, whose centres differ in ten features.
func clusters(size jobSize, seed uint64) *dataset.Data {
	random := rand.New(rand.NewPCG(seed, 0))
	x, labels := mat.NewDense(size.rows, size.features, nil), make([]int, size.rows)
	for i := range labels {
		labels[i] = i % size.classes
		centre := rand.New(rand.NewPCG(uint64(labels[i]), 1))
		for j := range size.features {
			x.Set(i, j, random.NormFloat64())
			if j < 10 {
				x.Set(i, j, x.At(i, j)+centre.NormFloat64())
			}
		}
	}
	return must(dataset.New(x, labels))
}

// misspellings have a letter for each feature, and keep half of those of their class's word.
func misspellings(size jobSize, seed uint64) *dataset.Data {
	random := rand.New(rand.NewPCG(seed, 0))
	words, labels := make([]string, size.rows), make([]int, size.rows)
	for i := range labels {
		labels[i] = i % size.classes
		own := rand.New(rand.NewPCG(uint64(labels[i]), 1))
		for range size.features {
			letter := own.IntN(26)
			if random.IntN(2) == 0 {
				letter = random.IntN(26)
			}
			words[i] += string(rune('a' + letter))
		}
	}
	return must(dataset.NewStrings(words, labels))
}
