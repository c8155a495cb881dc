package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const (
	regular, bold = xfont.WeightNormal, xfont.WeightBold
	// Arial and Helvetica have the same widths as Liberation Sans, which few machines have.
	sansFonts = "Liberation Sans,Arial,Helvetica,sans-serif"
)

func textStyle(size vg.Length, weight xfont.Weight) text.Style {
	return text.Style{
		Color: Ink, Handler: text.Plain{Fonts: font.DefaultCache},
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
	}
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

// upright turns text to read from the bottom up.
func upright(style text.Style) text.Style {
	style.Rotation = math.Pi / 2
	return style
}

// drawable spells out, as [U+732B], each letter that the font would silently drop.
func drawable(s string) string {
	face := font.DefaultCache.Lookup(textStyle(tickSize, regular).Font, tickSize)
	return spelled(face, strings.Join(strings.Fields(s), " "))
}

// fitted returns s as it can be drawn within a width. It cuts from the middle,
// since long names tend to differ at their ends.
func fitted(style text.Style, s string, width vg.Length) string {
	s = drawable(s)
	letters := []rune(s)
	for keep := min(len(letters), 400); keep > 2 && style.Width(s) > width; keep-- {
		s = string(letters[:keep/2]) + "…" + string(letters[len(letters)-(keep-1)/2:])
	}
	return s
}

// FitTick cuts a name to a width, in the type of ticks and legends.
func FitTick(name string, width vg.Length) string {
	return fitted(textStyle(tickSize, regular), name, width)
}

// FitLabel cuts a name to a width, in the type of axes' labels.
func FitLabel(name string, width vg.Length) string {
	return fitted(textStyle(labelSize, regular), name, width)
}

// IsFinite reports whether a value can be placed.
func IsFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// Number writes a value to a few significant digits, with an exponent only if it needs one.
func Number(value float64, digits int) string {
	size := math.Abs(value)
	switch {
	case math.IsInf(value, 0):
		return WithMinus(strings.NewReplacer("+", "", "Inf", "∞").Replace(fmt.Sprint(value)))
	case size >= math.Pow10(digits)-0.5 && size < 1e5:
		return WithMinus(strconv.FormatFloat(value, 'f', 0, 64))
	}
	return WithMinus(strconv.FormatFloat(value+0, 'g', digits, 64)) // adding 0 turns −0 into 0
}

// WithMinus gives a negative number a true minus sign.
func WithMinus(number string) string {
	if rest, negative := strings.CutPrefix(number, "-"); negative {
		return "−" + rest
	}
	return number
}
