package browsertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

const importCell = `import nb "github.com/goodsim/goodsim/kernelext"`

const sliderCell = `%%
x := nb.Live("x", 0.5, func(x float64) any { return fmt.Sprint("drew ", x, ".") }, nb.Slider("x", 0, 1))
nb.Show(fmt.Sprint("returned ", x, "."))`

const chosenXCell = `%%
nb.Show(fmt.Sprint("chosen ", nb.Chosen("x", -1.0), "."))`

// checkKeyboard works the controls of liveCell with keys alone, once the slider has the focus.
func (p page) checkKeyboard(cell int) {
	p.run(cell)
	p.await("a frame, and the slider's ends", `said(%d).includes("half-step") && seen(%[1]d, ".goodsim-end-label").map((e) => e.innerText).join() == "0.001,10"`, cell)
	p.find(cell, "[type=range]").MustFocus()
	p.press(input.End)
	p.awaitText(cell, "lambda = 10,")
	height := p.height(cell)

	p.press(input.Tab)
	p.enter("0,5")
	p.awaitText(cell, `lambda must be a number, such as 0.05 or 5e-2, not "0,5". It stays at 10.`)
	p.enter("-1")
	p.awaitText(cell, "Error: lambda is -1")
	if now := p.height(cell); now != height {
		p.t.Errorf("the failure took the cell's height from %s to %s", height, now)
	}
	p.enter("12.345") // between no two stops
	p.awaitText(cell, "lambda = 12.345,")
	start := p.await("the start", `seen(%d, "button")[0].title.replace("Back to ", "")`, cell)
	p.press(input.Tab, input.Enter)
	p.awaitText(cell, "lambda = "+start+",")

	p.press(input.Tab, input.ArrowDown)
	p.awaitText(cell, "similarity = bilinear")
	p.press(input.Tab, input.Space)
	p.awaitText(cell, "similarity = mahalanobis")
	p.press(input.Tab, input.Enter)
	p.awaitText(cell, "s.Lambda = "+start)
	p.await("the cell to end, still chosen", `ended(%d) && cell(%[1]d).classList.contains("jp-mod-active")`, cell)
}

// checkTwoNotebooks has live cells in two tabs of one JupyterLab, with the same name. It then restarts the first.
func checkTwoNotebooks(t *testing.T, l *lab) {
	l.writeNotebook("one.ipynb", importCell, sliderCell, chosenXCell)
	l.writeNotebook("two.ipynb", importCell, sliderCell, chosenXCell)
	// The driver counts cells across the window, so the second notebook's follow the first's.
	const liveOne, chosenOne, importTwo, liveTwo, chosenTwo = 1, 2, 3, 4, 5
	p := l.open(t, "one.ipynb")
	p.runToEnd(0)
	p.run(liveOne)
	p.awaitText(liveOne, "drew 0.5.")

	p.switchTo("two.ipynb")
	p.runToEnd(importTwo)
	p.run(liveTwo)
	p.drag(liveTwo, 1)
	p.awaitText(liveTwo, "drew 1.")

	p.switchTo("one.ipynb")
	p.drag(liveOne, 0)
	p.await("the first to follow", `/^x = 0$/m.test(said(%d))`, liveOne)
	p.typeValue(liveOne, "0.123")
	p.stop(liveOne)
	p.awaitText(liveOne, "returned 0.123.")

	p.switchTo("two.ipynb")
	p.typeValue(liveTwo, "0.9")
	p.stop(liveTwo)
	p.run(chosenTwo)
	p.awaitText(chosenTwo, "chosen 0.9.")

	p.switchTo("one.ipynb")
	p.MustEval(`() => jupyterapp.shell.currentWidget.context.rename("renamed.ipynb")`)
	p.MustEval(`async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }`)
	p.MustEval(`() => { jupyterapp.commands.execute("notebook:run-all-cells") }`)
	p.awaitText(chosenOne, "chosen 0.123.")
	p.awaitText(liveOne, "x := 0.123")
	p.run(liveOne)
	p.awaitText(liveOne, "This is your earlier choice")
	p.stop(liveOne)
	p.awaitText(liveOne, "returned 0.123.")
	must(os.Stat(filepath.Join(l.folder, ".goodsim-choices", "renamed.ipynb.json")))
}

func (p page) switchTo(notebook string) {
	p.MustEval(`async (path) => { await jupyterapp.commands.execute("docmanager:open", { path }) }`, notebook)
	p.await(notebook, `jupyterapp.shell.currentWidget.context.path == %q &&
		jupyterapp.shell.currentWidget.sessionContext.session.kernel.connectionStatus == "connected"`, notebook)
}

func (p page) runToEnd(cell int) {
	p.run(cell)
	p.await("the cell to end", `ended(%d)`, cell)
}

func (p page) press(keys ...input.Key) { must(0, p.Keyboard.Type(keys...)) }

// enter replaces the text of the field that has the focus.
func (p page) enter(text string) {
	p.KeyActions().Press(input.ControlLeft).Type(input.KeyA).MustDo()
	p.press([]input.Key(text)...)
	p.press(input.Enter)
}

func (p page) typeValue(cell int, text string) {
	p.find(cell, ".goodsim-live [type=text]").MustFocus()
	p.enter(text)
}

func (p page) stop(cell int) {
	p.find(cell, ".goodsim-stop").MustClick()
	p.await("the controls to stop", `ended(%d)`, cell)
}

func (p page) height(cell int) string {
	return p.await("a height", `cell(%d).querySelector(".jp-OutputArea").offsetHeight`, cell)
}

// save saves the notebook, and returns its file's content.
func (p page) save(path string) string {
	p.MustEval(`() => jupyterapp.shell.currentWidget.context.save()`)
	return string(must(os.ReadFile(path)))
}
