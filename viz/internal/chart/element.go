package chart

import (
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"html"
	"strings"
	"sync"
)

var (
	//go:embed figure.js
	figureScript string
	//go:embed grid.js
	gridScript string
)

// elementName changes with the script, since one page may hold outputs that several versions made.
var elementName = sync.OnceValue(func() string {
	return fmt.Sprintf("goodsim-figure-%08x", crc32.ChecksumIEEE([]byte(gridScript+figureScript)))
})

// Script defines the element of [Picture.HTML]. Each output has a copy, so it goes without its comments and indents.
var Script = sync.OnceValue(func() string {
	var script strings.Builder
	fmt.Fprintf(&script, "((name) => { if (customElements.get(name)) return;")
	for line := range strings.Lines(gridScript + figureScript) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "//") && line != "" {
			script.WriteString(" " + line)
		}
	}
	fmt.Fprintf(&script, " customElements.define(name, Figure); })(%q);", elementName())
	return script.String()
})

// HTML returns an element that holds the picture's scene, and is described by the given words.
func (p Picture) HTML(words string) (string, error) {
	canvas := newPage(p.Width, p.Height)
	if err := p.render(canvas); err != nil {
		return "", err
	}
	packed, err := canvas.pack()
	if err != nil {
		return "", err
	}
	const pixelsPerInch = 96
	width, height := p.Width.Dots(pixelsPerInch), p.Height.Dots(pixelsPerInch)
	return fmt.Sprintf(`<%s class="goodsim-figure" role="figure" aria-label="%s" data-lm-suppress-shortcuts="true" `+
		`style="display:block;width:%.0fpx;max-width:100%%;aspect-ratio:%.0[3]f/%.0f" data-scene="%s"></%[1]s>`,
		elementName(), html.EscapeString(words), width, height, packed), nil
}

// pack gives a line of JSON and then the blob, in gzip and base64.
func (s *scene) pack() (string, error) {
	level := gzip.DefaultCompression
	if len(s.blob) > 50_000 { // digits gain little from a longer search
		level = gzip.BestSpeed
	}
	var packed strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &packed)
	zipper, err := gzip.NewWriterLevel(encoder, level)
	if err != nil {
		return "", err
	}
	if err := json.NewEncoder(zipper).Encode(s); err != nil {
		return "", err
	}
	_, err = zipper.Write(s.blob)
	err = errors.Join(err, zipper.Close(), encoder.Close())
	return packed.String(), err
}
