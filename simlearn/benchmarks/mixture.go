package main

import (
	"context"
	"math/rand/v2"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/mixture"
)

// mixtureSection times the mixture, and the Gaussian SVM.
func mixtureSection(ctx context.Context, p *peers) {
	p.start()
	table("fit on Fashion-5k, on one thread", "time", "test accuracy", "peer", "its time", "its accuracy", "times the peer's")
	all := fashion5k()
	few := &dataset.Split{Train: must(all.Train.Split(dataset.Plan{Labels: 10, Seed: freshSeed})).Train, Test: all.Test}
	compare := func(title string, learner simlearn.Learner, split *dataset.Split, peer string, task request) {
		var ours, theirs outcome
		p.loadSplit(split)
		race(ours.contestant(func() outcome { return fitAndScore(ctx, learner, split) }), theirs.contestant(func() outcome {
			a := p.ask(task)
			return outcome{a.FitSeconds, a.Seconds, a.Accuracy}
		}))
		row(title, duration(ours.fit), share(ours.accuracy), peer, duration(theirs.fit), share(theirs.accuracy), ratio(ours.fit/theirs.fit))
	}
	compare("`mixture`, 100 labels", mixture.Default(), few, "PCA to 40, then `LabelSpreading`", request{Task: "sklearn_spreading", Components: 40, K: 10})
	compare("`rbf-svm`, `c=10`, all labels", must(eval.Set(baseline.RBFSVM(), "c", 10)), all, "`SVC(C=10)`", request{Task: "sklearn_svc"})
	table("`mixture` with about 100 labels, on one thread", "time", "peak memory")
	for _, job := range [][2]string{{"mixture-narrow 100000", "100,000 × 16"}, {"mixture-wide 100000", "100,000 × 784, which is 627 MB"}} {
		row(append([]string{job[1]}, measureJob(ctx, job[0])...)...)
	}
}

// fewLabelsAmong draws rows of Letter or Fashion with noise, and keeps the first 100 labels.
func fewLabelsAmong(isWide bool, rows int) *dataset.Data {
	data := jitteredLetter(rows, 1)
	if isWide {
		random, picks := rand.New(rand.NewPCG(1, 0)), make([]int, rows)
		for i := range picks {
			picks[i] = random.IntN(5000)
		}
		data = must(must(fashion.Train()).Rows(picks))
		values := data.X.RawMatrix().Data
		for at := range values {
			values[at] += 50 * random.NormFloat64()
		}
	}
	for row := 100; row < rows; row++ {
		data.Y[row] = dataset.Unlabeled
	}
	return data
}
