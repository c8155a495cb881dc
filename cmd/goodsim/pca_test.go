package main

import (
	"slices"
	"strings"
	"testing"
)

func TestAPCAGoesBeforeAMethodInEveryCommand(t *testing.T) {
	inFolder(t, map[string]string{
		"train.csv": "a,b,c,class\n0,0,1,low\n1,1,0,low\n2,1,1,low\n20,21,0,high\n22,20,1,high\n",
		"new.csv":   "c,b,a\n1,1,?\n0,21,?\n",
	})
	fitted := decoded[struct {
		Notes []string
		Stop  string
	}](t, "fit --method logistic --pca 1 --out m.model train.csv")
	if !strings.Contains(strings.Join(fitted.Notes, ";"), "a PCA comes first") || fitted.Stop != "converged" {
		t.Errorf("got %+v", fitted)
	}
	if got := decoded[struct{ Labels []string }](t, "predict --missing mean m.model new.csv"); !slices.Equal(got.Labels, []string{"low", "high"}) {
		t.Errorf("got %v", got.Labels)
	}

	type scores []struct{ Accuracy float64 }
	const protocol = " --labels 10 --repeats 2 "
	plain := decoded[struct{ Results scores }](t, "eval --method knn"+protocol+"sonar").Results[0]
	reduced := decoded[struct{ Results scores }](t, "eval --method knn --pca 3"+protocol+"sonar").Results[0]
	succeed(t, "sweep plan --method knn --pca 9 --over pca=2,3"+protocol+"grid sonar")
	if swept := decoded[struct{ Cells scores }](t, "sweep run grid").Cells; reduced == plain || swept[1] != reduced || swept[0] == reduced {
		t.Errorf("without a PCA %v, with one %v, and in a sweep %v", plain, reduced, swept)
	}
	if _, stderr, status := goodsim(t, "eval --method knn --pca 0 iris"); status != 2 || !strings.Contains(stderr, "--pca is 0") {
		t.Errorf("got the status %d and %s", status, stderr)
	}
}
