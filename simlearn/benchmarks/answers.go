package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"

	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/mixture"
)

// answersSection measures calibration, class weights and suggestions. It has no peer, and takes all cores.
func answersSection(ctx context.Context, _ *peers) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU()))
	measureCalibration(ctx)
	measureClassWeights(ctx)
	if sets, found := strictSuite(); found {
		measureSuggestions(ctx, sets[8:])
	}
}

// firstAndRest trains on 1000 rows drawn at random, and tests on 4000 others.
func firstAndRest(data *dataset.Data) *dataset.Split {
	rows := rand.New(rand.NewPCG(freshSeed, 0)).Perm(len(data.Y))
	return &dataset.Split{Train: must(data.Rows(rows[:1000])), Test: must(data.Rows(rows[1000:5000]))}
}

func measureCalibration(ctx context.Context) {
	splits := []*dataset.Split{
		firstAndRest(must(dataset.Load("letter"))), firstAndRest(must(dataset.Load("waveform"))),
		must(firstAndRest(must(fashion.Train())).PCA(ctx, 50)),
	}
	table("mean confidence less accuracy, before and after calibration on 1000 labels", "Letter", "Waveform", "Fashion, PCA to 50")
	for _, name := range eval.Methods() {
		learner, cells := must(eval.Method(name)), []string{"`" + name + "`"}
		for _, split := range splits {
			model := must(learner.Fit(ctx, split.Train))
			excess := func() float64 {
				p := must(eval.Predict(ctx, model, split.Test))
				return stat.Mean(p.Confidences, nil) - must(simlearn.Accuracy(ctx, model, split.Test))
			}
			before := excess()
			check(eval.Calibrate(ctx, model, learner, split.Train))
			cells = append(cells, fmt.Sprintf("%+.3f, %+.3f", before, excess()))
		}
		row(cells...)
	}
}

// measureClassWeights sets one class of Waveform, cut to one row in twenty, against the other two.
func measureClassWeights(ctx context.Context) {
	waves := must(dataset.Waveform(3000, freshSeed))
	var rows []int
	for row, class := range waves.Y {
		waves.Y[row] = min(1, class)
		if class > 0 || row%10 == 0 {
			rows = append(rows, row)
		}
	}
	plain := must(waves.Rows(rows))
	weighed := must(plain.WithClassWeight(dataset.ClassWeight{Balanced: true}))
	protocol := eval.Strict()
	protocol.Repeats, protocol.Seed = 3, freshSeed
	table("balanced accuracy with a class of 5%", "no weights", "balanced weights")
	for _, name := range eval.Methods() {
		cells := []string{"`" + name + "`"}
		for _, data := range []*dataset.Data{plain, weighed} {
			cells = append(cells, fmt.Sprintf("%.1f", 100*must(eval.Curve(ctx, data, protocol, must(eval.Method(name)))).Scores[0].Balanced))
		}
		row(cells...)
	}
}

func measureSuggestions(ctx context.Context, sets []*dataset.Data) {
	protocol := eval.Strict(2, 3, 4, 6)
	protocol.Seed = freshSeed
	table("from 2 labels a class to as many as 6 would give", "suggested", "random", "sets where suggested is ahead")
	for _, learner := range []simlearn.Learner{mixture.Default(), baseline.Logistic(), baseline.RBFSVM()} {
		var suggested, random []float64
		ahead := 0
		for _, set := range sets {
			scores := must(eval.LabelingCurve(ctx, drawn(set, 0), protocol, learner)).Scores
			suggested, random = append(suggested, 100*scores[3].Accuracy), append(random, 100*scores[7].Accuracy)
			if scores[3].Accuracy > scores[7].Accuracy {
				ahead++
			}
		}
		row("`"+learner.Name()+"`", fmt.Sprintf("%.1f", stat.Mean(suggested, nil)), fmt.Sprintf("%.1f", stat.Mean(random, nil)), fmt.Sprintf("%d of %d", ahead, len(sets)))
	}
}
