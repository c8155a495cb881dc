package kernelext

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/kernelext/internal/source"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

func init() {
	maps.Copy(cells, map[string]func(){
		// As a user does who moves count and leaves filled.
		"choose": func() {
			loadChoices().set("m", []pick{{assignment{"filled", "false"}, "false"}, {assignment{"count", "3"}, "2"}})
		},
		"chosen":          func() { fmt.Print(Chosen("m", mine{Shape: "o"})) },
		"chosen misspelt": func() { fmt.Print(Chosen("n", 7), Chosen("n", 8)) },
		"chosen misfit":   func() { Chosen("m", jsl.Default()) },
		"live edited":     liveCell(mine{Count: 1, Filled: true}, Choice("filled", true), Slider("count", 0, 1)),
		"live on another": liveCell(mine{Count: 2}, Choice("shape", "")),
	})
}

const (
	usingTheChoice = `Using what was chosen as "m": filled = false, count = 3.` + "\n{0 3 o false []}"
	usingTheCode   = `Nothing has been chosen as "m", so its settings are as the code gives them.` + "\n{0 0 o false []}"
)

// startKernel is as Jupyter's start, or restart, of the kernel with that id for a notebook. It lasts until the next.
func startKernel(t *testing.T, notebook, id string) kernel {
	if isMissing(notebook) {
		Check(os.WriteFile(notebook, nil, 0o644))
	}
	t.Setenv("JPY_SESSION_NAME", notebook)
	t.Setenv("GONB_JUPYTER_KERNEL_ID", id)
	return newKernel(t)
}

func TestAChoiceOutlastsItsKernelAndStaysWithItsNotebook(t *testing.T) {
	folder := t.TempDir()
	a, b := filepath.Join(folder, "a.ipynb"), filepath.Join(folder, "b.ipynb")
	startKernel(t, a, "1").want("chosen", usingTheCode)
	startKernel(t, a, "1").want("choose", "")
	k := startKernel(t, a, "2")
	k.want("chosen", usingTheChoice)
	k.want("live", noBrowser+"\nThey start from your earlier choice \"m\". As Go:\ns.Count = 3\n")
	k.want("chosen misspelt", `Nothing has been chosen as "n", so its settings are as the code gives them. `+
		`This notebook has a choice for "m".`+"\n7 8")
	if said, status := k.run("chosen misfit"); status != 1 || !strings.Contains(said, "does not fit these settings") {
		t.Error(said)
	}
	startKernel(t, b, "3").want("chosen", usingTheCode)
	startKernel(t, filepath.Join(t.TempDir(), "a.ipynb"), "4").want("chosen", usingTheCode)
	startKernel(t, a, "").want("chosen", usingTheCode) // a rendering
}

func TestAChoiceFollowsARenamedNotebook(t *testing.T) {
	for _, name := range []string{"Untitled1.ipynb", "draft.ipynb"} {
		folder := t.TempDir()
		before, after := filepath.Join(folder, name), filepath.Join(folder, "final.ipynb")
		startKernel(t, before, "1").want("choose", "")
		Check(os.Rename(before, after))
		if name != "draft.ipynb" {
			startKernel(t, before, "2").want("chosen", usingTheCode) // the next new notebook
		}
		startKernel(t, after, "1").want("chosen", usingTheChoice)
		startKernel(t, after, "3").want("chosen", usingTheChoice)
		startKernel(t, before, "4").want("chosen", usingTheCode)
	}
}

func TestEditingTheControlsKeepsAChoice(t *testing.T) {
	k := startKernel(t, filepath.Join(t.TempDir(), "a.ipynb"), "1")
	k.want("choose", "")
	said := k.want("live on another", `The earlier choice "m" has count = 3, which no control here can set.`)
	if !strings.HasSuffix(said, "returned {0 2  false []}") {
		t.Error(said)
	}
	k.want("chosen", `Using what was chosen as "m": count = 3.`)

	k.want("choose", "")
	// What was moved stays, though it is out of the new range. What was not moved follows the code.
	if said := k.want("live edited", ""); !strings.HasSuffix(said, "returned {0 3  true []}") {
		t.Error(said)
	}
	k.want("chosen", `Using what was chosen as "m": filled = true, count = 3.`)
}

func TestAChoiceThatCannotBeSavedOrReadIsSaid(t *testing.T) {
	notebook := filepath.Join(t.TempDir(), "a.ipynb")
	k := startKernel(t, notebook, "1")
	k.want("choose", "")
	Check(os.WriteFile(choicesFile(notebook), []byte("{"), 0o644))
	if said, status := k.run("chosen"); status != 1 || !strings.Contains(said, "a.ipynb.json are damaged") {
		t.Error(said)
	}

	folder := filepath.Dir(choicesFile(notebook))
	Check(os.RemoveAll(folder))
	Check(os.WriteFile(folder, nil, 0o644)) // which stops even root from writing there
	k.want("choose", "The choice lasts only until the kernel restarts")
	k.want("chosen", usingTheChoice)
}

func TestAChoiceIsSpeltAsGo(t *testing.T) {
	for want, c := range map[string]struct {
		settings       any
		setting, value string
	}{
		"s.MaxRounds = 7":                        {jsl.Default(), "max_rounds", "7"},
		`s.Similarity = "bilinear"`:              {jsl.Default(), "similarity", "bilinear"},
		`s = nb.Must(eval.Set(s, "gamma", 0.5))`: {eval.PCA(2, jsl.Default()), "gamma", "0.5"},
		`s = nb.Must(eval.Set(s, "pca", 3))`:     {eval.PCA(2, jsl.Default()), "pca", "3"},
		`s.Shape = "a\"b"`:                       {mine{}, "shape", `a"b`},
		"γ := 1.0":                               {0.5, "γ", "1"},
		"s := uint8(20)":                         {uint8(1), "how many", "20"},
	} {
		change := assignment{c.setting, c.value}
		if got := goCode(Must(assigned(c.settings, change)), []assignment{change}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAGlobalIsUnusedOnlyIfMainCannotReachIt(t *testing.T) {
	const globals = `package main
var (
	chosen = wrap(
		nb.Chosen("m", 1))
	run = keep(chosen)
	other = 2
)
func helper() { helper(); use(run) }
`
	path := filepath.Join(t.TempDir(), "main.go")
	for work, want := range map[string]bool{"use(chosen)": false, "helper()": false, "": false, "use(": false, "use(other)": true} {
		Check(os.WriteFile(path, []byte(globals+"func main() { flag.Parse(); "+work+" }"), 0o644))
		if got := source.IsUnused(path, 4); got != want {
			t.Errorf("with %q: got %v", work, got)
		}
	}
}
