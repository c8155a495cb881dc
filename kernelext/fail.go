package kernelext

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/viz"
)

// Must returns value. If there is an error, it shows that and ends the cell.
func Must[T any](value T, err error) T {
	if err != nil {
		showPartial(err, value)
		fail(err)
	}
	return value
}

// Check shows an error and ends the cell, unless the error is nil.
func Check(err error) {
	if err != nil {
		fail(err)
	}
}

// fail exits with a failing status, so that Jupyter and render know that the cell failed.
// Inside a probe's drawing it ends only that frame.
func fail(err error) {
	c := thisCell()
	if c.endFrame != nil {
		c.endFrame(err)
		runtime.Goexit()
	}
	c.bar.clear()
	for _, undo := range c.undos {
		undo()
	}
	if errors.Is(err, context.Canceled) {
		c.out.problem(c.interruption(err))
		os.Exit(130)
	}
	c.out.problem("Error: " + err.Error())
	if file, line, ok := globalBeingSet(); ok && c.store != "" {
		c.out.text(adviseOnVariable(file, line))
	}
	os.Exit(1)
}

func problemHTML(message string) string {
	return `<div style="border-left:4px solid #d55e00;padding-left:8px">` + viz.Table{Title: message}.HTML() + `</div>`
}

// endOfCell hides the second of the two "exit status" lines that stock GoNB adds to a failed cell.
// The first has to stay, since Jupyter joins it to whatever the cell itself wrote to standard error.
const endOfCell = `<style class="goodsim-end">.jp-OutputArea-child:has(.goodsim-end)~` +
	`.jp-OutputArea-child:has([data-mime-type$=stderr])+.jp-OutputArea-child{display:none}</style>`

func (notebook) problem(message string) {
	html := problemHTML(message)
	if _, isOwnKernel := os.LookupEnv(newVariables); !isOwnKernel {
		html += endOfCell
	}
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: html, protocol.MIMETextPlain: message}})
}
