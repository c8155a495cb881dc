package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// needRealKernel marks a test that uses the launcher's own set-up, which installs what it lacks.
func needRealKernel(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests in real GoNB")
	}
	t.Setenv("GOODSIM_OFFLINE", "1")
	t.Setenv("GOODSIM_DATA", "")
	t.Setenv("GOODSIM_BACKEND", "cpu")
	for _, variable := range []string{"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"} {
		t.Setenv(variable, t.TempDir())
	}
}

// shown returns the text of each code cell's output, with a mark for each image, error and progress bar.
func shown(content []byte) (texts []string) {
	var notebook struct {
		Cells []struct {
			Type    string `json:"cell_type"`
			Outputs []struct {
				Type string `json:"output_type"`
				Text lines
				Data map[string]lines
			}
		}
	}
	must(0, json.Unmarshal(content, &notebook))
	for _, c := range notebook.Cells {
		text := ""
		for _, o := range c.Outputs {
			text += string(o.Text + o.Data["text/plain"])
			if strings.HasPrefix(string(o.Data["image/png"]), "iVBORw0KGgo") {
				text += "<png>"
			}
			if o.Type == "error" {
				text += "<error>"
			}
			if strings.Contains(string(o.Data["text/html"]), "<progress") {
				text += "<bar>"
			}
		}
		if c.Type == "code" {
			texts = append(texts, text)
		}
	}
	return texts
}

// writeNotebook tags each cell that has the comment "// fails" as expected to.
func writeNotebook(path string, sources ...string) string {
	var cells []map[string]any
	for _, source := range sources {
		tags := []string{}
		if strings.Contains(source, "// fails") {
			tags = append(tags, "raises-exception")
		}
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "outputs": []int{}, "execution_count": nil, "metadata": map[string]any{"tags": tags}})
	}
	must(0, os.WriteFile(path, must(json.Marshal(map[string]any{"cells": cells, "metadata": struct{}{}, "nbformat": 4, "nbformat_minor": 4})), 0o644))
	return path
}

func TestCellsInRealGoNB(t *testing.T) {
	needRealKernel(t)
	must(prepare(t.Context(), "nbconvert", t.Output()))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("once set up, cells must need no network, but one asked for %s", r.URL)
		http.NotFound(w, r)
	}))
	defer proxy.Close()
	t.Setenv("GOPROXY", proxy.URL)
	const imports = "import nb \"github.com/goodsim/goodsim/kernelext\"\n"
	folder := filepath.Join(t.TempDir(), "it's a [folder]")
	must(0, os.Mkdir(folder, 0o755))
	must(0, os.WriteFile(filepath.Join(folder, "my data.csv"), []byte("a,b,class\n1,0,x\n2,1,x\n0,1,y\n1,3,y\n"), 0o644))
	path := writeNotebook(filepath.Join(folder, "a b.ipynb"),
		imports+`func long() sila.Settings { s := sila.Paper(); s.Epochs = 1e5; return s }
var run = nb.Keep("long", long(), nb.Must(nb.Must(dataset.Load("my data.csv")).Split(dataset.Holdout(0))))`,
		`%%
simlearn.Report(nb.Context(), simlearn.Progress{Task: "waiting", Total: 1})
time.Sleep(time.Second)
for i := range 50 { nb.Show(fmt.Sprint(i, ",")) }`,
		"%%\nrun.To(5)\nsyscall.Kill(os.Getpid(), syscall.SIGINT) // fails\n<-nb.Context().Done()\nrun.Finish()",
		"%%\nnb.Show(run.Step().Step)",
		"%reset",
		imports+`var data = nb.Must(dataset.Load("irs"))`,
	)

	err := Render(t.Context(), RenderOptions{Out: folder, Notebooks: []string{path}})
	wantAll(t, fmt.Sprint(err), "cell [6] failed", `"irs" is no built-in set`, "comes from the global variable data")
	texts := shown(must(os.ReadFile(path)))
	if wantAll(t, texts[1], "<bar>", "0,1,2,", "48,49,"); strings.Count(texts[1], ",") != 50 {
		t.Errorf("outputs were lost: %s", texts[1])
	}
	wantAll(t, texts[2], `Interrupted with "long" at step 5`, "<error>")
	if strings.TrimSpace(texts[3]) != "1" { // the interrupted cell has put the run back where it found it
		t.Errorf("after the interrupt, a step gave %q", texts[3])
	}
}

func TestAnEditToALearnerMakesANewRun(t *testing.T) {
	needRealKernel(t)
	learner, _, _ := strings.Cut(goBlocks("../../docs/learners.md")[0], "%%")
	readme, _, _ := strings.Cut(goBlocks("../../README.md")[0], "%%")
	const step = "%%\nnb.Show(fmt.Sprint(\"at \", mine.Step().Step))"
	path := writeNotebook(filepath.Join(t.TempDir(), "a.ipynb"),
		readme, learner+`var mine = nb.Keep("mine", Perceptron{Epochs: 10}, split)`+"\n"+step,
		"func unrelated() {}\n"+step,
		strings.Replace(learner, "<= 0", "<= 1", 1)+step,
	)
	must(0, Render(t.Context(), RenderOptions{Out: filepath.Dir(path), Notebooks: []string{path}}))
	if got := shown(must(os.ReadFile(path)))[1:]; !slices.Equal(got, []string{"at 1", "at 2", "at 1"}) {
		t.Errorf("got %q", got)
	}
}

func TestLabServesTheTutorialOnLoopbackWithAToken(t *testing.T) {
	needRealKernel(t)
	// Settings that would leave a server open, on an address that is still this machine's.
	careless := "c.ServerApp.ip = '127.0.0.2'\nc.ServerApp.token = ''\nc.IdentityProvider.token = ''\n"
	must(0, os.WriteFile(filepath.Join(os.Getenv("JUPYTER_CONFIG_DIR"), "jupyter_server_config.py"), []byte(careless), 0o644))
	t.Chdir(t.TempDir())
	must(0, os.Mkdir("notebooks", 0o755))
	const edited = `{"cells": [], "metadata": {"mine": true}, "nbformat": 4, "nbformat_minor": 5}`
	must(0, os.WriteFile(firstTutorial, []byte(edited), 0o644))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := false
	err := Lab(ctx, LabOptions{NoBrowser: true, Progress: t.Output(), Ready: func(address string) {
		defer stop()
		page := must(url.Parse(address))
		get := func(pathAndQuery string) string {
			response := must(http.Get("http://" + page.Host + pathAndQuery))
			defer func() { _ = response.Body.Close() }()
			return response.Status + string(must(io.ReadAll(response.Body)))
		}
		wantAll(t, address, "http://127.0.0.1:", "/lab/tree/notebooks/00-index.ipynb?token=")
		wantAll(t, get(page.RequestURI()), "200 OK", "JupyterLab")
		wantAll(t, get("/api/contents"), "403")
		wantAll(t, get("/api/contents/"+firstTutorial+"?"+page.RawQuery), `"mine": true`)
		wantAll(t, get("/api/kernelspecs?"+page.RawQuery), `"default": "goodsim"`, "Go (goodsim)")
		served = true
	}})
	if err != nil || !served {
		t.Errorf("served: %v, error: %v", served, err)
	}
	if exists(filepath.Join(os.Getenv("JUPYTER_DATA_DIR"), "kernels")) {
		t.Error("a kernel was added to the user's own")
	}
	for _, f := range Doctor(t.Context()) {
		if !f.Found && f.Name != "gopls" && f.Name != "GPU" {
			t.Errorf("after a launch, doctor says %+v", f)
		}
	}
}
