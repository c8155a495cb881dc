package kernelext

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"image/png"
	"io/fs"
	"os"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/kernelext/internal/palette"
	"github.com/goodsim/goodsim/viz"
)

const pixelsPerInch = 96

//go:embed figure.js
var swapScript string

// compactPNG draws a figure with at most the given number of colours.
func compactPNG(f *viz.Figure, dpi, colors int, level png.CompressionLevel) ([]byte, error) {
	pixels, err := f.Image(dpi)
	if err != nil {
		return nil, err
	}
	var image bytes.Buffer
	encoder := png.Encoder{CompressionLevel: level}
	err = encoder.Encode(&image, palette.Reduce(pixels, colors))
	return image.Bytes(), err
}

// figure sends a picture, and then a script that puts the figure that answers the mouse in its place.
// An untrusted notebook, GitHub and a sanitised export drop the script without a trace, and keep the picture.
func (notebook) figure(f *viz.Figure) error {
	image, err := compactPNG(f, 144, 256, png.BestSpeed) // a third of the time, for a tenth more bytes
	if err != nil {
		return err
	}
	element, err := f.HTML()
	if err != nil {
		return err
	}
	width, _ := f.Size()
	send(protocol.DisplayData{
		Data: bundle{protocol.MIMEImagePNG: image, protocol.MIMETextPlain: f.Title()},
		// GoNB cannot decode a nested map[string]any, and then drops the rest of the cell's output.
		Metadata: map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": int(width * pixelsPerInch)}},
	})
	// A PNG ends in a checksum, by which the script knows it. Base64 takes three bytes at a time.
	ending := base64.RawStdEncoding.EncodeToString(image[(len(image)-24)/3*3:])
	// Jupyter gives a script its output as "element".
	code := fmt.Sprintf("%s\nif (typeof element != 'undefined') (%s)(element[0] ?? element, %q, %s);",
		viz.Script(), swapScript, ending, scriptArgument(element))
	send(protocol.DisplayData{Data: bundle{"application/javascript": code, protocol.MIMETextPlain: ""}})
	return nil
}

// figure writes to the first free name of figure-1.png, figure-2.png and so on.
func (terminal) figure(f *viz.Figure) error {
	var image bytes.Buffer
	if err := f.WritePNG(&image, 200); err != nil {
		return err
	}
	for number := 1; ; number++ {
		name := fmt.Sprintf("figure-%d.png", number)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		_, err = image.WriteTo(file)
		if err = errors.Join(err, file.Close()); err == nil {
			fmt.Printf("wrote %s: %s\n", name, f.Title())
		}
		return err
	}
}
