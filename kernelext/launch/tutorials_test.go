package launch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// tutorial is a stored notebook, by the parts that the tests look at.
type tutorial struct {
	opening, closing string   // the first and the last cell
	code             []string // the code cells
	exercises        []string // the cells between the heading "Exercises" and the closing one
}

func readTutorial(content []byte) (read tutorial) {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source lines
		}
	}
	must(0, json.Unmarshal(content, &notebook))
	last := len(notebook.Cells) - 1
	read.opening, read.closing = string(notebook.Cells[0].Source), string(notebook.Cells[last].Source)
	inExercises := false
	for _, c := range notebook.Cells[:last] {
		if c.Type == "code" {
			read.code = append(read.code, string(c.Source))
		}
		if inExercises {
			read.exercises = append(read.exercises, string(c.Source))
		}
		inExercises = inExercises || strings.Contains(string(c.Source), "## Exercises")
	}
	return read
}

// An answer is one cell to type, and then what it shows. It starts with %%, so it declares
// nothing that could change the tutorial or another answer.
var foldedAnswer = regexp.MustCompile("(?s)\n\n<details><summary>Answer</summary>\n\n```go\n(%%\n[^`]+)\n```\n\n\\S.*\n\n</details>$")

// answers returns the code of each exercise's answer, and fails the test for one that has none.
func (n tutorial) answers(t *testing.T) (code []string) {
	t.Helper()
	if len(n.exercises) == 0 {
		t.Error("there are no exercises")
	}
	for _, exercise := range n.exercises {
		if found := foldedAnswer.FindStringSubmatch(exercise); found != nil {
			code = append(code, found[1])
		} else {
			t.Errorf("this exercise has no folded answer that starts with %%%% and says what it shows:\n%s", exercise)
		}
	}
	return code
}

// A frame's error shows in that frame alone, and does not fail its cell.
var failedFrame = regexp.MustCompile(`<strong>Error: [^<]*`)

// Each tutorial's answers run after its cells, in the same kernel.
func TestTutorialsAndTheirAnswersRun(t *testing.T) {
	dataFolder := os.Getenv("GOODSIM_DATA")
	needRealKernel(t)
	// Numbers are left out, since rounding on another processor can send a solver to another optimum.
	wording := func(text string) string {
		return regexp.MustCompile(`cpu/\w+|[−\d.\s]+`).ReplaceAllString(text, " ")
	}
	mustShow := map[string][]string{"01-start": {
		"learned: 100% correct", "half-step 1: solved for α", "22.6410", "half-step 2: solved for A", "half-step 3: solved for α", "Stopped: the objective no longer falls",
		"sila-paper, step 2\n", "sila-paper, step 16000", "update 100: step 114", "impostor", "3NN      0.706 ± 0.041", "10 + 53 = 63", "accuracy against labels<png>",
	}, "07-probe-hyperparameters": {
		"γ = 0.1accuracy: labeled 0.93, validation 0.93", "A scrubber: bandwidth = 0.001;", "A scrubber: lambda = 0.01;", "A scrubber: similarity = gaussian;",
		"bandwidth = 0.1accuracy: labeled 0.93, validation 0.93", "0.796 ± 0.045",
	}, "08-your-own-data": {
		"there are 2 problems", "cask=oak, cask=steel", `ids: "id"`, "calibrated on 26 held-out labels", "w0  2     class_0", "5 rows to label next",
	}, "09-wide-data": {
		"28 × 28 images", "the heaviest landmarks", "diagonal of A after half-step 2, less its start", "what sets them apart",
		"The plain cosine gets 0.817", "the spectrum", "principal components (the first 10 of 32)", "accuracy against labels<png>",
	}}
	for _, path := range must(copyTutorials(t.TempDir()))[1:] { // the index has no code
		t.Run(stem(path), func(t *testing.T) {
			sameData := true
			if stem(path) == "05-reproduce" { // committed with Liver and Pima, though it runs without them
				t.Setenv("GOODSIM_DATA", dataFolder)
				if sameData = dataFolder != ""; !sameData {
					t.Log("without Liver and Pima in GOODSIM_DATA, its outputs are not compared with the committed ones")
				}
			} else {
				t.Parallel()
			}
			content, out := must(os.ReadFile(path)), t.TempDir()
			stored := readTutorial(content)
			answered := writeNotebook(filepath.Join(out, filepath.Base(path)), append(stored.code, stored.answers(t)...)...)
			if err := Render(t.Context(), RenderOptions{Out: out, Notebooks: []string{answered}, Progress: t.Output()}); err != nil {
				t.Fatal(err)
			}
			rendered := must(os.ReadFile(answered))
			fresh, committed := shown(rendered), shown(content)
			for i := range committed {
				if fresh[i] == "" || sameData && wording(fresh[i]) != wording(committed[i]) {
					t.Errorf("cell %d shows\n%s\nbut the committed notebook has\n%s", i+1, fresh[i], committed[i])
				}
			}
			if i := slices.Index(fresh[len(committed):], ""); i >= 0 {
				t.Errorf("the answer to exercise %d shows nothing", i+1)
			}
			for _, problem := range failedFrame.FindAll(rendered, -1) {
				t.Errorf("a frame of a scrubber failed: %s", problem)
			}
			wantAll(t, string(must(os.ReadFile(filepath.Join(out, stem(path)+".html")))), "data:image/png;base64", "<table")
			wantAll(t, strings.Join(fresh, "\n"), mustShow[stem(path)]...)
		})
	}
}

func TestStoredTutorialsAreFitToRead(t *testing.T) {
	const (
		mostBytes   = 2_000_000
		mostColumns = 100 // what a cell shows in a window of 1280 pixels, beside the file browser
	)
	link := regexp.MustCompile(`\]\(([^)]+)\)`)
	paths := must(copyTutorials(t.TempDir()))
	index := readTutorial(must(os.ReadFile(paths[0]))).opening
	for _, path := range paths[1:] {
		t.Run(stem(path), func(t *testing.T) {
			content := must(os.ReadFile(path))
			stored := readTutorial(content)
			wantAll(t, index, "]("+filepath.Base(path)+")")
			if len(content) >= mostBytes {
				t.Errorf("it has %d bytes", len(content))
			}
			if !strings.Contains(stored.opening, "?") {
				t.Errorf("it starts with no question:\n%s", stored.opening)
			}
			for _, source := range append(stored.code, stored.answers(t)...) {
				for line := range strings.SplitSeq(source, "\n") {
					if utf8.RuneCountInString(strings.ReplaceAll(line, "\t", "    ")) > mostColumns {
						t.Errorf("this line is cut off: %s", line)
					}
				}
			}
			_, next, _ := strings.Cut(stored.closing, "**Next:**")
			onward := link.FindAllStringSubmatch(next, -1)
			if len(onward) == 0 {
				t.Errorf("it ends with no link onward:\n%s", stored.closing)
			}
			for _, target := range onward {
				if target[1] == filepath.Base(path) || !exists(filepath.Join(filepath.Dir(path), target[1])) {
					t.Errorf("its link onward, %s, is no other tutorial", target[1])
				}
			}
		})
	}
}
