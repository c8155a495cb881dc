package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// wideSection times what images and embeddings need.
func wideSection(ctx context.Context, p *peers) {
	p.start()
	table("on one thread", "goodsim", "peer", "its time", "ratio")
	compareProducts(ctx, p)
	compareWideSearches(ctx, p)
	compareWideFits(ctx, p)
	measureGrowth(ctx)
}

// fashion5k is the first 5000 training rows of Fashion-MNIST, and its first 2000 test rows.
func fashion5k() *dataset.Split {
	return &dataset.Split{Train: must(fashion.Train()), Test: must(fashion.Test())}
}

// wholeFashion returns the paths of all training and test images, if GOODSIM_DATA or Debian's package has them.
func wholeFashion() (train, test string, found bool) {
	for _, folder := range []string{os.Getenv("GOODSIM_DATA"), "/usr/share/datasets/fashion-mnist"} {
		train, test = filepath.Join(folder, "train-images-idx3-ubyte.gz"), filepath.Join(folder, "t10k-images-idx3-ubyte.gz")
		if _, err := os.Stat(train); err == nil {
			return train, test, true
		}
	}
	fmt.Fprintln(os.Stderr, "left out: the work on all of Fashion-MNIST; install dataset-fashion-mnist, or put its files in GOODSIM_DATA")
	return "", "", false
}

func compareProducts(ctx context.Context, p *peers) {
	a, b, product := gaussianRows(1000, 1000, 1), gaussianRows(1000, 1000, 2), mat.NewDense(1000, 1000, nil)
	p.load(map[string]*mat.Dense{"left": a, "right": b})
	best := race(func() float64 { return timed(func() { check(linalg.Mul(ctx, product, a, b)) }) }, func() float64 {
		theirs := p.ask(request{Task: "numpy_product"})
		gap := theirs.Objective/mat.Norm(product, 2) - 1
		require(-1e-12 < gap && gap < 1e-12, "the products' norms differ by %g", gap)
		return theirs.Seconds
	})
	versus("float64 product, 1000 × 1000", "OpenBLAS", best[0], best[1])
}

func compareWideSearches(ctx context.Context, p *peers) {
	compare := func(name string, rows, queries *mat.Dense) {
		c := &searchCase{name: "top-10 of 2000 queries, " + name, rows: rows, queries: queries, k: 10}
		c.give(p)
		best := race(c.ours(ctx), c.theirs(p, "faiss_search", 1e-5))
		versus(c.name, "FAISS", best[0], best[1])
	}
	if train, _, found := wholeFashion(); found {
		compare("Fashion-MNIST 60,000 × 784", must(dataset.Load(train)).X, fashion5k().Test.X)
	}
	compare("Gaussian 60,000 × 768", gaussianRows(60000, 768, 1), gaussianRows(2000, 768, 2))
}

func compareWideFits(ctx context.Context, p *peers) {
	split := fashion5k()
	table("fit on Fashion-5k, on one thread", "time", "test accuracy", "peer", "its time", "its accuracy", "times the peer's")
	// against runs learners in turn with a peer, and returns the peer's time.
	against := func(peer string, theirs func() outcome, learners ...simlearn.Learner) float64 {
		best := make([]outcome, 1+len(learners))
		contestants := []func() float64{best[0].contestant(theirs)}
		for i, learner := range learners {
			contestants = append(contestants, best[1+i].contestant(func() outcome { return fitAndScore(ctx, learner, split) }))
		}
		race(contestants...)
		for i, o := range best[1:] {
			row(describe(learners[i]), duration(o.fit), share(o.accuracy), peer, duration(best[0].fit), share(best[0].accuracy), ratio(o.fit/best[0].fit))
		}
		return best[0].fit
	}
	ask := func(r request) func() outcome {
		return func() outcome {
			a := p.ask(r)
			return outcome{a.FitSeconds, a.Seconds, a.Accuracy}
		}
	}

	allPairs := &searchCase{name: "all pairs of Fashion-5k", rows: split.Train.X, k: 1}
	allPairs.give(p)
	allPairs.ours(ctx)()
	search := allPairs.theirs(p, "faiss_search", 1e-5)
	against("FAISS, all pairs", func() outcome { return outcome{fit: search()} }, sila.Paper(), sila.Default())

	p.loadSplit(split)
	svc := against("`SVC(C=10)`", ask(request{Task: "sklearn_svc"}), jsl.Default(), eval.PCA(64, jsl.Default()))
	nca := ask(request{Task: "sklearn_nca", K: 3, FitRows: len(split.Train.Y), Components: 32})
	against("NCA to 32, then 3NN", nca, adaptive64(), eval.PCA(64, sila.Adaptive()))

	if _, _, found := wholeFashion(); found {
		table("fit on all 60,000 rows, on one thread", "time", "accuracy on 10,000", "peak memory", "times the fit of `SVC(C=10)` on 5000")
		var seconds, accuracy float64
		measured := measureJob(ctx, "fashion 60000")
		must(fmt.Sscan(measured[0], &seconds, &accuracy))
		row(describe(adaptive64()), duration(seconds), share(accuracy), measured[1], ratio(seconds/svc))
	}
}

func adaptive64() simlearn.Learner { return must(eval.Set(sila.Adaptive(), "rank", 64)) }

// fitWholeFashion is a job for a process of its own.
func fitWholeFashion(ctx context.Context) {
	train, test, _ := wholeFashion()
	o := fitAndScore(ctx, adaptive64(), &dataset.Split{Train: must(dataset.Load(train)), Test: must(dataset.Load(test))})
	fmt.Print(o.fit, " ", o.accuracy, "|", peakMemory())
}

// describe names a learner with its rank or PCA.
func describe(learner simlearn.Learner) string {
	words := []string{learner.Name()}
	for _, s := range eval.Settings(learner) {
		if (s.Name == "rank" || s.Name == "pca") && s.Value != 0 {
			words = append(words, fmt.Sprint(s.Name, "=", s.Value))
		}
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// share prints an accuracy, or nothing for a search, which has none.
func share(accuracy float64) string {
	if accuracy == 0 {
		return ""
	}
	return fmt.Sprintf("%.4f", accuracy)
}

// measureGrowth times JSL on 500 rows as they get ten times as wide.
func measureGrowth(ctx context.Context) {
	table("fit on 500 rows, on one thread", "method", "200 features", "2000 features", "growth")
	for _, kind := range []struct {
		name string
		rows func(features int) *dataset.Data
	}{
		{"Fashion through a random ReLU layer, 10 classes", func(features int) *dataset.Data { return randomLayer(ctx, features) }},
		{"one telling feature amid noise, 2 classes", func(features int) *dataset.Data { return must(dataset.NoisyFeatures(500, features, 0.4, 1)) }},
	} {
		narrow, wide := kind.rows(200), kind.rows(2000)
		for _, learner := range []simlearn.Learner{jsl.Default(), jsl.Paper15()} {
			fit := func(data *dataset.Data) func() float64 {
				return func() float64 { return timed(func() { must(learner.Fit(ctx, data)) }) }
			}
			best := race(fit(narrow), fit(wide))
			row(kind.name, describe(learner), duration(best[0]), duration(best[1]), ratio(best[1]/best[0]))
		}
	}
}

// randomLayer stands in for an embedding of 500 images.
func randomLayer(ctx context.Context, features int) *dataset.Data {
	const rows = 500
	images := must(fashion.Train())
	scaled := must(must(dataset.FitScaler(dataset.ScaleStandard, images)).Apply(images.X.Slice(0, rows, 0, len(images.Features))))
	x := must(linalg.Product(ctx, scaled, gaussianRows(len(images.Features), features, 3)))
	x.Apply(func(_, _ int, value float64) float64 { return max(0, value) }, x)
	return must(dataset.New(x, images.Y[:rows]))
}
