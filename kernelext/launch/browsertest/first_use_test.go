package browsertest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

const keptCell = `import nb "github.com/goodsim/goodsim/kernelext"
%%
s := sila.Paper()
s.Epochs = 1e5
nb.Keep("long", s, nb.Must(nb.Must(dataset.Load("letter")).Split(dataset.Holdout(0)))).In(nb.Must(os.MkdirTemp(".", "run")) + "/x.run").Finish()`

const exportedCell = `%%
nb.Scrub("n", []int{1, 2}, func(n int) any { return fmt.Sprint("drew ", n, ".") })
nb.Show(viz.Table{Header: []string{"heading"}, Rows: [][]string{{"entry"}}})`

const silentCell = `%%
simlearn.Report(nb.Context(), simlearn.Progress{Task: "waiting", Total: 1})
time.Sleep(9 * time.Second)
fmt.Println("9 s have passed")
<-nb.Context().Done()
nb.Check(nb.Context().Err())`

func readmeCell() string {
	return regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(string(must(os.ReadFile("../../../README.md"))))[1]
}

// TestFirstUse does what a new user does, in a lab that was started from a terminal.
func TestFirstUse(t *testing.T) {
	l := newLab(t)
	must(0, os.RemoveAll(l.settings))
	server := l.serveInTerminal(t)
	const readme, draft, typo, later, exported, kept = 0, 1, 2, 3, 4, 5
	l.writeNotebook("first.ipynb", readmeCell(), "", `var other = nb.Must(dataset.Load("wien"))`,
		"%%\nnb.Show(fmt.Sprint(\"step \", joint.Current().Step))", exportedCell, keptCell)
	var tab page
	check := func(name string, steps func(p page)) {
		if !t.Run(name, func(t *testing.T) { steps(page{t, tab.Page}) }) {
			t.FailNow()
		}
	}

	tab = l.open(t, "first.ipynb")
	check("there is no pop-up", func(p page) {
		p.await("a clear page", `!$(".Toastify__toast, .jp-Dialog")`)
	})
	check("Tab and Shift-Tab know the README's variables", func(p page) {
		p.runToEnd(readme)
		p.complete(draft, "%%\njoint.", "Step", "Finish")
		p.complete(draft, "%%\nnb.Show(split.", "Train", "Test")
		p.complete(draft, "var more = dataset.Lo", "Load")
		p.draft(draft, "%%\njoint.To(")
		p.KeyActions().Press(input.ShiftLeft).Type(input.Tab).MustDo()
		p.await("the method's signature", `/To\(\w+ int\)/.test($(".jp-Tooltip").innerText)`)
		p.press(input.Escape)
		p.draft(draft, "")
	})
	check("a variable that fails does not stop later cells", func(p page) {
		p.runToEnd(typo)
		p.awaitText(typo, "the global variable other")
		p.awaitText(typo, "were not kept")
		p.runToEnd(later)
		p.awaitText(later, "step 2")
	})
	check("the menu's export works at its defaults", func(p page) {
		p.runToEnd(exported)
		saved := l.visit(p.t, "file://"+p.export())
		saved.await("a real table", `[...document.querySelectorAll("th")].some((e) => e.innerText == "heading")`)
		saved.await("the first frame", `$("goodsim-scrubber").innerText.includes("drew 1.")`)
		saved.MustElement("goodsim-scrubber input[type=range]").MustType(input.End)
		saved.await("the last frame", `$("goodsim-scrubber").innerText.includes("drew 2.")`)
		figure := saved.MustElement(".goodsim-figure").MustScrollIntoView().MustShape().Box()
		saved.sweep(figure.X, figure.Y+figure.Height/2, figure.Width)
		p.MustActivate()
	})
	check("an interrupt is not an error, and cancels the waiting cells", func(p page) {
		p.startLongCell(kept)
		p.run(later)
		p.interrupt(kept)
		p.await("the kernel to rest", `$("#jp-main-statusbar").innerText.includes("| Idle")`)
		p.await("no error, bar or later cell", `!seen(%d, "[data-mime-type$=stderr], progress").length && !said(%d)`, kept, later)
	})
	check("a bar stays through a long step that reports nothing", func(p page) {
		p.draft(draft, silentCell)
		p.run(draft)
		p.awaitText(draft, "9 s have passed")
		if !p.MustEval(script(fmt.Sprintf(`seen(%d, "progress").length > 0`, draft))).Bool() {
			p.t.Error("the bar has faded")
		}
		p.interrupt(draft)
	})
	check("a restart saves the run, and ends the cell and its bar", func(p page) {
		p.startLongCell(kept)
		cell, asked := server.processes("/gonb_"), time.Now()
		if len(cell) == 0 {
			p.t.Fatal("the cell's process was not found")
		}
		p.MustEval(`() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()`)
		eventually(p.t, "the cell to end", func() bool { return len(server.processes(cell[0])) == 0 })
		l.wantRunSaved(p.t, asked)
		p.await("the bar to go", `!seen(%d, "progress").length`, kept)
	})
	check("Ctrl-C saves the run, and ends every process", func(p page) {
		l.checkEnding(p, kept, server, func() { must(server.terminal.WriteString("\x03")) })
	})

	for name, end := range map[string]func(inTerminal){
		"a closed terminal": func(s inTerminal) { must(0, s.terminal.Close()) },
		"SIGKILL":           func(s inTerminal) { must(0, s.Process.Signal(syscall.SIGKILL)) },
	} {
		t.Run("so does "+name, func(t *testing.T) {
			server := l.serveInTerminal(t)
			notebook := rand.Text() + ".ipynb"
			l.writeNotebook(notebook, keptCell)
			l.checkEnding(l.open(t, notebook), 0, server, func() { end(server) })
		})
	}
}

// inTerminal is goodsim lab in the foreground of a terminal of its own.
type inTerminal struct {
	*exec.Cmd
	terminal *os.File
	mark     string // in the environment of all that it starts
}

func (l *lab) serveInTerminal(t *testing.T) inTerminal {
	s := inTerminal{Cmd: l.command(t, "lab", "--no-browser"), mark: "GOODSIM_TEST_LAB=" + rand.Text()}
	s.Env, s.Stderr = append(s.Environ(), s.mark, "TMPDIR="+must(os.MkdirTemp("", "lab"))), nil
	s.terminal = must(pty.Start(s.Cmd))
	t.Cleanup(func() {
		_ = s.Wait()
		_ = s.terminal.Close()
		_ = os.RemoveAll(strings.TrimPrefix(s.Env[len(s.Env)-1], "TMPDIR="))
	})
	l.readAddress(t, s.terminal)
	return s
}

// processes returns each program that the lab has running, if its path has the given part.
func (s inTerminal) processes(part string) (programs []string) {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		program, _ := os.Readlink(process + "/exe")
		environment, _ := os.ReadFile(process + "/environ")
		if strings.Contains(program, part) && bytes.Contains(environment, []byte(s.mark)) {
			programs = append(programs, program)
		}
	}
	return programs
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func (l *lab) checkEnding(p page, cell int, server inTerminal, end func()) {
	p.startLongCell(cell)
	asked := time.Now()
	end()
	defer func() {
		if left := server.processes(""); left != nil {
			p.t.Error("still running:", left)
		}
	}()
	eventually(p.t, "every process to end", func() bool { return server.processes("") == nil })
	l.wantRunSaved(p.t, asked)
}

func (l *lab) wantRunSaved(t *testing.T, asked time.Time) {
	t.Helper()
	const clockTick = 20 * time.Millisecond // files are stamped by a coarser clock
	for _, path := range must(filepath.Glob(filepath.Join(l.folder, "run*", "x.run"))) {
		if must(os.Stat(path)).ModTime().After(asked.Add(-clockTick)) {
			return
		}
	}
	t.Error("the run was not saved as it ended")
}

func (p page) startLongCell(cell int) {
	p.t.Helper()
	p.run(cell)
	p.await("the run to be under way", `seen(%d, "progress")[0].value > 0`, cell)
}

// draft replaces a cell's code, and leaves the cursor at its end.
func (p page) draft(cell int, code string) {
	p.find(cell, ".cm-content").MustClick()
	p.KeyActions().Press(input.ControlLeft).Type(input.KeyA).MustDo()
	p.press(input.Backspace)
	p.MustInsertText(code)
}

func (p page) complete(cell int, code string, wants ...string) {
	p.t.Helper()
	p.draft(cell, code)
	p.press(input.Tab)
	for _, want := range wants {
		p.await(fmt.Sprintf("%s to be offered after %q", want, code),
			`[...document.querySelectorAll(".jp-Completer-item")].some((e) => e.checkVisibility() && e.dataset.value == %q)`, want)
	}
	p.press(input.Escape)
}

// export goes through File, Save and Export, HTML, and returns the path of the download.
func (p page) export() string {
	folder := p.t.TempDir()
	must(0, proto.BrowserSetDownloadBehavior{Behavior: "allow", DownloadPath: folder}.Call(p.Browser()))
	slow := p.Timeout(patience)
	slow.MustElementR(".lm-MenuBar-itemLabel", "^File$").MustClick()
	slow.MustElementR(".lm-Menu-itemLabel", "^Save and Export").MustClick()
	slow.MustElementR(".lm-Menu-itemLabel", "^HTML$").MustClick()
	p.await("sanitising to be on", `$(".jp-Dialog input[type=checkbox]").checked`)
	slow.MustElement(".jp-Dialog .jp-mod-accept").MustClick()
	path := filepath.Join(folder, "first.html")
	eventually(p.t, "the download", func() bool { info, err := os.Stat(path); return err == nil && info.Size() > 0 })
	return path
}

// sweep moves the mouse along a line until a figure answers it.
func (p page) sweep(x, y, width float64) {
	p.t.Helper()
	for step := 0.0; step < width; step += 8 {
		p.Mouse.MustMoveTo(x+step, y)
		if p.MustEval(`() => !!document.querySelector(".goodsim-figure").shadowRoot.querySelector(".tip:not([hidden])")`).Bool() {
			return
		}
	}
	p.t.Error("the figure did not answer the mouse")
}
