package dataset

import (
	"fmt"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// AsImages returns d with its features named as the pixels of images: px_r1c1, px_r1c2, …. Splits, models
// and saved files keep those names, so figures draw them all as images. With three features for each pixel
// the images are in colour. The result shares its rows and labels with d.
func (d *Data) AsImages(height, width int) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	for _, channels := range []int{1, 3} {
		shape := naming.Image{Height: height, Width: width, Channels: channels}
		if shape.Holds(len(d.Features)) {
			images := *d
			images.Features = shape.Names()
			return &images, nil
		}
	}
	return nil, fmt.Errorf("%s has %d features, which is neither one nor three for each pixel of a %d × %d image",
		d.Name, len(d.Features), height, width)
}

// Image is the shape of rows that are pictures. Their pixels go line by line from the top left,
// and the red, green and blue of a pixel stand together.
type Image struct {
	Height, Width int
	Channels      int // 1 for grey, or 3 for colour
}

// String gives the shape as in "28 × 28 images".
func (s Image) String() string { return naming.Image(s).String() }

// ImageOf returns the shape of the images whose pixels have these names, if they are such names. It knows those
// of [Data.AsImages] and of IDX files, and some that are common: pixel_0_0 or 1x1 with the line and column,
// and for square images pixel0 or pixel1 onwards.
func ImageOf(features []string) (shape Image, found bool) {
	named, found := naming.ImageOf(features)
	return Image(named), found
}
