package browsertest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

// patience is for a machine that is slow and busy. No check waits longer than it must.
const patience = 2 * time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(path, content string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

// lab is a running goodsim lab, and a browser.
type lab struct {
	folder   string // that it serves
	goodsim  string
	env      []string
	config   string // the folder of the user's Jupyter settings
	settings string // the folder of the user's JupyterLab settings
	address  *url.URL
	browser  *rod.Browser
}

func startLab(t *testing.T) *lab {
	l := newLab(t)
	l.serve(t)
	return l
}

// newLab has no server yet.
func newLab(t *testing.T) *lab {
	private := t.TempDir()
	l := &lab{folder: t.TempDir(), goodsim: filepath.Join(private, "goodsim"), env: append(os.Environ(), "GOODSIM_OFFLINE=1", "GOODSIM_DATA=")}
	if said, err := exec.Command("go", "build", "-C", "../../..", "-o", l.goodsim, "./cmd/goodsim").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	for _, variable := range []string{"JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"} {
		l.env = append(l.env, variable+"="+filepath.Join(private, variable))
	}
	// News, updates and the extension manager would each ask an outside host.
	l.config = filepath.Join(private, "JUPYTER_CONFIG_DIR")
	write(filepath.Join(l.config, "jupyter_lab_config.json"), `{"LabApp": {"expose_app_in_browser": true, "news_url": null,
		"check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly"}}`)
	// A Jupyter that goodsim did not start would ask about news.
	l.settings = filepath.Join(private, "JUPYTERLAB_SETTINGS_DIR")
	write(filepath.Join(l.settings, "@jupyterlab", "apputils-extension", "notification.jupyterlab-settings"), `{"fetchNews": "false", "checkForUpdates": false}`)
	l.browser = startChromium(t)
	return l
}

func (l *lab) serve(t *testing.T) {
	server := l.command(t, "lab", "--no-browser")
	said := must(server.StdoutPipe())
	must(0, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	l.readAddress(t, said)
}

func (l *lab) readAddress(t *testing.T, output io.Reader) {
	for said := bufio.NewScanner(output); said.Scan(); t.Log(said.Text()) {
		if line := strings.TrimSpace(said.Text()); strings.HasPrefix(line, "http://") {
			l.address = must(url.Parse(line))
			l.address.Path = "/"
			return
		}
	}
	t.Fatal("goodsim lab printed no address")
}

// command is a run of goodsim that is interrupted when the test ends.
func (l *lab) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), l.goodsim, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = l.folder, l.env, os.Stderr, time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func startChromium(t *testing.T) *rod.Browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("chromium is not on PATH; .ci/browser installs it")
	}
	chromium := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").Set("disable-background-networking").Set("disable-sync").
		Set("no-proxy-server").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	browser := rod.New().ControlURL(must(chromium.Launch())).NoDefaultDevice().MustConnect()
	t.Cleanup(func() {
		if browser.Timeout(patience).Close() != nil {
			chromium.Kill()
		}
		chromium.Cleanup()
	})
	return browser
}

// writeNotebook makes a notebook of code cells.
func (l *lab) writeNotebook(name string, sources ...string) {
	var cells []map[string]any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "outputs": []int{}, "execution_count": nil, "metadata": struct{}{}})
	}
	write(filepath.Join(l.folder, name), string(must(json.Marshal(map[string]any{"cells": cells, "nbformat": 4, "nbformat_minor": 4,
		"metadata": map[string]any{"kernelspec": map[string]string{"name": "goodsim", "display_name": "Go (goodsim)"}}}))))
}

func (l *lab) visit(t *testing.T, address string) page {
	p := page{t, l.browser.MustPage().MustSetViewport(1200, 2400, 1, false)}
	// Closing the page would ask about unsaved changes, and that question would keep later tabs from drawing.
	t.Cleanup(func() { _, _ = proto.TargetCloseTarget{TargetID: p.TargetID}.Call(l.browser) })
	must(0, p.Navigate(address))
	return p
}

// open shows a notebook in a workspace of its own, once its kernel is ready.
func (l *lab) open(t *testing.T, name string) page {
	p := l.visit(t, l.address.JoinPath("lab", "workspaces", strings.TrimSuffix(name, ".ipynb"), "tree", name).String())
	p.await("the kernel to start", `window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.connectionStatus == "connected" && !$("#jupyterlab-splash")`)
	return p
}

// page is a tab, with the test that is using it.
type page struct {
	t *testing.T
	*rod.Page
}

// script gives an expression some short names. Cells are counted from 0.
func script(expression string) string {
	return `() => {
		const $ = (query) => document.querySelector(query), cell = (i) => document.querySelectorAll(".jp-Cell")[i];
		const said = (i) => cell(i).querySelector(".jp-OutputArea").innerText, ended = (i) => /\d/.test(cell(i).querySelector(".jp-InputPrompt").textContent);
		const seen = (i, query) => [...cell(i).querySelectorAll(query)].filter((e) => e.checkVisibility({visibilityProperty: true}));
		return ` + expression + `}`
}

// await waits until an expression is true, and returns its value as text. One that throws is not true yet.
func (p page) await(what, expression string, args ...any) string {
	p.t.Helper()
	var failure error
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		result, err := p.Timeout(patience).Eval(script(`String((` + fmt.Sprintf(expression, args...) + `) || "")`))
		if failure = err; err == nil && result.Value.Str() != "" {
			return result.Value.Str()
		}
	}
	p.t.Fatalf("gave up waiting for %s (%v). The page says:\n%s", what, cmp.Or[any](failure, "no error"), p.MustEval(`() => document.body.innerText`).Str())
	return ""
}

func (p page) awaitText(cell int, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("cell %d to say %q", cell, text), `said(%d).includes(%q)`, cell, text)
}

// find waits for a visible element of a cell, and scrolls to it.
func (p page) find(cell int, query string) *rod.Element {
	p.t.Helper()
	p.await(fmt.Sprintf("%s in cell %d", query, cell), `seen(%d, %q).length`, cell, query)
	return p.MustElementByJS(script(fmt.Sprintf(`seen(%d, %q)[0]`, cell, query))).Timeout(patience).MustScrollIntoView()
}
