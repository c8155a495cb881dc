package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// visits has two rows a patient, a label on the first 40, and a gap in row 50.
func visits(from, to int) string {
	text := "code,patient,u,v,class\n"
	for i := from; i < to; i++ {
		u, class := fmt.Sprintf("%.2f", float64(i%2*3)+float64(i*7%10)/9), []string{"no", "yes"}[i%2]
		if 40 <= i && i < 60 {
			class = ""
		}
		if i == 50 {
			u = "NA"
		}
		text += fmt.Sprintf("%03d,p%d,%s,%d.5,%s\n", i, i/2, u, i*3%7, class)
	}
	return text
}

func TestFromAFileToPredictionsWithIDs(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": visits(0, 60)})
	const reading = " t.csv --id code --group patient --missing drop"
	if text := succeed(t, "fit"+reading+" --method mixture --class-weight balanced --out m"); !strings.Contains(text, "calibrated on 40") {
		t.Error(text)
	}
	if _, stderr, _ := goodsim(t, "describe t.csv --id code --group patient"); !strings.Contains(stderr, "\n--id code --group patient --missing mean") {
		t.Errorf("the way out is %s", stderr)
	}
	succeed(t, "predict m"+reading+" --out p.csv")
	content, _ := os.ReadFile("p.csv")
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	if len(lines) != 61 || !strings.HasPrefix(lines[51], "050,52,,") || !strings.HasPrefix(lines[52], "051,53,yes,0.9") {
		t.Errorf("it wrote %s", content)
	}
	p := decoded[struct {
		IDs           []string
		Probabilities [][]float64
	}](t, "predict m"+reading)
	if p.IDs[50] != "050" || p.Probabilities[50] != nil || p.Probabilities[51][1] < 0.9 {
		t.Errorf("got %v", p)
	}
	s := decoded[struct {
		IDs         []string
		Rows, Lines []int
	}](t, "suggest m"+reading+" --count 99")
	for at, row := range s.Rows {
		if row < 40 || s.IDs[at] != fmt.Sprintf("%03d", row) || s.Lines[at] != row+2 {
			t.Errorf("it suggests %v", s)
		}
	}
	if plain := decoded[struct{ Calibration struct{ Calibrated bool } }](t, "fit"+reading+" --method svm --no-calibrate --out m"); plain.Calibration.Calibrated || len(s.Rows) != 19 {
		t.Errorf("it calibrated, or suggested %d rows", len(s.Rows))
	}
}

func TestTheStrictProtocolAndATestFile(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": visits(0, 40), "test.csv": visits(60, 70)})
	for flags, want := range map[string]string{
		"--strict":                      "each with 12 test rows",
		"--strict --test-file test.csv": "the 10 of test.csv",
		"--validation 0.2":              "labels, with validation",
	} {
		if text := succeed(t, "eval t.csv --id code --group patient --method svm --labels 5 --repeats 2 "+flags); !strings.Contains(text, want) || strings.Contains(text, "with validation") == strings.Contains(flags, "strict") {
			t.Errorf("%s: %s", flags, text)
		}
	}
	for line, want := range map[string]string{
		"eval iris --strict --method knn --validation 0.2":                                "cannot go together",
		"eval t.csv --id code --group patient --test-file t.csv --method knn":             "is in both",
		"fit iris --out m --method knn --class-weight rose=2":                             `no class "rose"`,
		"predict m t.csv --out t.csv":                                                     "would overwrite",
		"eval t.csv --id code --drop patient --test-file test.csv --folds 3 --method knn": "cannot go together",
	} {
		if _, stderr, status := goodsim(t, line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", line, stderr)
		}
	}
}
