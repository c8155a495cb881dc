package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Like rows have nearly the same u, and any v.
func linkedFiles() map[string]string {
	rows, pairs, triplets := "name,u,v\n", "a,b,same\n", "anchor,positive,negative\n"
	for i := range 40 {
		rows += fmt.Sprintf("r%d,%d.1,%d\n=s%d,%d.2,%d\n", i, i, i*37%100, i, i, i*61%100)
		pairs += fmt.Sprintf("r%d,=s%d,1\nr%d,=s%d,0\n", i, i, i, i^2)
		triplets += fmt.Sprintf("r%d,=s%d,r%d\n", i, i, i^2)
	}
	return map[string]string{"rows.csv": rows, "pairs.csv": pairs, "triplets.csv": triplets, "ask.csv": "b,a\nr1,=s1\nr1,r30\n"}
}

func TestLearnFromPairsThenSearchMatchAndEmbed(t *testing.T) {
	inFolder(t, linkedFiles())
	for _, from := range []string{"--pairs pairs.csv", "--triplets triplets.csv"} {
		succeed(t, "fit rows.csv --id name --method rca --set ridge=0.00001 --out m "+from)
		if got := succeed(t, "neighbors m rows.csv --id name --k 1"); !strings.Contains(got, "\nr7,1,15,'=s7,,") || strings.Count(got, "\n") != 81 {
			t.Errorf("the neighbours are %s", got)
		}
		if got := decoded[map[string]any](t, "match m rows.csv --id name --pairs ask.csv"); fmt.Sprint(got["same"]) != "[true false]" {
			t.Errorf("the matches are %v", got)
		}
	}
	if got := decoded[map[string]any](t, "match m rows.csv --id name --pairs pairs.csv"); got["auc"] != 1.0 {
		t.Errorf("the matches are %v", got)
	}
	succeed(t, "transform m rows.csv --id name --out z.csv")
	if got, _ := os.ReadFile("z.csv"); !strings.HasPrefix(string(got), "id,z1,z2\nr0,") {
		t.Errorf("the embedding is %s", got)
	}
	succeed(t, "fit iris --method sila-paper --set form=full --out sila --no-calibrate")
	for line, want := range map[string]string{
		"transform sila iris --out s.npy":                               "not symmetric",
		"transform m rows.csv --id name --out rows.csv":                 "rows.csv",
		"predict m rows.csv --id name":                                  "no labels",
		"fit rows.csv --id name --pairs pairs.csv --out m --method svm": "gcosla, itml",
		"eval iris --measure f1 --method knn":                           "the measures are",
	} {
		if _, stderr, status := goodsim(t, line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
}

func TestEvalGoesByTheMeasuresAsked(t *testing.T) {
	inFolder(t, linkedFiles())
	for line, want := range map[string]string{
		"eval rows.csv --id name --pairs pairs.csv":       "pair-accuracy",
		"eval rows.csv --id name --triplets triplets.csv": "triplet-accuracy",
		"eval iris --pair-counts 20,40":                   "auc",
		"eval iris --measure map@r,accuracy":              "map@r",
	} {
		got := decoded[struct{ Results []map[string]any }](t, line+" --method rca --repeats 2")
		if value, _ := got.Results[0][want].(float64); value <= 0.5 {
			t.Errorf("%s: %s is %v", line, want, got.Results[0][want])
		}
	}
}

func TestALongListOfNeighboursHasOneHeaderAndEveryLine(t *testing.T) {
	inFolder(t, nil)
	succeed(t, "fit iris --method knn --out m --no-calibrate")
	lines := strings.Split(strings.TrimSuffix(succeed(t, "neighbors m iris --k 100"), "\n"), "\n")
	if len(lines) != 1+150*100 || lines[0] != "query,rank,row,id,label,score" {
		t.Fatalf("%d lines, beginning with %q", len(lines), lines[0])
	}
	for at, line := range lines[1:] {
		if !strings.HasPrefix(line, fmt.Sprintf("%d,%d,", at/100, 1+at%100)) {
			t.Fatalf("line %d is %q", at+2, line)
		}
	}
}
