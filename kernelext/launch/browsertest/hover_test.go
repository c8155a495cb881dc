package browsertest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// Only row 2 is of the second class.
const pointsCell = `import nb "github.com/goodsim/goodsim/kernelext"
%%
nb.Show(viz.Scatter(nb.Must(dataset.New(mat.NewDense(3, 2, []float64{0, 0, 2, 1, 1, 3}), []string{"<b>a", "<b>a", "猫"}))))`

// Two entries share a block of the picture, so only a zoom shows the smaller.
const matrixCell = `%%
a, names := mat.NewDense(300, 300, nil), []string{}
for i := range 300 { names = append(names, fmt.Sprint("f", i)) }
a.Set(100, 200, 7.25)
a.Set(101, 201, -7.2)
nb.Show(viz.Matrix(simlearn.NamedMatrix{Matrix: a, RowNames: names, ColumnNames: names}))`

const curveCell = `%%
r := nb.Must(eval.Curve(nb.Context(), nb.Must(dataset.Load("sonar")), eval.Labels(5, 20), baseline.KNN(1), baseline.KNN(9)))
s := r.Scores[3]
nb.Show(viz.Curve(r), fmt.Sprintf("9NN at 20: %.3f, 95%% interval %.3f to %.3f", s.Accuracy, s.Accuracy-s.CI95, s.Accuracy+s.CI95))`

// Colours on a light page.
const (
	firstSeries, secondSeries = "0072b2", "d55e00"
	deepRed, deepBlue         = "67001f", "053061"
)

func TestFiguresAnswerTheMouse(t *testing.T) {
	l := startLab(t)
	const points, matrix, curve = 0, 1, 2
	l.writeNotebook("hover.ipynb", pointsCell, matrixCell, curveCell)
	p := l.open(t, "hover.ipynb")
	p.run(points, matrix, curve)
	p.awaitText(curve, "9NN at 20")

	p.hover(points, secondSeries, "row 2, class 猫")
	p.hover(points, firstSeries, "row 1, class <b>a")
	p.await("the picture to be gone", `!seen(%d, "img").length`, points)
	mean, interval, _ := strings.Cut(p.await("the score", `said(%d).match(/9NN at 20: (.*)/)[1]`, curve), ", ")
	p.hover(curve, secondSeries, "9NN\n20 labels per class\nmean accuracy "+mean+"\n"+interval)

	t.Run("a large matrix zooms to its single entries", func(t *testing.T) {
		p := page{t, p.Page}
		at := p.hover(matrix, deepRed, "f100, f200\n7.25\nthe largest of 2 × 2 entries")
		p.Mouse.MustMoveTo(at.X-30, at.Y-30).MustDown(proto.InputMouseButtonLeft)
		must(0, p.Mouse.MoveLinear(proto.Point{X: at.X + 30, Y: at.Y + 30}, 4))
		p.Mouse.MustUp(proto.InputMouseButtonLeft)
		p.hover(matrix, deepBlue, "f101, f201\n−7.2")
		p.MustElementByJS(script(figureIn(matrix) + `.shadowRoot.querySelector(".tools :last-child")`)).MustFocus()
		must(0, p.Keyboard.Type(input.Enter))
		p.hover(matrix, deepRed, "f100, f200\n7.25\nthe largest of 2 × 2 entries")
	})
	t.Run("the legend hides and singles out", func(t *testing.T) {
		p := page{t, p.Page}
		entry := p.MustElementByJS(script(figureIn(curve) + `.shadowRoot.querySelector("[aria-label='9NN']")`)).MustScrollIntoView()
		middle := entry.MustShape().OnePointInside()
		p.Mouse.MustMoveTo(middle.X, middle.Y).MustClick(proto.InputMouseButtonLeft)
		p.await("9NN to go", `!%s && %s`, findColor(curve, secondSeries), findColor(curve, firstSeries))
		must(0, p.Keyboard.Type(input.Space))
		p.await("9NN to come back", `%s`, findColor(curve, secondSeries))
		must(0, p.Mouse.Click(proto.InputMouseButtonLeft, 2))
		p.await("9NN alone", `%s && !%s`, findColor(curve, secondSeries), findColor(curve, firstSeries))
	})
	t.Run("a saved notebook needs no kernel, and follows the theme", func(t *testing.T) {
		p := page{t, p.Page}
		p.MustEval(`async () => { const w = jupyterapp.shell.currentWidget; await w.context.save(); await w.sessionContext.shutdown(); await w.context.revert() }`)
		p.hover(points, secondSeries, "row 2, class 猫")
		p.MustEval(`() => { jupyterapp.commands.execute("apputils:change-theme", {theme: "JupyterLab Dark"}) }`)
		p.await("light ink in place of dark", `%s && !%s && !$("#jupyterlab-splash")`, findColor(points, "e6e6e6"), findColor(points, "222222"))
		p.MustEval(`() => jupyterapp.commands.execute("apputils:change-theme", {theme: "JupyterLab Light"})`)
		p.await("dark ink again", `%s`, findColor(points, "222222"))
	})

	l.writeNotebook("rendered.ipynb", pointsCell)
	must(0, l.command(t, "render", "--out", ".", "rendered.ipynb").Run())
	t.Run("an exported page answers", func(t *testing.T) {
		l.visit(t, "file://"+filepath.Join(l.folder, "rendered.html")).hover(points, secondSeries, "row 2, class 猫")
	})
	t.Run("an untrusted notebook has the plain picture alone", func(t *testing.T) {
		p := l.open(t, "rendered.ipynb")
		p.await("the picture", `seen(0, "img")[0].naturalWidth && cell(0).querySelectorAll(".jp-OutputArea-child").length == 2 && !said(0).trim()`)
		p.await("no figure", `!%s`, figureIn(0))
	})
}

func figureIn(cell int) string { return fmt.Sprintf(`seen(%d, ".goodsim-figure")[0]`, cell) }

// findColor is an expression for where on the screen a figure has a colour furthest to the right, or for null.
// It passes over the right fifth of a heat map, which holds the colour bar.
func findColor(cell int, hex string) string {
	return fmt.Sprintf(`((figure) => {
		figure.scrollIntoView({block: "nearest"});
		const canvas = figure.shadowRoot.querySelector("canvas"), box = canvas.getBoundingClientRect(), {width, height} = canvas;
		const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data, want = %q.match(/../g).map((byte) => parseInt(byte, 16));
		const has = (x, y) => [...want, 255].every((channel, k) => Math.abs(pixels[4 * (y * width + x) + k] - channel) < 6);
		for (let x = Math.floor(figure.shadowRoot.querySelector(".tools") ? 0.8 * width : width - 1); x > 0; x--)
			for (let y = 0; y < height; y++)
				if (has(x, y) && has(x - 1, y + 1)) return [box.left + x / width * box.width, box.top + (y + 1) / height * box.height].join(" ");
		return null;
	})(%s)`, hex, figureIn(cell))
}

// hover puts the mouse on a colour, and waits for the tip.
func (p page) hover(cell int, hex, want string) (at proto.Point) {
	p.t.Helper()
	must(fmt.Sscan(p.await("the colour "+hex, "%s", findColor(cell, hex)), &at.X, &at.Y))
	p.Mouse.MustMoveTo(at.X, at.Y)
	got := p.await("a tip", `((tip) => tip.checkVisibility() && tip.innerText)(%s.shadowRoot.querySelector(".tip"))`, figureIn(cell))
	if got != want {
		p.t.Errorf("the tip says %q, want %q", got, want)
	}
	return at
}
