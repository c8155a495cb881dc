package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

const declarations = `import nb "github.com/goodsim/goodsim/kernelext"
var split = nb.Must(nb.Must(dataset.Load("ionosphere")).Split(dataset.FewLabels(20)))
var joint = nb.Keep("joint", jsl.Paper15(), split)
%%
nb.Show(split)`

// The frames differ in height, and one fails.
const scrubberCell = `%%
nb.ScrubFrom("n", 2, []int{1, 2, 3, 4}, func(n int) any {
	if n == 3 { return errors.New("three is bad") }
	return []any{viz.Matrix(mat.NewDense(n, 2, make([]float64, 2*n))), strings.Repeat("line\n", n)}
})`

const liveCell = `%%
joint.Live(nil, nb.LogSlider("lambda", 0.001, 10), nb.Choice("similarity", "mahalanobis", "bilinear", "nonsense"))`

// A drawing of 1 ends only when it is cancelled.
const staleCell = `%%
x := nb.Live("x", 0.5, func(x float64) any {
	if x == 1 { <-nb.Context().Done() }
	return fmt.Sprint("drew ", x, ".")
}, nb.Slider("x", 0, 1))
nb.Show(fmt.Sprint("returned ", x, "."))`

const chosenCell = `%%
s := nb.Chosen("joint", jsl.Paper15())
nb.Show(fmt.Sprint("chosen ", s.Lambda, " ", s.Similarity, "."))`

// The run is far too long to finish.
const longCell = `%%
s := sila.Paper()
s.Epochs = 1e5
nb.Keep("long", s, nb.Must(nb.Must(dataset.Load("letter")).Split(dataset.Holdout(0)))).Finish()`

// eSiLA decomposes a matrix of 784 × 784 thousands of times.
const wideCell = `import "github.com/goodsim/goodsim/simlearn/dataset/fashion"
%%
nb.Show(sila.ESiLA().Fit(nb.Context(), nb.Must(fashion.Train())))`

func TestJupyterLab(t *testing.T) {
	l := startLab(t)
	const first, scrubber, live, stale, chosen, long, mistake, wide = 0, 1, 2, 3, 4, 5, 6, 7
	l.writeNotebook("probes.ipynb", declarations, scrubberCell, liveCell, staleCell, chosenCell, longCell, "%%\nnb.Show(dataset.Load(\"irs\"))", wideCell)
	tab := l.open(t, "probes.ipynb")
	// The checks share a kernel, so the first to fail ends the test.
	check := func(name string, steps func(p page)) {
		if !t.Run(name, func(t *testing.T) { steps(page{t, tab.Page}) }) {
			t.FailNow()
		}
	}

	check("a cell runs", func(p page) {
		p.await("the kernel to show as idle", `$("#jp-main-statusbar").innerText.includes("Go (goodsim) | Idle")`)
		p.run(first)
		p.awaitText(first, "ionosphere, split")
	})
	check("a scrubber changes the figure", func(p page) {
		p.run(scrubber)
		p.scrub(scrubber)
	})
	check("live controls work by keyboard", func(p page) { p.checkKeyboard(live) })
	check("a live slider refits, and a failing choice does not stop it", func(p page) {
		p.run(live)
		p.drag(live, 0)
		p.awaitText(live, "lambda = 0.001,")
		before := p.figure(live)
		p.drag(live, 1)
		if p.awaitText(live, "lambda = 10,"); p.figure(live) == before {
			p.t.Error("the figure is the same at both ends")
		}
		p.choose(live, "nonsense")
		p.awaitText(live, "it must be one of")
		p.choose(live, "bilinear")
		p.awaitText(live, "lambda = 10, similarity = bilinear")
		p.choose(live, "nonsense")
		p.stop(live)
		p.await("the cell to end on the last setting that worked", `said(%d).includes("The last position failed")`, live)
		p.figure(live)
		p.run(chosen)
		p.awaitText(chosen, "chosen 10 bilinear.")
	})
	check("stale work is cancelled, and running another cell stops the controls", func(p page) {
		p.run(stale)
		p.drag(stale, 1)
		p.find(stale, "progress")
		must(0, p.Keyboard.Type(input.ArrowLeft, input.ArrowLeft))
		p.awaitText(stale, "drew 0.98.")
		p.run(chosen)
		p.awaitText(stale, "returned 0.98.")
		p.await("the next cell", `ended(%d)`, chosen)
	})
	check("an interrupt stops the controls and keeps the choice", func(p page) {
		p.run(stale)
		p.awaitText(stale, "drew 0.98.")
		p.drag(stale, 0)
		p.awaitText(stale, "drew 0.")
		p.await("the end of the slider", `/^x = 0$/m.test(said(%d))`, stale)
		p.interrupt(stale)
		p.awaitText(stale, "The controls have stopped")
	})
	check("a long fit on wide data names the PCA, and stops", func(p page) {
		p.run(wide)
		p.awaitText(wide, "eval.PCA(64, learner)")
		p.find(wide, "progress")
		p.interrupt(wide)
		p.awaitText(wide, "Interrupted.")
	})
	check("an interrupted run resumes", func(p page) {
		reached := 0
		for range 2 {
			p.MustEval(script(fmt.Sprintf(`(window.firstBar = null, new MutationObserver(() => firstBar ??= cell(%d).querySelector("progress")?.getAttribute("value"))
				.observe(cell(%[1]d), {childList: true, subtree: true}))`, long)))
			p.run(long)
			shown := must(strconv.Atoi(p.await("a progress bar", `firstBar`)))
			if shown < reached {
				p.t.Errorf("the run was interrupted at step %d, but went on from %d", reached, shown)
			}
			// Going five times as far makes the above fail for a run that starts again.
			if reached == 0 {
				p.await("more progress", `cell(%d).querySelector("progress").value > %d`, long, 5*shown)
			}
			p.interrupt(long)
			now := must(strconv.Atoi(p.await("the step reached", `said(%d).match(/Interrupted with "long" at step (\d+)/)[1]`, long)))
			if now <= reached {
				p.t.Errorf("the run went from step %d to %d", reached, now)
			}
			reached = now
		}
	})
	check("an error ends a cell with its line and one exit status", func(p page) {
		p.run(mistake)
		p.await("the error", `ended(%[1]d) && /^Error: .*irs.*\s+exit status 1\s*$/.test(said(%[1]d))`, mistake)
	})
	check("a saved notebook holds the choice and no controls", func(p page) {
		saved := p.save(filepath.Join(l.folder, "probes.ipynb"))
		if !strings.Contains(saved, "lambda = 10, similarity = bilinear") || strings.Contains(saved, "gonb_comm") {
			p.t.Errorf("%.5000s", saved)
		}
	})
	check("cells that run together do not wait for live controls", func(p page) {
		p.run(first, live, chosen)
		p.awaitText(live, "Other cells were waiting")
		p.await("a scrubber for each control", `seen(%d, ".goodsim-slider").length == 2`, live)
		p.awaitText(chosen, "chosen 10 bilinear.")
	})
	t.Run("a scrubber works after saving and opening again", func(t *testing.T) {
		page{t, tab.Page}.save(filepath.Join(l.folder, "probes.ipynb"))
		l.open(t, "probes.ipynb").scrub(scrubber)
	})

	l.writeNotebook("exported.ipynb", declarations, scrubberCell, strings.Replace(staleCell, "x == 1", "false", 1))
	must(0, l.command(t, "render", "--out", ".", "exported.ipynb").Run())
	t.Run("scrubbers work in exported HTML, also in place of live controls", func(t *testing.T) {
		p := l.visit(t, "file://"+filepath.Join(l.folder, "exported.html"))
		p.scrub(scrubber)
		p.awaitText(2, "made with no browser attached")
		p.drag(2, 0)
		p.awaitText(2, "drew 0.\n")
	})
	t.Run("an untrusted notebook shows one frame", func(t *testing.T) {
		l.open(t, "exported.ipynb").oneFrame(scrubber)
	})
	t.Run("a sanitised export shows one frame", func(t *testing.T) {
		export := exec.Command(filepath.Join(os.Getenv("GOODSIM_HUB"), "bin", "jupyter-nbconvert"),
			"--to=html", "--sanitize-html", "--output=sanitised", "exported.ipynb")
		export.Dir = l.folder
		if said, err := export.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		l.visit(t, "file://"+filepath.Join(l.folder, "sanitised.html")).oneFrame(scrubber)
	})
	t.Run("two notebooks in one window are live at once, and a choice outlasts a restart", func(t *testing.T) { checkTwoNotebooks(t, l) })
	t.Run("live controls work on JupyterHub, with its base URL and HTTPS", func(t *testing.T) { checkElsewhere(t, l.behindHub(t)) })
}

// run runs cells as a user does, with a click beside each and Ctrl-Enter, and waits until their old output is gone.
func (p page) run(cells ...int) {
	for _, cell := range cells {
		p.MustEval(script(fmt.Sprintf(`cell(%d).querySelectorAll(".jp-OutputArea-child").forEach((e) => e.classList.add("old"))`, cell)))
		p.find(cell, ".jp-InputPrompt").MustClick()
		p.await("the cell to be chosen", `cell(%d).classList.contains("jp-mod-active") && cell(%[1]d).contains(document.activeElement)`, cell)
		p.KeyActions().Press(input.ControlLeft).Type(input.Enter).MustDo()
		p.await("the cell to start", `!cell(%d).querySelector(".old")`, cell)
	}
}

func (p page) interrupt(cell int) {
	p.t.Helper()
	// The toolbar's button is a web component, which the driver's own click takes to be covered.
	button := p.Timeout(patience).MustElement(`.jp-NotebookPanel-toolbar [data-command="notebook:interrupt-kernel"]`).MustShape().Box()
	p.Mouse.MustMoveTo(button.X+button.Width/2, button.Y+button.Height/2).MustClick(proto.InputMouseButtonLeft)
	p.await("the interrupt", `ended(%[1]d) && said(%[1]d).includes("Interrupted")`, cell)
}

// drag pulls a cell's slider with the mouse, from its middle to a share of its length.
func (p page) drag(cell int, share float64) {
	p.t.Helper()
	// The page may shift under the mouse while output arrives, so a drag that missed is made again.
	for range 5 {
		slider := p.find(cell, "[type=range]")
		box := slider.MustShape().Box()
		p.Mouse.MustMoveTo(box.X+box.Width/2, box.Y+box.Height/2).MustDown(proto.InputMouseButtonLeft)
		must(0, p.Mouse.MoveLinear(proto.Point{X: box.X + share*box.Width, Y: box.Y + box.Height/2}, 12))
		p.Mouse.MustUp(proto.InputMouseButtonLeft)
		if slider.MustEval(`(share) => this.value == Math.round(share * this.max)`, share).Bool() {
			return
		}
	}
	p.t.Fatal("the slider does not follow the mouse")
}

func (p page) choose(cell int, value string) {
	p.find(cell, ".goodsim-live").MustElementR("label", value).MustClick()
}

// figures matches a figure, as an element or as a picture.
const figures = ".goodsim-figure, img"

// figure waits until a cell shows exactly one figure, and returns its content.
func (p page) figure(cell int) string {
	p.t.Helper()
	return p.await("one figure", `seen(%[1]d, %[2]q).length == 1 && seen(%[1]d, %[2]q)[0].offsetHeight && seen(%[1]d, %[2]q)[0].outerHTML`, cell, figures)
}

// scrub tries the output of scrubberCell with the mouse and the keyboard.
func (p page) scrub(cell int) {
	p.t.Helper()
	at := func(n int) {
		p.t.Helper()
		p.await(fmt.Sprint("frame ", n), `/%[2]d of 4\s+n = %[2]d/.test(said(%[1]d)) && !said(%[1]d).includes("needs scripts")`, cell, n)
	}
	at(2)
	before, height := p.figure(cell), p.height(cell)
	p.drag(cell, 1)
	at(4)
	if p.figure(cell) == before || p.height(cell) != height {
		p.t.Errorf("the last frame must have another figure and the same height: %s against %s", p.height(cell), height)
	}
	p.press(input.ArrowDown)
	p.await("the failed frame alone", `/n = 3\s+Error: three is bad\s*$/.test(said(%d)) && !seen(%[1]d, %q).length`, cell, figures)
	if p.height(cell) != height {
		p.t.Errorf("the height went from %s to %s", height, p.height(cell))
	}

	back := func() { p.KeyActions().Press(input.ShiftLeft).Type(input.Tab).MustDo() }
	back()
	p.press(input.Enter) // next
	at(4)
	back()
	p.press(input.Space, input.Space) // previous
	at(2)
	back()
	p.press(input.Home, input.Enter) // play
	at(4)
	p.awaitText(cell, "Play")
}

// oneFrame checks the output of scrubberCell where scripts do not run.
func (p page) oneFrame(cell int) {
	p.t.Helper()
	p.await("the opening frame's words and nothing else", `/^\s*n = 2 \(frame 2 of 4\)\. The slider needs scripts[^<]*\sline\s+line\s*$/.test(said(%d))`, cell)
	p.await("its picture, and no slider", `seen(%d, "img").length == 1 && seen(%[1]d, "img")[0].naturalWidth && !seen(%[1]d, "input").length`, cell)
}
