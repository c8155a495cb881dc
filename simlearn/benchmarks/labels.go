package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/mixture"
)

// freshSeed had no part in choosing the mixture's recipe.
const freshSeed = 2027

// strictSuite returns the 16 sets. The recipe was chosen with the first eight in sight, and not the rest.
func strictSuite() (sets []*dataset.Data, found bool) {
	folder := os.Getenv("GOODSIM_DATA")
	for _, name := range []string{
		"balance", "ionosphere", "pima", "wine", "letter", "wide/isolet.npz", "wide/mnist.npz", "wide/basehock.svm.gz",
		"iris", "liver", "sonar", "waveform", "wdbc.csv", "digits.csv", "wide/orl.npz",
	} {
		source := name
		if filepath.Ext(name) != "" {
			source = filepath.Join(folder, name)
		}
		data, err := dataset.Load(source)
		if err != nil {
			fmt.Fprintf(os.Stderr, "left out: the strict suite, which needs %s in GOODSIM_DATA\n", name)
			return nil, false
		}
		data.Name, _, _ = strings.Cut(filepath.Base(name), ".")
		sets = append(sets, data)
	}
	images := must(fashion.Test())
	images.Name = "fashion"
	return append(sets, images), true
}

// drawn returns up to 1500 of the rows.
func drawn(data *dataset.Data, repeat int) *dataset.Data {
	rows := rand.New(rand.NewPCG(freshSeed, uint64(repeat))).Perm(len(data.Y))
	return must(data.Rows(rows[:min(len(rows), 1500)]))
}

func fewLabelLearners() []simlearn.Learner {
	return []simlearn.Learner{mixture.Default(), jsl.Default(), baseline.Poisson()}
}

var fewLabelColumns = []string{"`mixture`", "`jsl`", "`poisson`", "logistic regression", "`SVC`", "extra trees"}

// accuraciesOn gives every method the same labels, and tunes none.
func accuraciesOn(ctx context.Context, p *peers, split *dataset.Split) (accuracies []float64) {
	for _, learner := range fewLabelLearners() {
		accuracies = append(accuracies, must(simlearn.Accuracy(ctx, must(learner.Fit(ctx, split.Train)), split.Test)))
	}
	p.loadSplit(split)
	return append(accuracies, p.ask(request{Task: "sklearn_few", Counts: split.Train.Name == "basehock"}).Accuracies...)
}

// scoreSheet has each set's accuracies, by repeat and then method.
type scoreSheet [][][]float64

// row gives each method's mean, and the mixture's lead over the best peer with a 95% interval over the repeats.
func (s scoreSheet) row(title string) {
	byMethod := make([][]float64, len(fewLabelColumns))
	cells, best := []string{title}, len(fewLabelLearners())
	for method := range byMethod {
		byMethod[method] = make([]float64, len(s[0]))
		for _, set := range s {
			for repeat, accuracies := range set {
				byMethod[method][repeat] += 100 * accuracies[method] / float64(len(s))
			}
		}
		cells = append(cells, fmt.Sprintf("%.1f", stat.Mean(byMethod[method], nil)))
		if method > best && stat.Mean(byMethod[method], nil) > stat.Mean(byMethod[best], nil) {
			best = method
		}
	}
	leads := floats.SubTo(byMethod[0], byMethod[0], byMethod[best])
	count := float64(len(leads))
	reach := distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975) * stat.StdErr(stat.StdDev(leads, nil), count)
	row(append(cells, fmt.Sprintf("%+.1f ± %.1f", stat.Mean(leads, nil), reach))...)
}

func sheetTable(title string) {
	table(slices.Concat([]string{title}, fewLabelColumns, []string{"lead"})...)
}

// labelsSection counts every label.
func labelsSection(ctx context.Context, p *peers) {
	sets, found := strictSuite()
	if !found {
		return
	}
	p.start()
	sheetTable("labels a class")
	var atFive scoreSheet
	for _, labels := range []int{2, 5, 10, 20} {
		sheet := strictSheet(ctx, p, sets, labels)
		sheet.row(fmt.Sprintf("%d, all %d sets", labels, len(sheet)))
		sheet[8:].row(fmt.Sprintf("%d, the %d kept apart", labels, len(sheet[8:])))
		if labels == 5 {
			atFive = sheet
		}
	}
	sheetTable("5 labels a class")
	for i, set := range sets {
		atFive[i : i+1].row(set.Name)
	}
	sheetTable("the paper's labels, all to train on")
	for _, labels := range []int{5, 10, 20} {
		paperSheet(ctx, p, labels).row(fmt.Sprintf("%d a class, and the validation rows", labels))
	}
}

func strictSheet(ctx context.Context, p *peers, sets []*dataset.Data, labels int) (sheet scoreSheet) {
	protocol := eval.Strict(labels)
	protocol.Seed = freshSeed
	for _, set := range sets {
		if set.Name == "orl" && labels > 7 { // it has 7 training rows a class
			continue
		}
		var repeats [][]float64
		for repeat := range protocol.Repeats {
			repeats = append(repeats, accuraciesOn(ctx, p, must(protocol.Split(drawn(set, repeat), repeat))))
		}
		sheet = append(sheet, repeats)
	}
	return sheet
}

// paperSheet has the splits of docs/results.md, with the validation rows added to the training rows.
func paperSheet(ctx context.Context, p *peers, labels int) (sheet scoreSheet) {
	protocol := eval.Labels(labels)
	protocol.Repeats, protocol.Seed = 30, 2026
	sets, _ := eval.PaperSets()
	for _, set := range sets {
		var repeats [][]float64
		for repeat := range protocol.Repeats {
			split := must(protocol.Split(set, repeat))
			train := must(split.Train.WithUnlabeled(split.Validation))
			copy(train.Y[len(split.Train.Y):], split.Validation.Y)
			repeats = append(repeats, accuraciesOn(ctx, p, &dataset.Split{Train: train, Test: split.Test}))
		}
		sheet = append(sheet, repeats)
	}
	return sheet
}
