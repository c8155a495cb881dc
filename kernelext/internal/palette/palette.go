// Package palette makes the pictures in a notebook small.
package palette

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"math"
	"slices"
)

// shade is a colour of an image, and the palette's nearest to it so far.
type shade struct {
	color   color.RGBA
	pixels  int
	nearest uint8
	miss    float64 // the squared distance to nearest
}

// Reduce reduces an opaque figure to at most 256 of its own colours. As a PNG it then
// takes under half the time and space, which every cell and saved notebook gains by.
// image/draw has only fixed palettes, and those would shift a heat map's colours.
func Reduce(source *image.RGBA, colors int) *image.Paletted {
	shades, runs := runsOf(source)
	result := image.NewPaletted(source.Rect, choosePalette(shades, colors))
	width := result.Stride
	for at := 0; at < len(result.Pix); runs = runs[1:] {
		part := result.Pix[at:][:runs[0].length]
		if runs[0].shade == asAbove {
			copy(part, result.Pix[at-width:])
		} else if index := shades[runs[0].shade].nearest; index != 0 { // 0 is there already, and is mostly the paper
			for i := range part {
				part[i] = index
			}
		}
		at += len(part)
	}
	return result
}

// run is a stretch of one shade within a row, or else a whole row that is as the one above.
type run struct{ shade, length int32 }

const asAbove = -1

// runsOf lists an image's colours in the order of their first pixels, and the image as runs of them.
func runsOf(source *image.RGBA) (shades []shade, runs []run) {
	numbers := map[uint32]int32{}
	var above []byte
	lastRow := 0 // where its runs start
	for row := range slices.Chunk(source.Pix, source.Stride) {
		if bytes.Equal(row, above) {
			for _, r := range runs[lastRow:] {
				if r.shade == asAbove {
					break
				}
				shades[r.shade].pixels += int(r.length)
			}
			runs = append(runs, run{asAbove, int32(len(row) / 4)})
			continue
		}
		for above, lastRow = row, len(runs); len(row) > 0; {
			pixel, length := binary.LittleEndian.Uint32(row), runLength(row)
			number, known := numbers[pixel]
			if !known {
				number, numbers[pixel] = int32(len(shades)), int32(len(shades))
				shades = append(shades, shade{color: color.RGBA{row[0], row[1], row[2], row[3]}, miss: math.MaxFloat32})
			}
			shades[number].pixels += length
			runs, row = append(runs, run{number, int32(length)}), row[4*length:]
		}
	}
	return shades, runs
}

// runLength counts the leading pixels that equal the first.
func runLength(row []byte) int {
	const stride = 64 // bytes
	end := 4
	for end+4 <= len(row) && [4]byte(row[end:]) == [4]byte(row) {
		end += 4
		for end+stride <= len(row) && end%stride == 0 && [stride]byte(row[end:]) == [stride]byte(row[end-stride:]) {
			end += stride
		}
	}
	return end / 4
}

// choosePalette keeps adding the colour that is worst served, counting large areas for more.
func choosePalette(shades []shade, colors int) (palette color.Palette) {
	weights := make([]float64, len(shades))
	for i, s := range shades {
		weights[i] = math.Sqrt(float64(s.pixels))
	}
	for worst := 0; len(palette) < colors && shades[worst].miss > 0; {
		added := shades[worst].color
		for i := range shades {
			s := &shades[i]
			r, g, b := float64(s.color.R)-float64(added.R), float64(s.color.G)-float64(added.G), float64(s.color.B)-float64(added.B)
			if miss := r*r + g*g + b*b; miss < s.miss {
				s.nearest, s.miss = uint8(len(palette)), miss
			}
		}
		for i := range shades {
			if shades[i].miss*weights[i] > shades[worst].miss*weights[worst] {
				worst = i
			}
		}
		palette = append(palette, added)
	}
	return palette
}
