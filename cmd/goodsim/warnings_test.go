package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func typedNA() map[string]string {
	text := "u,v,class\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d,%s\n", i*37%23, i*11%17, []string{"oak", "pine", "NA", "NA", "NA"}[i%5])
	}
	return map[string]string{"t.csv": text}
}

func wantFlagFirst(t *testing.T, text string) {
	t.Helper()
	first, _, _ := strings.Cut(text, "\n")
	if !strings.Contains(first, "Warning:") || !strings.HasSuffix(first, "--unlabeled NA") {
		t.Errorf("no warning with the flag starts:\n%s", text)
	}
	if strings.Count(text, "is kept as a class") != 1 {
		t.Errorf("the warning is not given once in:\n%s", text)
	}
}

func TestWarningsComeFirstAndNameTheFlag(t *testing.T) {
	inFolder(t, typedNA())
	for _, line := range []string{
		"describe t.csv", "fit t.csv --method knn --out m", "eval t.csv --method knn --repeats 2 --export t.md --export t.tex",
	} {
		wantFlagFirst(t, succeed(t, line))
		got := decoded[struct{ Notes, Warnings []string }](t, line)
		if len(got.Warnings) != 1 || !strings.Contains(fmt.Sprint(got.Notes), "say so with the unlabeled option") {
			t.Errorf("%s: %q", line, got)
		}
		if text := succeed(t, line+" --unlabeled NA --json"); !strings.Contains(text, `"warnings":[]`) {
			t.Error(text)
		}
	}
	succeed(t, "eval t.csv --method knn --repeats 2 --export t.md --export t.tex")
	for _, name := range []string{"t.md", "t.tex"} {
		text, _ := os.ReadFile(name)
		wantFlagFirst(t, string(text))
	}
}

func TestAModelSavedWithNoWarningsStillWarns(t *testing.T) {
	inFolder(t, typedNA())
	succeed(t, "fit t.csv --method knn --out m")
	if err := copyWithoutWarnings("m", "old"); err != nil {
		t.Fatal(err)
	}
	_, stderr, _ := goodsim(t, "predict old t.csv --unlabeled NA")
	wantFlagFirst(t, stderr)
}

// copyWithoutWarnings writes a model as the releases that stored none did.
func copyWithoutWarnings(from, to string) error {
	source, err := zip.OpenReader(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	var content strings.Builder
	w := zip.NewWriter(&content)
	for _, file := range source.File {
		part, _ := fs.ReadFile(source, file.Name)
		if file.Name == "meta.json" {
			var saved map[string]any
			_ = json.Unmarshal(part, &saved)
			meta := saved["meta"].(map[string]any)
			if meta["warnings"] == nil {
				return fmt.Errorf("no warnings are stored in %s", part)
			}
			delete(meta, "warnings")
			part, _ = json.Marshal(saved)
		}
		into, _ := w.CreateHeader(&zip.FileHeader{Name: file.Name})
		_, _ = into.Write(part)
	}
	_ = w.Close()
	return os.WriteFile(to, []byte(content.String()), 0o644)
}

func TestTheFlagsThatAnErrorEndsWithReadTheFile(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": "name,soil,v,class\nAnn,clay,1,a\nBob,clay,?,b\nCy,sand,n.d.,a\nDi,sand,3,b\nEd,,2,b\nFlo,sand,2,a\n"})
	_, stderr, _ := goodsim(t, "describe t.csv")
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	if !strings.Contains(lines[0], "3 problems") || strings.Contains(stderr, "dataset.") {
		t.Fatal(stderr)
	}
	got := decoded[map[string]any](t, "describe t.csv "+lines[len(lines)-1])
	if text := fmt.Sprint(got["features"], got["mean"]); text != "[soil=clay soil=sand v] [0.4 0.6 2]" {
		t.Error(text)
	}
}

func TestAFitWithNoLossNamesTheFlagThatMovesA(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": "u,v,class\n1,1,oak\n2,1,oak\n8,9,elm\n9,8,elm\n"})
	const line = "fit t.csv --method jsl-15 --out m"
	if got := decoded[struct{ Warnings []string }](t, line); !strings.Contains(fmt.Sprint(got), "larger γ (--set gamma=…)") {
		t.Error(got)
	}
	if text := succeed(t, line+" --set gamma=10"); strings.Contains(text, "A has not moved") {
		t.Error(text)
	}
}

func TestPredictHasNoDoubtsAboutLabelsThatItDoesNotUse(t *testing.T) {
	inFolder(t, typedNA())
	succeed(t, "fit t.csv --unlabeled NA --method knn --out m")
	if _, stderr, _ := goodsim(t, "predict m t.csv"); strings.Contains(stderr, "kept as a class") {
		t.Error(stderr)
	}
}

func TestAModelThatGivesOneClassSaysSoOnce(t *testing.T) {
	text := "u,class\n"
	for i := range 100 {
		text += fmt.Sprintf("%d,%s\n", i*37%50, []string{"oak", "oak", "oak", "oak", "elm"}[i/3%5]) // u tells nothing
	}
	inFolder(t, map[string]string{"t.csv": text})
	for _, method := range []string{"svm", "logistic", "rbf-svm", "knn --set k=41"} {
		for _, line := range []string{"fit t.csv --out m --method " + method, "predict m t.csv --out p.csv", "eval t.csv --repeats 2 --method " + method} {
			got := decoded[struct{ Warnings []string }](t, line)
			if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "regularise less") {
				t.Errorf("%s, with %s: %q", line, method, got)
			}
			if text := succeed(t, line); strings.Count(text, "regularise less") != 1 || !strings.HasPrefix(text, "Warning:") {
				t.Errorf("%s, with %s:\n%s", line, method, text)
			}
		}
	}
}

func TestTheBuiltInSetsRaiseNoWarningFalsely(t *testing.T) {
	inFolder(t, nil)
	for _, name := range []string{"iris", "wine", "sonar", "ionosphere", "balance"} {
		for _, line := range []string{"describe %s", "fit %s --out m --method svm --no-calibrate", "fit %s --out m --method knn", "eval %s --method jsl-15 --repeats 1"} {
			if got := decoded[struct{ Warnings []string }](t, fmt.Sprintf(line, name)); len(got.Warnings) > 0 {
				t.Errorf(line+": %q", name, got)
			}
		}
	}
}

func TestAComparisonNamesTheScaleThatSiLALacks(t *testing.T) {
	inFolder(t, nil)
	for _, method := range []string{"sila", "sila-paper", "sila-adaptive", "esila", "gcosla", "oasis"} {
		got := decoded[struct{ Warnings []string }](t, "eval wine --repeats 1 --method "+method+" --set scale=none")
		if len(got.Warnings) == 0 || !strings.Contains(got.Warnings[0], method+`", "proline"`) || !strings.HasSuffix(got.Warnings[0], "scale=standard") {
			t.Errorf("%s: %q", method, got)
		}
	}
	if got := decoded[struct{ Warnings []string }](t, "eval wine --repeats 1 --method sila --set scale=standard"); len(got.Warnings) > 0 {
		t.Error(got)
	}
}

func TestAHeaderMatchesInAnyLetterCaseUnlessThatIsAmbiguous(t *testing.T) {
	const rows = "1,9,oak\n2,8,oak\n8,2,elm\n9,1,elm\n"
	inFolder(t, map[string]string{"t.csv": "len,wid,class\n" + rows, "upper.csv": "WID,Len\n9,1\n1,9\n", "twice.csv": "WID,Wid,len\n9,1,1\n"})
	succeed(t, "fit t.csv --method knn --set k=1 --out m")
	if got := succeed(t, "predict m upper.csv"); got != "oak\nelm\n" {
		t.Error(got)
	}
	if _, stderr, _ := goodsim(t, "predict m twice.csv"); !strings.Contains(stderr, `column "wid" is missing`) {
		t.Error(stderr)
	}
}

func TestAnErrorDoesNotCallItsOwnAdviceTheGuessedLabel(t *testing.T) {
	var rows strings.Builder
	for i := range 24 {
		fmt.Fprintf(&rows, "%c,%d,%d,%d\n", "KMT"[i%3], i%5, i%7, 6+i%4)
	}
	inFolder(t, map[string]string{"letters.data": rows.String()})
	if _, said, _ := goodsim(t, "describe letters.data"); !strings.Contains(said, "--label 'column 1'") || strings.Contains(said, "taken to be") {
		t.Error(said)
	}
}
