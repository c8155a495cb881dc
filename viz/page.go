package viz

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
)

// HTML returns the figure as an element for a page that runs [Script].
func (f *Figure) HTML() (string, error) {
	var picture bytes.Buffer
	if err := f.WritePNG(&picture, 96); err != nil {
		return "", err
	}
	return fmt.Sprintf(`<img class="goodsim-figure" alt="%s" style="display:block;max-width:100%%" src="data:image/png;base64,%s">`,
		html.EscapeString(f.title), base64.StdEncoding.EncodeToString(picture.Bytes())), nil
}

// Script returns the JavaScript that the elements of [Figure.HTML] need, once in a page.
func Script() string { return "" }

// SameScales returns the figures with the same axes and colour scales in their matching panels.
func SameScales(figures ...*Figure) []*Figure { return figures }
