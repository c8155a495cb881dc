package chart

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// scaled is a panel that can share its scales with its counterparts in other pictures.
type scaled interface {
	// kind is the same for counterparts, and so for panels of one type only.
	kind() string
	// widened returns a copy whose scales also hold those of a counterpart.
	widened(counterpart Panel) Panel
}

// SameScales returns copies of the pictures, in which counterparts share their axes, colour scales and size.
// The counterpart of a picture's second histogram, say, is each other picture's second histogram.
func SameScales(pictures []Picture) []Picture {
	widest := map[string]Panel{}
	for _, p := range pictures {
		mapScaled(p, map[string]int{}, func(key string, panel Panel) Panel {
			if earlier, found := widest[key]; found {
				widest[key] = panel.(scaled).widened(earlier)
			} else {
				widest[key] = panel
			}
			return panel
		})
	}
	result := make([]Picture, len(pictures))
	for i, p := range pictures {
		widen := func(key string, panel Panel) Panel { return panel.(scaled).widened(widest[key]) }
		result[i] = mapScaled(p, map[string]int{}, widen).(Picture)
	}
	return result
}

// mapScaled returns a copy of a panel, with each scaled one in it changed. It counts those of each kind in seen.
func mapScaled(panel Panel, seen map[string]int, change func(key string, panel Panel) Panel) Panel {
	switch p := panel.(type) {
	case Picture:
		p.Panel = mapScaled(p.Panel, seen, change)
		panel = p
	case group:
		p.parts = slices.Clone(p.parts)
		for i, part := range p.parts {
			p.parts[i] = mapScaled(part, seen, change).(Picture)
		}
		return p
	}
	s, isScaled := panel.(scaled)
	if !isScaled {
		return panel
	}
	kind := s.kind()
	seen[kind]++
	return change(fmt.Sprint(kind, seen[kind]), panel)
}

func kindOf(panel Panel) string {
	switch p := panel.(type) {
	case scaled:
		return p.kind()
	case group:
		kind := fmt.Sprint(p.sideBySide)
		for _, part := range p.parts {
			kind += part.kind()
		}
		return kind
	}
	return fmt.Sprintf("%T", panel)
}

func (p Picture) kind() string { return "(" + kindOf(p.Panel) + ")" }

func (p Picture) widened(counterpart Panel) Panel {
	other := counterpart.(Picture)
	p.Width, p.Height = max(p.Width, other.Width), max(p.Height, other.Height)
	return p
}

// gist is a label less the counts and plurals that change from frame to frame, as in "to 3 landmarks".
func gist(label string) string {
	var words []string
	for word := range strings.FieldsSeq(label) {
		if !unicode.IsDigit([]rune(strings.TrimLeft(word, "(") + " ")[0]) {
			words = append(words, strings.TrimSuffix(word, "s"))
		}
	}
	return strings.Join(words, " ")
}

func (ch *Chart) kind() string {
	return fmt.Sprintf("chart %q %q %d %d", gist(ch.X.Label), gist(ch.Y.Label), ch.X.Scale, ch.Y.Scale)
}

func (ch *Chart) widened(counterpart Panel) Panel {
	wider, other := *ch, counterpart.(*Chart)
	wider.X.Low, wider.X.High = min(ch.X.Low, other.X.Low), max(ch.X.High, other.X.High)
	wider.Y.Low, wider.Y.High = min(ch.Y.Low, other.Y.Low), max(ch.Y.High, other.Y.High)
	wider.otherLegends = slices.Concat(ch.otherLegends, other.otherLegends, []legendFlow{other.Legend.flow()})
	wider.tickRoom = max(ch.tickRoom, other.tickRoom, other.tickWidth())
	return &wider
}

// The columns may differ, as the landmarks in use do.
func (h heatMap) kind() string {
	return fmt.Sprintf("heat map %q", gist(strings.Join(h.names.rows, " ")))
}

func (h heatMap) widened(counterpart Panel) Panel {
	other := counterpart.(heatMap)
	h.largest, h.captionRoom = max(h.largest, other.largest), max(h.captionRoom, other.captionRoom)
	h.names.rowWidth = max(h.names.rowWidth, other.names.rowWidth)
	h.names.columnWidth = max(h.names.columnWidth, other.names.columnWidth)
	return h
}

func (m CellMap) kind() string { return fmt.Sprintf("cells %q %q", m.RowLabel, m.ColumnLabel) }

func (m CellMap) widened(counterpart Panel) Panel {
	other := counterpart.(CellMap)
	m.Low, m.High = min(m.Low, other.Low), max(m.High, other.High)
	m.Captions = append(slices.Clip(m.Captions), make([]string, max(0, len(other.Captions)-len(m.Captions)))...)
	return m
}

func (g Gallery) kind() string { return fmt.Sprint("gallery", g.Shape, g.Signed, g.Side) }

func (g Gallery) widened(counterpart Panel) Panel {
	other := counterpart.(Gallery)
	g.low, g.high = min(g.low, other.low), max(g.high, other.high)
	return g
}

func (own OwnPlot) kind() string {
	x, y := own.Plot.X, own.Plot.Y
	return fmt.Sprintf("plot %q %q %T %T", x.Label.Text, y.Label.Text, x.Scale, y.Scale)
}

func (own OwnPlot) widened(counterpart Panel) Panel {
	wider, other := *own.Plot, counterpart.(OwnPlot).Plot
	wider.X.Min, wider.X.Max = min(wider.X.Min, other.X.Min), max(wider.X.Max, other.X.Max)
	wider.Y.Min, wider.Y.Max = min(wider.Y.Min, other.Y.Min), max(wider.Y.Max, other.Y.Max)
	return OwnPlot{&wider}
}
