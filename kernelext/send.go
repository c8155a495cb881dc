package kernelext

import (
	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// send waits for GoNB to take the display: what is still on its way when the cell ends is lost.
func send(display protocol.DisplayData) {
	gonbui.SendData(&display)
	gonbui.Sync()
}

type bundle = map[protocol.MIMEType]any
