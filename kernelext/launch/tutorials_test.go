package launch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTutorialsRunAndMatchTheirCommittedOutputs(t *testing.T) {
	dataFolder := os.Getenv("GOODSIM_DATA")
	needRealKernel(t)
	// Numbers are left out, since rounding on another processor can send a solver to another optimum.
	wording := func(text string) string {
		return regexp.MustCompile(`cpu/\w+|[−\d.\s]+`).ReplaceAllString(text, " ")
	}
	mustShow := map[string][]string{"01-start": {
		"half-step 1: solved for α", "22.6410", "half-step 2: solved for A", "half-step 3: solved for α", "Stopped: the objective no longer falls",
		"sila-paper, step 2\n", "sila-paper, step 16000", "update 100: step 114", "impostor", "3NN     0.704 ± 0.038", "accuracy against labels<png>",
	}, "07-probe-hyperparameters": {
		"γ = 0.01\naccuracy: labeled 1.00, validation 0.85", "A scrubber: bandwidth = 0.001;", "A scrubber: similarity = gaussian;",
		"bandwidth = 0.1\naccuracy: labeled 0.93, validation 0.93", "0.796 ± 0.045",
	}, "08-your-own-data": {
		`column "soil": "clay" is text`, "pH, hardness, soil=clay, soil=sand", `dropped "id"`, "class_0, class_1, class_2",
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
			out := t.TempDir()
			if err := Render(t.Context(), RenderOptions{Out: out, Notebooks: []string{path}, Progress: t.Output()}); err != nil {
				t.Fatal(err)
			}
			fresh, committed := shown(must(os.ReadFile(filepath.Join(out, filepath.Base(path))))), shown(must(os.ReadFile(path)))
			for i := range committed {
				if fresh[i] == "" || sameData && wording(fresh[i]) != wording(committed[i]) {
					t.Errorf("cell %d shows\n%s\nbut the committed notebook has\n%s", i+1, fresh[i], committed[i])
				}
			}
			wantAll(t, string(must(os.ReadFile(filepath.Join(out, stem(path)+".html")))), "data:image/png;base64", "<table")
			wantAll(t, strings.Join(fresh, "\n"), mustShow[stem(path)]...)
		})
	}
}

func TestTutorialsAreSmallAndStartWithAQuestion(t *testing.T) {
	for _, path := range must(copyTutorials(t.TempDir()))[1:] { // the index has no code
		content := must(os.ReadFile(path))
		var notebook struct{ Cells []struct{ Source lines } }
		must(0, json.Unmarshal(content, &notebook))
		first, last := string(notebook.Cells[0].Source), string(notebook.Cells[len(notebook.Cells)-1].Source)
		if len(content) >= 1_500_000 || !strings.Contains(first, "?") || !strings.Contains(last, "Things to try") {
			t.Errorf("%s has %d bytes, starts with\n%s\nand ends with\n%s", stem(path), len(content), first, last)
		}
	}
}
