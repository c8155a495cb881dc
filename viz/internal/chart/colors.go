package chart

import (
	"image/color"
	"math"
)

// Color is a colour on white paper, and what stands for it on a dark page.
type Color struct{ Light, Dark color.NRGBA }

// RGBA gives the colour on white, as files have it.
func (c Color) RGBA() (r, g, b, a uint32) { return c.Light.RGBA() }

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

func pair(light, dark uint32) Color { return Color{rgb(light), rgb(dark)} }

// The colours that have a meaning of their own.
var (
	Ink      = pair(0x222222, 0xe6e6e6)
	FaintInk = pair(0x777777, 0x9a9a9a)
	Paper    = pair(0xffffff, 0x111111)

	// Wrong and Short mark rows on the wrong side and inside a margin. The first classes
	// have other colours, since their plane often stands beside these.
	Wrong = pair(0x882255, 0xf070b0)
	Short = pair(0xdda0c2, 0x8a4f70)

	gridLine, border = pair(0xe8e8e8, 0x303030), pair(0x555555, 0xb4b4b4)
)

// Okabe and Ito's palette stays distinct under the common kinds of colour blindness.
// After it come some of Paul Tol's colours, for comparisons of many methods.
var (
	Blue      = pair(0x0072b2, 0x2f8fdc)
	Vermilion = pair(0xd55e00, 0xe8701a)
	Green     = pair(0x009e73, 0x10b586)

	seriesColors = []Color{
		Blue, Vermilion, Green, pair(0xcc79a7, 0xd98bb6), pair(0xe69f00, 0xf2b830), pair(0x56b4e9, 0x9bd8fa), pair(0x555555, 0xcfcfcf),
		pair(0x882255, 0xc2407f), pair(0x999933, 0xaaaa44), pair(0x332288, 0x8c7bf0), pair(0xddcc77, 0xe8dc9c), pair(0xaaaaaa, 0x808080),
	}
)

// SeriesColors is how many series have a colour to themselves.
const SeriesColors = 12

// SeriesColor is the colour of a class or a method, counted from 0.
func SeriesColor(i int) Color { return seriesColors[i%SeriesColors] }

func mix(from, to Color, share float64) Color {
	channel := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + share*(float64(b)-float64(a)))) }
	blend := func(a, b color.NRGBA) color.NRGBA {
		return color.NRGBA{channel(a.R, b.R), channel(a.G, b.G), channel(a.B, b.B), 255}
	}
	return Color{blend(from.Light, to.Light), blend(from.Dark, to.Dark)}
}

// Paled mixes a share of the colour into the paper's.
func (c Color) Paled(share float64) Color { return mix(Paper, c, share) }

func (c Color) translucent(alpha uint8) Color {
	c.Light.A, c.Dark.A = alpha, alpha
	return c
}

// themed gives a dark form to a colour that has none, as in a user's own plot:
// a grey turns over, and a deep colour is lightened until it can be seen.
func themed(shade color.Color) Color {
	if own, isOwn := shade.(Color); isOwn {
		return own
	}
	light := color.NRGBAModel.Convert(shade).(color.NRGBA)
	brightness := float64(color.GrayModel.Convert(color.NRGBA{light.R, light.G, light.B, 255}).(color.Gray).Y) / 255
	dark := mix(Color{Dark: light}, Ink, max(0, 0.45-brightness)).Dark
	if max(light.R, light.G, light.B)-min(light.R, light.G, light.B) < 16 {
		dark = mix(Ink, Paper, brightness).Dark
	}
	dark.A = light.A
	return Color{light, dark}
}

// ramp is a colour scale over [0, 1], by its evenly spaced stops.
type ramp []Color

var (
	// diverging goes from blue through the paper's colour to red.
	diverging = ramp{
		pair(0x053061, 0xb5e0ff), pair(0x2f79b5, 0x4a9ae0), pair(0x9ac8e0, 0x24517c), pair(0xf7f7f7, 0x1c1c1c),
		pair(0xf6ab87, 0x83362a), pair(0xc9453b, 0xe8604c), pair(0x67001f, 0xffc9b0),
	}
	sequential = ramp{diverging[3], diverging[2], diverging[1], diverging[0]}
	faintGreys = ramp{Paper, Ink.Paled(0.35)}

	notANumber = pair(0x999999, 0x808080)
)

func (r ramp) at(share float64) Color {
	if math.IsNaN(share) {
		return notANumber
	}
	at := max(0, min(1, share)) * float64(len(r)-1)
	below := min(int(at), len(r)-2)
	return mix(r[below], r[below+1], at-float64(below))
}

// Diverging is the heat maps' colour for a value from −1 to 1.
func Diverging(value float64) Color { return diverging.at((value + 1) / 2) }

// SignColor is the heat maps' colour for a value's sign.
func SignColor(value float64) Color { return Diverging(math.Copysign(0.7, value)) }
