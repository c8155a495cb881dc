package main

import (
	"context"
	"fmt"
	"sort"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// baselinesSection sets the baselines that scikit-learn also has beside its own.
func baselinesSection(ctx context.Context, p *peers) {
	p.start()
	names := []string{"wine", "ionosphere", "waveform", "letter", "Fashion-5k"}
	splits := map[string]*dataset.Split{"Fashion-5k": fashion5k()}
	for _, name := range names[:4] {
		splits[name] = must(must(dataset.Load(name)).Split(dataset.Holdout(0.2)))
	}
	title := func(name string) string {
		rows, features := splits[name].Train.Dims()
		return fmt.Sprintf("%s, %d × %d", name, rows, features)
	}

	table("default fit on one thread", "method", "goodsim", "objective", "test accuracy",
		"scikit-learn", "objective", "test accuracy", "ratio", "goodsim to that objective", "ratio")
	for _, name := range names {
		p.loadSplit(splits[name])
		compareLinear(ctx, p, title(name), baseline.SVM(), splits[name])
		compareLinear(ctx, p, title(name), baseline.Logistic(), splits[name])
	}

	table("default `nca` on one thread", "goodsim", "test accuracy", "scikit-learn", "test accuracy", "ratio")
	for _, name := range names[:3] { // on Letter, scikit-learn would hold several matrices of 2 GB
		p.loadSplit(splits[name])
		compareSquareNCA(ctx, p, title(name), splits[name])
	}

	table("Fashion-5k on one thread", "fit", "test accuracy")
	nca, lmnn := baseline.NCA(), baseline.LMNN()
	nca.Label, nca.Rank = "nca rank=32", 32
	lmnn.Label, lmnn.Rank = "lmnn rank=32", 32
	for _, learner := range []simlearn.Learner{baseline.KNN(3), baseline.LRML(), baseline.ITML(), nca, lmnn} {
		o := fitAndScore(ctx, learner, splits["Fashion-5k"])
		row("`"+learner.Name()+"`", duration(o.fit), accuracyCell(o))
	}
}

func compareSquareNCA(ctx context.Context, p *peers, title string, split *dataset.Split) {
	var ours, theirs outcome
	raceUnlessSlow(
		ours.contestant(func() outcome { return fitAndScore(ctx, baseline.NCA(), split) }),
		theirs.contestant(func() outcome {
			a := p.ask(request{Task: "sklearn_nca", K: 3, FitRows: len(split.Train.Y)})
			return outcome{a.FitSeconds, a.Seconds, a.Accuracy}
		}),
	)
	row(title, duration(ours.fit), accuracyCell(ours), duration(theirs.fit), accuracyCell(theirs), ratio(theirs.fit/ours.fit))
}

// compareLinear times both default fits. That of scikit-learn can end short of the optimum,
// so logistic regression is also timed with the fewest rounds that reach as low an objective.
func compareLinear(ctx context.Context, p *peers, title string, learner simlearn.Learner, split *dataset.Split) {
	const precision = 1e-6 // that of the default fits
	var ours, theirs, hurried outcome
	var objective, theirObjective float64
	contestants := []func() float64{
		ours.contestant(func() (o outcome) {
			var model simlearn.Model
			o.fit = timed(func() { model = must(learner.Fit(ctx, split.Train)) })
			objective = model.(*baseline.LinearModel).Objective()
			return outcome{o.fit, o.fit, must(simlearn.Accuracy(ctx, model, split.Test))}
		}),
		theirs.contestant(func() outcome {
			a := p.ask(request{Task: "sklearn_linear", Solver: learner.Name()})
			theirObjective = a.Objective
			return outcome{a.FitSeconds, a.Seconds, a.Accuracy}
		}),
	}
	s, hasRounds := learner.(baseline.LogisticSettings)
	if hasRounds {
		contestants[1]()
		s.MaxRounds = fewestRounds(ctx, s, split, theirObjective)
		contestants = append(contestants, hurried.contestant(func() outcome { return fitAndScore(ctx, s, split) }))
	}
	raceUnlessSlow(contestants...)
	if !hasRounds {
		hurried = ours
	}
	require(objective <= (1+precision)*theirObjective,
		"%s on %s ends at %v, above %v", learner.Name(), title, objective, theirObjective)
	row(title, "`"+learner.Name()+"`", duration(ours.fit), digits(objective, 7), accuracyCell(ours),
		duration(theirs.fit), digits(theirObjective, 7), accuracyCell(theirs), ratio(theirs.fit/ours.fit),
		duration(hurried.fit), ratio(theirs.fit/hurried.fit))
}

// fewestRounds returns how many it takes to reach an objective.
func fewestRounds(ctx context.Context, s baseline.LogisticSettings, split *dataset.Split, objective float64) int {
	return 1 + sort.Search(128, func(rounds int) bool {
		s.MaxRounds = 1 + rounds
		return must(s.Fit(ctx, split.Train)).(*baseline.LinearModel).Objective() <= objective
	})
}

// raceUnlessSlow leaves it at one round if that takes over 10 s. The contestants keep their own times.
func raceUnlessSlow(contestants ...func() float64) {
	var seconds float64
	for _, run := range contestants {
		seconds += run()
	}
	if seconds <= 10 {
		race(contestants...)
	}
}

func accuracyCell(o outcome) string { return fmt.Sprintf("%.4f", o.accuracy) }
