package main

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
)

func filesOfKinds() map[string]string {
	words, series, square, counts := "word,language\n", "", "", ""
	for i := range 30 {
		words += fmt.Sprintf("%s %c,%s\n", []string{"kota", "elen"}[i%2], 'a'+i/2, []string{"east", "west"}[i%2])
		series += fmt.Sprintf("%d %s0.%d5\n", i%2, strings.Repeat(fmt.Sprint(3*(i%2), ".5 "), 1+i%4), i)
		counts += fmt.Sprintf("%d %d:1 %d:1\n", i%2, 1+i%2, 100+i)
		for j := range 30 {
			square += fmt.Sprintf("%.2f,", 1-float64((i+j)%2)-math.Abs(float64(i-j))/100)
		}
		square += fmt.Sprintln(i % 2)
	}
	return map[string]string{
		"words.csv": words, "series.txt": series, "square.csv": square, "counts.svm": counts,
		"new-words.txt": "kota\nelen\n", "new-series.txt": "0.5 0.4\n3.5 3.4 0.1\n", "new-counts.svm": "0 1:1 999:1\n0 2:1\n",
		"new-square.csv": strings.Repeat("1,0,", 14) + "1,0\n" + strings.Repeat("0,1,", 14) + "0,1\n",
	}
}

func TestEveryKindFromItsFileToItsPredictions(t *testing.T) {
	inFolder(t, filesOfKinds())
	for _, c := range [][4]string{
		{"words.csv", "--objects strings --method gesl", "new-words.txt", "east west"},
		{"words.csv", "--objects strings --method knn --set metric=edit", "new-words.txt", "east west"},
		{"words.csv", "--text words --ngrams 1-2 --method sila --set scale=tfidf", "new-words.txt", "east west"},
		{"words.csv", "--text characters --method knn --pca 2", "new-words.txt", "east west"},
		{"series.txt", "--objects series --method bbs --set similarity=dtw --set band=1", "new-series.txt", "0 1"},
		{"square.csv", "--objects similarities --method bbs --set similarity=precomputed", "new-square.csv", "0 1"},
		{"counts.svm", "--sparse --method oasis", "new-counts.svm", "0 1"},
	} {
		succeed(t, "fit "+c[0]+" "+c[1]+" --out m")
		if got := strings.Join(strings.Fields(succeed(t, "predict m "+c[2])), " "); got != c[3] {
			t.Errorf("%s: it predicts %s", c[1], got)
		}
		if got := succeed(t, "neighbors m "+c[0]+" "+c[2]+" --k 2"); strings.Count(got, "\n") != 5 {
			t.Errorf("%s: the neighbours are %s", c[1], got)
		}
		if got := succeed(t, "eval "+c[0]+" "+c[1]+" --repeats 1 --test-file "+c[0]); !regexp.MustCompile(`\s(1\.000|0\.[89]\d\d)\n`).MatchString(got) {
			t.Errorf("%s: it scores %s", c[1], got)
		}
		reading, _, _ := strings.Cut(c[1], " --method")
		succeed(t, "describe "+c[0]+" "+reading)
	}
	if got := succeed(t, "fit words.csv --objects strings --method bbs --set landmarks=15 --out m"); !strings.Contains(got, "to 15 landmarks") {
		t.Errorf("the fit says %s", got)
	}
	for line, want := range map[string]string{
		"fit words.csv --method knn --out m":                         "--objects strings compares the texts",
		"fit words.csv --objects strings --method lmnn --out m":      "bbs, knn, mixture and gesl",
		"fit counts.svm --sparse --method lmnn --out m":              "leave out --sparse",
		"fit words.csv --objects trees --method knn --out m":         "strings or series or similarities",
		"fit words.csv --text words --ngrams x --method knn --out m": "as in 1-2",
	} {
		if _, stderr, status := goodsim(t, line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
}
