package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// retrievalSection times the measures of a ranking, and scores RCA on classes that it never saw.
func retrievalSection(ctx context.Context, p *peers) {
	timeRanking(ctx, p)
	table("unseen classes", "method", "mAP", "recall@1", "chosen")
	for _, name := range []string{"isolet", "orl"} {
		data, err := dataset.Load(filepath.Join(os.Getenv("GOODSIM_DATA"), "wide", name+".npz"))
		if err != nil {
			fmt.Fprintf(os.Stderr, "left out: unseen classes, which need wide/%s.npz in GOODSIM_DATA\n", name)
			continue
		}
		once, drawn := eval.Unseen(0.5), eval.Unseen(0.5)
		once.Repeats, drawn.Repeats, drawn.Seed = 1, 5, freshSeed
		for _, s := range must(eval.Curve(ctx, testedOnLaterClasses(data), once, plainCosine(), eval.Tuned(metric.RCA()))).Scores {
			row(name+", the later half", s.Method, share(s.Measures[0].Mean), share(s.Measures[1].Mean), s.Trials[0].Chosen)
		}
		for _, s := range must(eval.Curve(ctx, data, drawn, plainCosine(), eval.Tuned(metric.RCA()))).Scores {
			row(name+", five random halves", s.Method, share(s.Measures[0].Mean), share(s.Measures[1].Mean), "")
		}
	}
}

func plainCosine() simlearn.Learner {
	knn := baseline.KNN(1)
	knn.Label, knn.Metric, knn.Scale = "plain cosine", simlearn.Cosine, dataset.ScaleNone
	return knn
}

func testedOnLaterClasses(data *dataset.Data) *dataset.Data {
	fixed := *data
	for _, class := range data.Y {
		fixed.IsTest = append(fixed.IsTest, class >= len(data.Classes)/2)
	}
	return &fixed
}

func timeRanking(ctx context.Context, p *peers) {
	const rows, k = 10_000, 10
	data, classes := embeddings(rows), mat.NewDense(rows, 1, nil)
	classes.Apply(func(row, _ int, _ float64) float64 { return float64(data.Y[row]) }, classes)
	p.start()
	p.load(map[string]*mat.Dense{"rows": data.X, "classes": classes})
	var ours *retrieval.Ranking
	var theirs answer
	seconds := race(func() float64 { return timed(func() { ours = rankByCosine(ctx, data) }) }, func() float64 {
		theirs = p.ask(request{Task: "faiss_ranking", K: k})
		return theirs.Seconds
	})
	got := []float64{ours.RecallAt(k), ours.MAP}
	require(floats.Distance(got, theirs.Accuracies, math.Inf(1)) < 5e-4, "recall and mAP are %v, and the peers' %v", got, theirs.Accuracies)
	table("recall@10 and mAP, on one thread", "time", "peak memory", "FAISS and NumPy", "times the peers'")
	peak := measureJob(ctx, fmt.Sprint("ranking ", rows))[1]
	row("10,000 × 128, in 100 classes", duration(seconds[0]), peak, duration(seconds[1]), ratio(seconds[0]/seconds[1]))
}

// embeddings are 100 Gaussian classes of 128 features, which overlap.
func embeddings(rows int) *dataset.Data {
	const classes, features = 100, 128
	random := rand.New(rand.NewPCG(1, 0))
	centres, x, labels := mat.NewDense(classes, features, nil), mat.NewDense(rows, features, nil), make([]int, rows)
	centres.Apply(func(int, int, float64) float64 { return 0.4 * random.NormFloat64() }, centres)
	for row := range labels {
		labels[row] = row % classes
	}
	x.Apply(func(row, j int, _ float64) float64 { return centres.At(labels[row], j) + random.NormFloat64() }, x)
	return must(dataset.New(x, labels))
}

func rankByCosine(ctx context.Context, data *dataset.Data) *retrieval.Ranking {
	gallery := must(retrieval.Index(ctx, must(plainCosine().Fit(ctx, data)), data))
	return must(gallery.Rank(ctx, nil))
}
