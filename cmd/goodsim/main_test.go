package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"
)

// inFolder moves to a new folder that holds the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func goodsim(t *testing.T, line string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = run(t.Context(), strings.Fields(line), console{&out, &errs})
	return out.String(), errs.String(), status
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	stdout, stderr, status := goodsim(t, line)
	if status != 0 || stderr != "" && !strings.HasPrefix(stderr, "Warning: ") {
		t.Fatalf("goodsim %s: status %d, %s", line, status, stderr)
	}
	return stdout
}

func decoded[T any](t *testing.T, line string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, line+" --json")), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

const train = "id;kind;u;v\n1;a;1,5;0\n2;a;2;1\n3;b;0;2\n4;b;0,5;3\n5;;1;4\n"

func TestDescribe(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": train})
	got := decoded[map[string]any](t, "describe t.csv --label kind")
	if text := fmt.Sprint(got["rows"], got["features"], got["classes"], got["unlabeled"], got["mean"]); text != "5 [u v] map[a:2 b:2] 1 [1 2]" {
		t.Error(text)
	}
	if text := succeed(t, "describe --label=2 --separator semicolon t.csv"); !strings.Contains(text, `dropped "id"`) || !strings.Contains(text, "a: 2, b: 2") {
		t.Error(text)
	}
}

func TestRelabelMergesAndUnlabels(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": "u,class\n1.5,Oak\n2,oak\n7,elm\n4,unsure\n"})
	got := decoded[map[string]any](t, "describe t.csv --relabel Oak=oak,unsure=")
	if text := fmt.Sprint(got["classes"], got["unlabeled"]); text != "map[elm:1 oak:2] 1" {
		t.Error(text)
	}
}

func TestFitThenPredict(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": train, "new.csv": "note,v,u\nfirst,2.5,0.1\nsecond,0.2,1.8\n"})
	for method, key := range map[string]string{"jsl": "objective", "bbs": "objective", "sila": "updates", "sila-paper": "updates", "esila": "updates", "svm": "objective", "knn --set k=1": "seconds"} {
		fitted := decoded[map[string]any](t, "fit t.csv --label kind --out m --method "+method)
		if _, isNumber := fitted[key].(float64); !isNumber || !strings.HasPrefix(fitted["backend"].(string), "cpu/") {
			t.Errorf("%s: %v", method, fitted)
		}
		if text, result := succeed(t, "predict m new.csv"), decoded[map[string]any](t, "predict m new.csv"); text != "b\na\n" || fmt.Sprint(result["labels"]) != "[b a]" {
			t.Errorf("%s predicted %q and %v", method, text, result)
		}
	}
	if text := succeed(t, "fit iris --method jsl-15 --out m"); !strings.Contains(text, "Stopped: ") || strings.Count(succeed(t, "predict m iris"), "\n") != 150 {
		t.Error(text)
	}
}

func TestMissingValuesAndTextColumns(t *testing.T) {
	inFolder(t, map[string]string{
		"t.csv":   "size,colour,class\n0,red,a\n1,red,a\n9,red,b\n30,blue,c\n?,blue,c\n",
		"new.csv": "colour,size\nred,0\nred,NA\ngreen,1\n",
	})
	got := decoded[map[string]any](t, "describe t.csv --text one-hot --missing mean")
	if text := fmt.Sprint(got["features"], got["mean"]); text != "[size colour=blue colour=red] [10 0.4 0.6]" {
		t.Error(text)
	}
	for _, scale := range []string{"none", "standard"} {
		succeed(t, "fit t.csv --one-hot colour --missing drop --out m --method knn --set k=1 --set metric=euclidean --set scale="+scale)
		// The training mean of size is 10, where that of new.csv is 0.5.
		if filled, dropped := succeed(t, "predict m new.csv --missing mean"), succeed(t, "predict m new.csv --missing drop"); filled != "a\nb\na\n" || dropped != "a\n\na\n" {
			t.Errorf("under the scale %s: predicted %q and %q", scale, filled, dropped)
		}
	}
}

func TestEveryFormatInEveryCommand(t *testing.T) {
	files := map[string]string{"t.arff": "@relation r\n@attribute v real\n@attribute class {0,1}\n@data\n1,0\n5,1\n6,1\n2,0\n"}
	for _, name := range []string{"plain.npy", "positional.npz", "from0.svm", "from1.svm", "pandas.xlsx", "parts.npz", "typed.xlsx"} {
		content, err := os.ReadFile("../../simlearn/dataset/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	inFolder(t, files)
	for source, want := range map[string]string{
		"t.arff": "0 1 1 0", "plain.npy": "0 1 1 0", "positional.npz": "0 1 1 0", "from0.svm": "0 1 1 0", "from1.svm --format libsvm": "0 1 1 0",
		"parts.npz --array x_test": "1 0 0 1", "pandas.xlsx": "a bé bé a", "typed.xlsx --sheet Data --drop day": "a bé bé a",
	} {
		if rows := decoded[struct{ Rows int }](t, "describe "+source).Rows; rows != 4 {
			t.Errorf("%s has %d rows", source, rows)
		}
		succeed(t, "fit --method knn --set k=1 --set metric=euclidean --out m "+source)
		if got := strings.Join(strings.Fields(succeed(t, "predict m "+source)), " "); got != want {
			t.Errorf("%s: predicted %s, want %s", source, got, want)
		}
		succeed(t, "eval --method knn --no-tune --folds 2 "+source)
	}
}

// With x = ±1 as rows and landmarks, the best α under ‖α‖₁ ≤ 1/4 gives both rows a margin of 1/4.
func TestTheObjectiveOfAProblemSolvedByHand(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": "x,class\n1,a\n-1,b\n"})
	got := decoded[struct{ Objective float64 }](t, "fit t.csv --out m --method bbs --set similarity=bilinear --set gamma=4 --set scale=none --set landmarks=all")
	if math.Abs(got.Objective-1.5) > 1e-12 {
		t.Error(got.Objective)
	}
}

func TestEval(t *testing.T) {
	type results struct {
		Results []struct {
			Method   string
			Labels   int
			Accuracy float64
			CI95     *float64
			Trials   []struct{ Chosen string }
		}
	}
	got := decoded[results](t, "eval iris --method jsl-15,knn --labels 5,all --repeats 3 --set k=1 --set gamma=0.01").Results
	var order []string
	for _, r := range got {
		if order = append(order, fmt.Sprint(r.Method, " ", r.Labels)); r.Accuracy < 0.7 || r.Accuracy > 1 || r.CI95 == nil || len(r.Trials) != 3 {
			t.Errorf("got %+v", r)
		}
	}
	if fmt.Sprint(order) != "[jsl-15 5 jsl-15 0 knn 5 knn 0]" || !strings.HasPrefix(got[0].Trials[0].Chosen, "lambda=") {
		t.Errorf("got %+v; a setting that is given must not be tuned", got)
	}
	if once := decoded[results](t, "eval iris --method bbs --repeats 1 --no-tune").Results[0]; once.CI95 != nil || once.Trials[0].Chosen != "" {
		t.Errorf("got %+v", once)
	}
	if a, b := succeed(t, "eval sonar --method knn"), succeed(t, "eval sonar --method knn --seed 2"); a == b || a != succeed(t, "eval sonar --method knn --seed 1") {
		t.Error("the seed must decide the splits")
	}
}

func TestHelpAndDoctor(t *testing.T) {
	for line, want := range map[string]string{"--help": "describe", "help fit": "--set k=5", "lab -h": "--no-browser", "doctor": "vector path"} {
		if text := succeed(t, line); !strings.Contains(text, want) {
			t.Errorf("%s: %s", line, text)
		}
	}
}

func TestMistakesGoToStandardError(t *testing.T) {
	inFolder(t, map[string]string{"t.csv": train, "u.csv": "u,class\n1,a\n"})
	succeed(t, "fit t.csv --label kind --method knn --out m")
	for line, want := range map[string]string{
		"":                                "no command",
		"fir":                             "the commands are lab, render",
		"describe":                        "goodsim describe DATA",
		"describe iris --colour":          "unknown flag: --colour",
		"describe irs":                    "no built-in set (balance,",
		"describe iris --drop 1":          "do not apply",
		"describe t.csv":                  `column "kind": "a" is text`,
		"describe t.csv --separator many": "one character",
		"describe t.csv --label kind --limit rows=4": "5 rows, which is over the limit rows=4",
		"describe t.csv --limit row=4":               "the limits are bytes, line_bytes,",
		"describe t.csv --limit rows=0":              "a whole number from 1",
		"describe t.csv --missing zero":              "it must be drop or mean",
		"render":                                     "--out",
		"fit iris --out x":                           "name a method",
		"fit iris --method svn --out x":              "the methods are jsl,",
		"fit iris --method knn":                      "--out",
		"fit iris --method knn,jsl --out x":          "one method",
		"fit iris --method knn --out no/x":           "no such file",
		"fit iris --method knn --out .":              "name a file",
		"fit t.csv --method knn --out ./t.csv":       "would overwrite the data",
		"fit u.csv --method knn --out x":             "only one class",
		"eval iris --method knn --set k":             "has no value",
		"eval iris --method knn --set kk=1":          "its settings are label, k,",
		"eval iris --method jsl,knn --set k=x":       "a whole number",
		"eval iris --method sila --set form=x":       "one of diagonal, symmetric, full",
		"eval iris --method jsl --set gamma=-1":      "gamma is -1",
		"eval iris --method knn --labels 0":          "at least 1, or all",
		"eval iris --method knn --labels 99":         `class "setosa" of iris has 50 rows`,
		"predict t.csv t.csv":                        "not a goodsim file",
		"predict m u.csv":                            `column "v" is missing`,
	} {
		if stdout, stderr, status := goodsim(t, line); status == 0 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("goodsim %s: status %d, %q, %q; want %q", line, status, stdout, stderr, want)
		}
	}
}

func TestNoCommandReplacesAFileOfAnotherKind(t *testing.T) {
	const mine = "id,a,class\n1,2,x\n"
	inFolder(t, map[string]string{"mine.csv": mine, "empty": ""})
	succeed(t, "fit iris --method knn --out empty")
	succeed(t, "sweep plan --method knn --over k=1,3 --repeats 1 folder iris")
	for i, line := range []string{
		"fit iris --method knn --out", "predict empty iris --out", "transform empty iris --out",
		"eval iris --method knn --repeats 1 --export", "sweep run folder --export",
	} {
		var said strings.Builder
		status := run(t.Context(), strings.Fields(line+" mine.csv"), console{io.Discard, &said})
		if status != 2 || !strings.Contains(said.String(), "a file that is no") || string(sure(os.ReadFile("mine.csv"))) != mine {
			t.Errorf("%s ends with %d and says %s", line, status, &said)
		}
		for range 2 { // its own file it does replace
			succeed(t, fmt.Sprintf("%s own%d.csv", line, i))
		}
	}
}

func TestDoubtsAboutAFitAreSaid(t *testing.T) {
	inFolder(t, nil)
	for line, want := range map[string]string{
		"iris --method jsl --set gamma=1e12": "gives every labeled row the class",
		"wine --method sila":                 "set scale=standard",
	} {
		if got := succeed(t, "fit --no-calibrate --out m "+line); !strings.Contains(got, want) {
			t.Errorf("%s says %s", line, got)
		}
	}
}
