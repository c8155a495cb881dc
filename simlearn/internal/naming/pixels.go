package naming

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Image is the shape of rows that are pictures.
type Image struct{ Height, Width, Channels int }

// ImageOf returns the shape of the images whose pixels have these names.
func ImageOf(features []string) (shape Image, found bool) {
	shape, found = ownImageOf(features)
	if found {
		return shape, true
	}
	for _, first := range []int{0, 1} {
		for _, format := range []string{"pixel_%d_%d", "%dx%d"} {
			shape, found = gridOf(features, format, first, nil)
			if found && len(features) > 1 {
				return shape, true
			}
		}
		side := int(math.Sqrt(float64(len(features))))
		for _, prefix := range []string{"pixel", "pixel_", "px"} {
			if side > 1 && side*side == len(features) && isNumbered(features, prefix, first) {
				return Image{side, side, 1}, true
			}
		}
	}
	return Image{}, false
}

const pixelFormat = "px_r%dc%d"

func colours() []string { return []string{" red", " green", " blue"} }

// ownImageOf knows only the names that goodsim gives.
func ownImageOf(features []string) (Image, bool) {
	if len(features) > 0 && features[0] == "px_r1c1"+colours()[0] {
		return gridOf(features, pixelFormat, 1, colours())
	}
	return gridOf(features, pixelFormat, 1, nil)
}

// gridOf reads the shape from the last name, and checks all the others against it.
func gridOf(features []string, format string, first int, channels []string) (Image, bool) {
	if len(features) == 0 {
		return Image{}, false
	}
	var line, column int
	_, err := fmt.Sscanf(features[len(features)-1], format, &line, &column)
	shape := Image{line + 1 - first, column + 1 - first, max(1, len(channels))}
	if err != nil || !shape.Holds(len(features)) || !slices.Equal(features, shape.namesLike(format, first, channels)) {
		return Image{}, false
	}
	return shape, true
}

// Holds reports whether a row of so many features is one such image.
func (s Image) Holds(features int) bool {
	fits := func(side int) bool { return 1 <= side && side <= features }
	return fits(s.Height) && fits(s.Width) && s.Height*s.Width*s.Channels == features
}

// Names returns a feature name for each value of the image.
func (s Image) Names() []string {
	if s.Channels == 3 {
		return s.namesLike(pixelFormat, 1, colours())
	}
	return s.namesLike(pixelFormat, 1, nil)
}

func (s Image) namesLike(format string, first int, channels []string) (names []string) {
	for pixel := range s.Height * s.Width {
		name := fmt.Sprintf(format, first+pixel/s.Width, first+pixel%s.Width)
		if channels == nil {
			names = append(names, name)
		}
		for _, channel := range channels {
			names = append(names, name+channel)
		}
	}
	return names
}

// String gives the shape as in "28 × 28 images".
func (s Image) String() string {
	if s.Channels == 3 {
		return fmt.Sprintf("%d × %d colour images", s.Height, s.Width)
	}
	return fmt.Sprintf("%d × %d images", s.Height, s.Width)
}

// isNumbered reports whether the names are prefix followed by first, first+1, ….
func isNumbered(names []string, prefix string, first int) bool {
	for j, name := range names {
		if name != prefix+strconv.Itoa(first+j) {
			return false
		}
	}
	return true
}

// matchImages reports whether two lists name the same pixels in the same order, in goodsim's spelling and another.
// Images of two sizes are an error, as matching their pixels by name would silently crop the larger.
func matchImages(have, want []string) (same bool, err error) {
	_, haveOwn := ownImageOf(have)
	_, wantOwn := ownImageOf(want)
	if !haveOwn && !wantOwn {
		return false, nil
	}
	haveShape, haveImages := ImageOf(have)
	wantShape, wantImages := ImageOf(want)
	if haveImages && wantImages && haveShape != wantShape {
		return false, fmt.Errorf("the rows are %v, but %v are needed", haveShape, wantShape)
	}
	return haveImages && wantImages, nil
}
