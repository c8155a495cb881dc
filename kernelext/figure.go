package kernelext

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"io/fs"
	"os"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/viz"
)

const (
	pixelsPerInch = 96
	sharpDPI      = 2 * pixelsPerInch // two dots to a pixel, for sharp screens
)

// compactPNG draws a figure with at most the given number of colours.
func compactPNG(f *viz.Figure, dpi, colors int, level png.CompressionLevel) ([]byte, error) {
	pixels, err := f.Image(dpi)
	if err != nil {
		return nil, err
	}
	var image bytes.Buffer
	encoder := png.Encoder{CompressionLevel: level}
	err = encoder.Encode(&image, paletted(pixels, colors))
	return image.Bytes(), err
}

// figure sends a PNG, the one format that also shows in an untrusted notebook.
func (notebook) figure(f *viz.Figure) error {
	image, err := compactPNG(f, sharpDPI, 256, png.BestSpeed) // a third of the time, for a tenth more bytes
	if err != nil {
		return err
	}
	width, _ := f.Size()
	send(protocol.DisplayData{
		Data: bundle{protocol.MIMEImagePNG: image, protocol.MIMETextPlain: f.Title()},
		// GoNB cannot decode a nested map[string]any, and then drops the rest of the cell's output.
		Metadata: map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": int(width * pixelsPerInch)}},
	})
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
