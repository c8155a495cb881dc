package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cellKind is a cell to time, with what a kernel must know first.
type cellKind struct{ name, commands, declarations, body string }

func cellKinds() []cellKind {
	const nb = "import nb \"github.com/goodsim/goodsim/kernelext\"\n"
	const fashion = "import (\"github.com/goodsim/goodsim/simlearn/dataset\"; \"github.com/goodsim/goodsim/simlearn/dataset/fashion\")\n"
	const bareImports = `import ("bytes"; "github.com/janpfeifer/gonb/gonbui"; "gonum.org/v1/plot"; "gonum.org/v1/plot/plotter"; "gonum.org/v1/plot/vg")`
	const barePlot = `p := plot.New()
line, _ := plotter.NewLine(plotter.XYs{{0, 1}, {1, 3}, {2, 2}})
p.Add(line)
picture, _ := p.WriterTo(6*vg.Inch, 4*vg.Inch, "png")
var png bytes.Buffer
picture.WriteTo(&png)
gonbui.DisplayPng(png.Bytes())
gonbui.Sync()`
	// Stock GoNB links with symbols, and lets each cell's go get use the network.
	const stock, tuned = "%goflags -ldflags=\n%noautoget\n!*go get .", "%goflags -ldflags=-s\n%autoget"
	return []cellKind{
		{"one gonum line plot, with stock GoNB's settings", stock, bareImports, barePlot},
		{"the same in goodsim's kernel", tuned, bareImports, barePlot},
		{"a JSL half-step on Ionosphere, shown in three panels", tuned, nb + `import ("github.com/goodsim/goodsim/simlearn/dataset"; "github.com/goodsim/goodsim/simlearn/jsl")
var run = nb.Keep("run", jsl.Default(), nb.Must(nb.Must(dataset.Load("ionosphere")).Split(dataset.FewLabels(60))))`, "nb.Show(run.Step())"},
		{"a SiLA row on Letter, shown with its accuracy on 4000 rows", tuned, nb + `import ("github.com/goodsim/goodsim/simlearn/dataset"; "github.com/goodsim/goodsim/simlearn/sila")
var run = nb.Keep("run", sila.Default(), nb.Must(nb.Must(dataset.Load("letter")).Split(dataset.FirstRows(0.8))))`, "nb.Show(run.Step())"},
		{"a JSL half-step on Fashion-5k with 60 labels a class, shown as images", tuned, nb + fashion + `import "github.com/goodsim/goodsim/simlearn/jsl"
var run = nb.Keep("run", jsl.Default(), nb.Must(nb.Must(fashion.Train()).Split(dataset.FewLabels(60))))`, "nb.Show(run.Step())"},
		{"a SiLA row on Fashion-5k, shown with its spectrum and its accuracy on 1000 rows", tuned, nb + fashion + `import "github.com/goodsim/goodsim/simlearn/sila"
var run = nb.Keep("run", sila.Default(), nb.Must(nb.Must(fashion.Train()).Split(dataset.FirstRows(0.8))))`, "nb.Show(run.Step())"},
	}
}

// cellsSection times cells in real GoNB, from the end of one to the end of the next.
// An edited cell must be linked again, and an unchanged one need not be.
func cellsSection(ctx context.Context, _ *peers) {
	const rounds, repeats = 4, 3
	kinds := cellKinds()
	var sources []string
	for round := range rounds {
		for k, kind := range kinds {
			sources = append(sources, "%reset")
			for i := range 1 + 2*repeats {
				source := fmt.Sprintf("%%%%\n%s\nfmt.Println(\"stamp\", %d, %d, time.Now().UnixNano())", kind.body, k, 100*round+min(i, repeats))
				if i == 0 {
					// Each round has a run of its own, as one that has converged would take no more steps.
					declarations := strings.Replace(kind.declarations, `"run"`, fmt.Sprintf(`"run %d"`, round), 1)
					source = "import (\"fmt\"; \"time\")\n" + declarations + "\n" + source
				} else {
					source = kind.commands + "\n" + source
				}
				sources = append(sources, source)
			}
		}
	}
	stamps := regexp.MustCompile(`stamp (\d+) (\d+) (\d{15,})`).FindAllStringSubmatch(render(ctx, sources), -1)
	require(len(stamps) == rounds*len(kinds)*(1+2*repeats), "only %d cells reported their time", len(stamps))
	number := func(i, field int) int { return must(strconv.Atoi(stamps[i][field])) }
	edited, unchanged := make([][]float64, len(kinds)), make([][]float64, len(kinds))
	for i := range stamps {
		if number(i, 2)%100 == 0 {
			continue // the first cell after a reset is not warm
		}
		times := &edited[number(i, 1)]
		if number(i, 2) == number(i-1, 2) {
			times = &unchanged[number(i, 1)]
		}
		*times = append(*times, float64(number(i, 3)-number(i-1, 3))/1e9)
	}
	table("a warm cell, median of 12", "after an edit", "against rows 1 to 3", "run again", "against rows 1 to 3")
	for k, kind := range kinds {
		cells := []string{kind.name}
		for _, times := range [][][]float64{edited, unchanged} {
			own := median(times[k])
			var ratios []string
			for _, other := range times[:3] {
				ratios = append(ratios, digits(own/median(other), 2)+"×")
			}
			cells = append(cells, duration(own), strings.Join(ratios, ", "))
		}
		row(cells...)
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// render runs cells with the goodsim command, and returns the finished notebook.
func render(ctx context.Context, sources []string) string {
	folder := must(os.MkdirTemp("", "goodsim-cells"))
	defer func() { check(os.RemoveAll(folder)) }()
	var cells []map[string]any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "outputs": []int{}, "execution_count": nil, "metadata": struct{}{}})
	}
	path := filepath.Join(folder, "cells.ipynb")
	check(os.WriteFile(path, must(json.Marshal(map[string]any{"cells": cells, "metadata": struct{}{}, "nbformat": 4, "nbformat_minor": 4})), 0o644))
	said, err := exec.CommandContext(ctx, "go", "run", "./cmd/goodsim", "render", "--out", folder, path).CombinedOutput()
	require(err == nil, "%s", said)
	return string(must(os.ReadFile(path)))
}
