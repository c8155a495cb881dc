package viz

import (
	"html"
	"io"

	"github.com/goodsim/goodsim/viz/internal/chart"
)

// HTML returns the figure as one element of a web page, which shows values under the mouse, zooms into
// matrices, hides series from the legend and follows a dark theme. The page must also run [Script].
func (f *Figure) HTML() (string, error) {
	if err := f.Err(); err != nil {
		return "", err
	}
	return f.picture.HTML(f.title)
}

// Script returns the JavaScript that draws the elements of [Figure.HTML]. It asks nothing
// of the network. A page needs it once, before or after them, and may have it more often.
func Script() string { return chart.Script() }

// writePage writes a web page that holds only the figure.
func (f *Figure) writePage(w io.Writer) error {
	element, err := f.HTML()
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, `<!DOCTYPE html><meta charset="utf-8"><meta name="color-scheme" content="light dark">`+
		"<title>"+html.EscapeString(f.title)+"</title>\n"+element+"\n<script>"+Script()+"</script>\n")
	return err
}

// SameScales returns the figures with the same axes, colour scales and sizes, so that they can be
// compared by eye. Panels are matched by their kind, their axes' labels and their order within each figure.
func SameScales(figures ...*Figure) []*Figure {
	pictures := make([]chart.Picture, len(figures))
	for i, f := range figures {
		if f.Err() == nil {
			pictures[i] = f.picture
		}
	}
	result := make([]*Figure, len(figures))
	for i, picture := range chart.SameScales(pictures) {
		result[i] = figures[i].changed(func(f *Figure) { f.picture = picture })
	}
	return result
}
