package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// sparseSection times kNN, SiLA and the SVM on sparse rows, beside scikit-learn. Both sides start from counts, and weigh them by tf-idf.
func sparseSection(ctx context.Context, p *peers) {
	p.start()
	table("sparse rows, on one thread", "goodsim", "scikit-learn", "times scikit-learn's", "")
	basehock, err := dataset.ReadFile(filepath.Join(os.Getenv("GOODSIM_DATA"), "wide", "basehock.svm.gz"), dataset.Options{Sparse: true})
	if err != nil {
		fmt.Fprintln(os.Stderr, "left out: BASEHOCK, which needs wide/basehock.svm.gz in GOODSIM_DATA")
	} else {
		split := must(basehock.Split(dataset.Holdout(0.2)))
		timeSparseKNN(ctx, p, "BASEHOCK", split.Train, split.Test)
		timeSparseSVM(ctx, p, "BASEHOCK", split.Train, split.Test)
	}
	for _, spread := range []string{"even", "Zipf's"} {
		name := "100,000 × 200,000, " + spread
		train, test := documents(100_000, 100, spread, 1), documents(1000, 100, spread, 2)
		timeSparseKNN(ctx, p, name, train, test)
		timeSparseSVM(ctx, p, name, train, test)
		timeSparseEpoch(ctx, p, spread)
	}
}

// documents has two classes, and so many distinct words a row of 200,000. A word's chance is even, or goes by Zipf's law.
// A tenth of the draws are of words that only the row's class has.
func documents(rows, entries int, spread string, seed uint64) *dataset.Data {
	const features = 200_000
	random, counts, labels := rand.New(rand.NewPCG(seed, 0)), dataset.Sparse{Starts: []int{0}}, make([]int, rows)
	for row := range labels {
		labels[row] = row % 2
		for seen := map[int]bool{}; len(seen) < entries; {
			word := random.IntN(features)
			if spread != "even" {
				word = int(math.Pow(features, random.Float64()))
			}
			if random.IntN(10) == 0 {
				word = word&^1 | labels[row]
			}
			seen[word] = true
			counts.Indices, counts.Values = append(counts.Indices, word), append(counts.Values, 1)
		}
		counts.Starts = append(counts.Starts, len(counts.Values))
	}
	return must(dataset.NewSparse(counts, features, labels))
}

func column[T int | float64](values []T) *mat.Dense {
	m := mat.NewDense(len(values), 1, nil)
	m.Apply(func(i, _ int, _ float64) float64 { return float64(values[i]) }, m)
	return m
}

func loadSparse(p *peers, train, test *dataset.Data) {
	matrices := map[string]*mat.Dense{"features": column([]int{len(train.Features)})}
	for name, d := range map[string]*dataset.Data{"rows": train, "queries": test} {
		matrices[name+"_starts"], matrices[name+"_indices"] = column(d.Sparse.Starts), column(d.Sparse.Indices)
		matrices[name+"_values"], matrices[name+"_classes"] = column(d.Sparse.Values), column(d.Y)
	}
	p.load(matrices)
}

func timeSparseKNN(ctx context.Context, p *peers, name string, train, test *dataset.Data) {
	knn := baseline.KNNSettings{K: 3, Metric: simlearn.Cosine, Scale: dataset.ScaleTFIDF}
	loadSparse(p, train, test)
	var ours float64
	var theirs answer
	seconds := race(func() float64 {
		return timed(func() { ours = must(simlearn.Accuracy(ctx, must(knn.Fit(ctx, train)), test)) })
	}, func() float64 {
		theirs = p.ask(request{Task: "sklearn_sparse_knn", K: knn.K})
		return theirs.Seconds
	})
	require(math.Abs(ours-theirs.Accuracy) < 0.005, "kNN on %s scores %v, and scikit-learn's %v", name, ours, theirs.Accuracy)
	work := fmt.Sprintf("cosine 3NN, %s, %d queries", name, len(test.Y))
	row(work, duration(seconds[0]), duration(seconds[1]), ratio(seconds[0]/seconds[1]), "accuracy "+share(ours))
}

// timeSparseSVM goes by the quicker of LinearSVC's two losses: its default, and the hinge, which is goodsim's.
func timeSparseSVM(ctx context.Context, p *peers, name string, train, test *dataset.Data) {
	svm := baseline.SVMSettings{C: 1, Scale: dataset.ScaleTFIDF}
	var model simlearn.Model
	var theirs answer
	peer := func(loss string) func() float64 {
		return func() float64 {
			theirs = p.ask(request{Task: "sklearn_sparse_svm", Solver: loss})
			return theirs.Seconds
		}
	}
	seconds := race(func() float64 { return timed(func() { model = must(svm.Fit(ctx, train)) }) }, peer("squared_hinge"), peer("hinge"))
	remark := fmt.Sprintf("accuracy %s against %s; its hinge takes %s", share(must(simlearn.Accuracy(ctx, model, test))), share(theirs.Accuracy), duration(seconds[2]))
	row("`svm`, "+name, duration(seconds[0]), duration(min(seconds[1], seconds[2])), ratio(seconds[0]/min(seconds[1], seconds[2])), remark)
}

func sparseEpoch(ctx context.Context, train *dataset.Data) {
	s := sila.Default()
	s.Epochs, s.Scale = 1, dataset.ScaleTFIDF
	must(s.Fit(ctx, train))
}

func timeSparseEpoch(ctx context.Context, p *peers, spread string) {
	train := documents(10_000, 60, spread, 1)
	loadSparse(p, train, train)
	seconds := race(func() float64 { return timed(func() { sparseEpoch(ctx, train) }) },
		func() float64 { return p.ask(request{Task: "sklearn_sparse_search", K: 3}).Seconds })
	peak := measureJob(ctx, "sparse-"+spread+" 10000")[1]
	row("a `sila` epoch against all pairs, 10,000 × 200,000, "+spread, duration(seconds[0]), duration(seconds[1]), ratio(seconds[0]/seconds[1]), "peak memory "+peak)
}
