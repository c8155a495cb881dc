package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func linesOf(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestUnderACapTooMuchIsRefusedInOneLine(t *testing.T) {
	if testing.Short() {
		return // the race detector's addresses are beyond any cap
	}
	command := filepath.Join(t.TempDir(), "goodsim")
	sure(exec.CommandContext(t.Context(), "go", "build", "-o", command, ".").Output())
	inFolder(t, map[string]string{
		"each.csv": "a,b,class\n" + linesOf(20_000, func(i int) string { return fmt.Sprintf("%d,%d,c%d", i%97, i%89, i) }),
		"many.csv": "a,b,class\n" + linesOf(32_000, func(i int) string { return fmt.Sprintf("%d,%d,c%d", i%97, i%89, i%8000) }),
		"wide.csv": linesOf(40, func(i int) string {
			return strings.Repeat(fmt.Sprint(i%7, ",", i%5, ","), 7500) + []string{"a", "b"}[i%2]
		}),
		"names.csv": "name,class\n" + linesOf(30_000, func(i int) string { return fmt.Sprintf("n%d,%d", i, i%2) }),
		"long.csv":  "text,class\n" + linesOf(4000, func(i int) string { return fmt.Sprint(strings.Repeat("acgt", 400), i, ",", i%2) }),
		"tall.csv":  "a,b,class\n" + linesOf(30_000, func(i int) string { return fmt.Sprintf("%d,%d,c%d", i%197, i%189, i%3) }),
		"words.svm": linesOf(2000, func(i int) string { return fmt.Sprintf("%d %d:1", i%2, 1+250*i) }),
		"tall.svm":  linesOf(16_000, func(i int) string { return fmt.Sprintf("%d %d:1", i%2, 1+25*i) }),
		"far.svm":   linesOf(500, func(i int) string { return fmt.Sprint(i%2, " 1900000:1") }),
	})
	sure(exec.CommandContext(t.Context(), command, strings.Fields("fit --no-calibrate --out knn --method knn tall.csv")...).Output())
	t.Setenv("GOMAXPROCS", "2") // some estimates go by the threads
	const onTall = "fit --out m tall.csv --method "
	for line, want := range map[string]string{
		"fit --out m --method bbs each.csv":                    "20000 rows and 20000 classes needs about",
		"fit --out m --method logistic each.csv":               "20000 rows and 20000 classes needs about",
		"fit --out m --method mixture each.csv":                "20000 rows and 20000 classes needs about",
		"eval --method knn many.csv":                           "confusion matrix of 8000 classes, needs about",
		"fit --out m --method sila wide.csv":                   "set form=diagonal",
		"fit --out m --method sila-adaptive wide.csv":          "15000 × 15000 features, needs about",
		"fit --out m --method esila wide.csv":                  "15000 × 15000 features, needs about",
		"fit --out m --method gcosla wide.csv":                 "15000 × 15000 features, needs about",
		"describe --text one-hot names.csv":                    "30000 rows × 30000 features needs about",
		"eval --method knn --repeats 1000000 iris":             "keeping 1000000 trials needs about",
		"fit --out m --method gesl --objects strings long.csv": "the edits of 400000 pairs needs about",
		"describe far.svm":                                     "kept sparse",

		// Settings that are large for the rows.
		onTall + "lmnn --set k=20000":                                 "20000 neighbours for each of 30000 rows needs about",
		onTall + "sila --set k=10000":                                 "10000 neighbours for each of 30000 rows needs about",
		onTall + "sila --set cached=20000":                            "20000 neighbours for each of 30000 rows needs about",
		onTall + "sila-adaptive --set k=2000 --set batch_size=30000":  "2000 neighbours for each of 30000 rows needs about",
		onTall + "gcosla --set k=2000":                                "2000 neighbours for each of 30000 rows needs about",
		onTall + "scml --set k=300":                                   "300 neighbours for each of 30000 rows needs about",
		onTall + "scml --set bases=100000":                            "set fewer bases",
		onTall + "itml --set pairs=10000000":                          "set fewer pairs",
		onTall + "lsml --set pairs=10000000":                          "set fewer pairs",
		onTall + "seraph --set pairs=10000000":                        "set fewer pairs",
		onTall + "jsl --set similarity=gaussian --set landmarks=4000": "set fewer landmarks",
		"fit --out m --method knn --pca 1000 words.svm":               "1000 principal components",
		"fit --out m --method sila --set k=8000 tall.svm":             "with 8000 targets each, needs about",
		"neighbors --k 8000 knn tall.csv":                             "8000 neighbours for each of 30000 rows needs about",
	} {
		said, err := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v 4000000 && exec "$0" `+line, command).CombinedOutput()
		isRefusal := err != nil && strings.Count(string(said), "\n") == 1
		if !strings.Contains(string(said), want) || isRefusal == (want == "kept sparse") {
			t.Errorf("%s: %v: %.300s", line, err, said)
		}
	}
}
