package kernelext

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"image/png"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/viz"
)

var (
	//go:embed scrubber.js
	scrubberScript string
	//go:embed controls.css
	controlsStyle string
)

// scrubber sends the opening frame as ordinary outputs, and then a script that puts all the frames in their place.
// An untrusted notebook, GitHub and a sanitised export drop the script, and so show that one frame.
func (n notebook) scrubber(name string, frames []*frame, start int) {
	layouts := make([]layout, len(frames))
	labels := make([]string, len(frames))
	for i, f := range frames {
		layouts[i], labels[i] = f.layout(), f.label
	}
	Check(Context().Err())
	why := fmt.Sprintf("(frame %d of %d). The slider needs scripts, which are off here: "+
		"trust the notebook in Jupyter, or export it without sanitising.", start+1, len(frames))
	send(protocol.DisplayData{Data: bundle{
		protocol.MIMETextHTML:  `<div class="goodsim-still"><b>` + plain(labels[start]) + "</b> " + why + "</div>",
		protocol.MIMETextPlain: "A scrubber: " + strings.Join(labels, "; ") + "\n" + labels[start],
	}})
	frames[start].replay(still{n})
	argument := scriptArgument(map[string]any{"name": name, "frames": layouts, "start": start, "style": controlsStyle})
	send(protocol.DisplayData{Data: bundle{"application/javascript": outputScript(scrubberScript, argument), protocol.MIMETextPlain: ""}})
}

// still is a notebook whose figures are only pictures.
type still struct{ notebook }

func (still) figure(f *viz.Figure) error {
	image, err := compactPNG(f, 144, 64, png.DefaultCompression) // coarse, since the script mostly hides it
	if err != nil {
		return err
	}
	width, _ := f.Size()
	send(protocol.DisplayData{
		Data:     bundle{protocol.MIMEImagePNG: image, protocol.MIMETextPlain: f.Title()},
		Metadata: map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": int(width * pixelsPerInch)}},
	})
	return nil
}

// scriptArgument is a value as JSON that cannot end a script element. It leaves other tags alone, to stay small.
func scriptArgument(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	Check(encoder.Encode(value))
	return strings.NewReplacer("</", `<\/`, "<!", `\u003c!`).Replace(text.String())
}
