package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/search"
)

// objectsSection times edit distance and time warping beside rapidfuzz and tslearn, and scores the untuned methods on both.
func objectsSection(ctx context.Context, p *peers) {
	words, gunPoint := twoLanguages(2500), readGunPoint()
	p.start()
	table("a matrix of distances, on one thread", "goodsim", "peer", "times the peer's")
	if words != nil {
		timeDistances(ctx, p, "edit, 5000 × 5000 words, beside rapidfuzz", "rapidfuzz_edit", simlearn.Edit, words, words)
	}
	if gunPoint != nil {
		timeDistances(ctx, p, "DTW, GunPoint's 150 × 50, beside tslearn", "tslearn_dtw", simlearn.DTW, gunPoint.Test, gunPoint.Train)
	}
	table("untuned, unless it says so", "method", "accuracy")
	for _, name := range []string{"bbs", "knn", "mixture"} {
		if gunPoint != nil {
			model := must(must(eval.Method(name)).Fit(ctx, gunPoint.Train))
			row("GunPoint's own split", name, share(must(simlearn.Accuracy(ctx, model, gunPoint.Test))))
		}
	}
	if words != nil {
		scoreLanguages(ctx, words)
	}
}

// scoreLanguages trains on 200 words and tests on 2000, ten times over. Tuning has only the 200.
func scoreLanguages(ctx context.Context, words *dataset.Data) {
	const splits, labels, tested = 10, 200, 2000
	method := func(name string) simlearn.Learner { return must(eval.Method(name)) }
	learners := map[string]simlearn.Learner{
		"gesl": method("gesl"), "bbs": method("bbs"), "knn": method("knn"), "mixture": method("mixture"),
		"bbs, tuned": eval.Tuned(method("bbs")), "knn, tuned": eval.Tuned(method("knn"), eval.Over("k", 1, 3, 5, 9, 15, 25)),
	}
	for _, name := range slices.Sorted(maps.Keys(learners)) {
		var accuracies []float64
		for split := range uint64(splits) {
			order := rand.New(rand.NewPCG(split, freshSeed)).Perm(len(words.Y))
			model := must(learners[name].Fit(ctx, must(words.Rows(order[:labels]))))
			accuracies = append(accuracies, must(simlearn.Accuracy(ctx, model, must(words.Rows(order[labels:][:tested])))))
		}
		mean, deviation := stat.MeanStdDev(accuracies, nil)
		row("English or French, 200 labels", name, fmt.Sprintf("%s ± %s", share(mean), share(2.26*deviation/math.Sqrt(splits))))
	}
}

// twoLanguages draws words of a to z alone, so that no accent gives a language away.
func twoLanguages(each int) *dataset.Data {
	var words, languages []string
	for _, language := range []string{"american-english", "french"} {
		text, err := os.ReadFile("/usr/share/dict/" + language)
		if err != nil {
			fmt.Fprintln(os.Stderr, "left out: words, which need Debian's wamerican and wfrench")
			return nil
		}
		plain := slices.DeleteFunc(strings.Fields(string(text)), func(word string) bool { return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" })
		for _, at := range rand.New(rand.NewPCG(1, 0)).Perm(len(plain))[:each] {
			words, languages = append(words, plain[at]), append(languages, language)
		}
	}
	return must(dataset.NewStrings(words, languages))
}

func readGunPoint() *dataset.Split {
	var parts []*dataset.Data
	for _, name := range []string{"train", "test"} {
		part, err := dataset.ReadFile(filepath.Join(os.Getenv("GOODSIM_DATA"), "wide", "gunpoint-"+name+".txt"), dataset.Options{Objects: dataset.KindSeries})
		if err != nil {
			fmt.Fprintln(os.Stderr, "left out: GunPoint, which needs wide/gunpoint-*.txt in GOODSIM_DATA:", err)
			return nil
		}
		parts = append(parts, part)
	}
	return &dataset.Split{Train: parts[0], Test: parts[1]}
}

// padded has a row of points or letters for each object, and zeros after those.
func padded(d *dataset.Data) *mat.Dense {
	rows, width := make([][]float64, len(d.Y)), 0
	for i := range rows {
		rows[i], _ = d.Object(i).([]float64)
		text, _ := d.Object(i).(string)
		for _, letter := range text {
			rows[i] = append(rows[i], float64(letter))
		}
		width = max(width, len(rows[i]))
	}
	m := mat.NewDense(len(rows), width, nil)
	for i, values := range rows {
		copy(m.RawRowView(i), values)
	}
	return m
}

// timeDistances also has the peer compare every entry with its own.
func timeDistances(ctx context.Context, p *peers, name, task string, measure simlearn.Measure, x, y *dataset.Data) {
	ours := func() *mat.Dense { return must(search.Kernel{Measure: measure}.Similarities(ctx, x, y)) }
	p.load(map[string]*mat.Dense{"queries": padded(x), "rows": padded(y), "ours": ours()})
	seconds := race(func() float64 { return timed(func() { ours() }) }, func() float64 {
		theirs := p.ask(request{Task: task})
		require(theirs.Objective <= 1e-12, "%s: an entry differs by %v", name, theirs.Objective)
		return theirs.Seconds
	})
	row(name, duration(seconds[0]), duration(seconds[1]), ratio(seconds[0]/seconds[1]))
}
