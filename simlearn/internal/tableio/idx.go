package tableio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

// IDX is the format of MNIST: two zero bytes, a type, the number of dimensions, their lengths, and then the values.
// All are big-endian. It is read as a NumPy array of that type would be.

func idxType(code byte) (f npy.Field, known bool) {
	f, known = map[byte]npy.Field{
		0x08: {Kind: 'u', Size: 1},
		0x09: {Kind: 'i', Size: 1},
		0x0b: {Kind: 'i', Size: 2},
		0x0c: {Kind: 'i', Size: 4},
		0x0d: {Kind: 'f', Size: 4},
		0x0e: {Kind: 'f', Size: 8},
	}[code]
	f.Order = binary.BigEndian
	return f, known
}

func isIDX(first string) bool {
	if len(first) < 4 || first[:2] != "\x00\x00" {
		return false
	}
	_, known := idxType(first[2])
	return known
}

// readIDXHeader refuses a shape beyond the limits from the header alone.
func readIDXHeader(content *io.SectionReader, limits Limits) (*npy.Header, error) {
	first := opening(content)
	field, _ := idxType(first[2])
	lengths := make([]uint32, first[3])
	h := &npy.Header{Fields: []npy.Field{field}, ItemSize: field.Size, Start: 4 + 4*int64(len(lengths))}
	err := binary.Read(io.NewSectionReader(content, 4, h.Start-4), binary.BigEndian, lengths)
	if err != nil {
		return nil, errors.New("its IDX header is cut short; copy it again")
	}
	for _, length := range lengths {
		h.Shape = append(h.Shape, int(min(uint64(length), math.MaxInt)))
	}
	if err := checkShape(h, limits); err != nil {
		return nil, err
	}
	return h, limits.checkTable(h.Shape[0], h.Items())
}

func openIDXArray(content *io.SectionReader, limits Limits) (*array, error) {
	h, err := readIDXHeader(content, limits)
	if err != nil {
		return nil, err
	}
	if content.Size() > h.End() {
		return nil, errOverlongIDX(h)
	}
	return newArray(h, content)
}

func errOverlongIDX(h *npy.Header) error {
	return fmt.Errorf("it holds more than the shape %v in its IDX header; copy it again, or correct the header", h.Shape)
}

// openIDX reads rows, and their labels from the file that the options name, or else from the one beside path.
func openIDX(content *io.SectionReader, path string, options Options) (*table, error) {
	x, err := openIDXArray(content, options.Limits)
	if err != nil {
		return nil, err
	}
	if len(x.Shape) == 1 {
		return nil, fmt.Errorf("it holds %d single values, so it is a file of labels; name the file of images, "+
			"and give this one in the label-file option if it is not found by itself: "+
			`dataset.Options{LabelFile: "FILE"}`, x.rows)
	}
	wantsLabels := options.Label == "" && !options.NoLabel
	if wantsLabels && options.LabelFile == "" {
		options.LabelFile = labelsBeside(path)
	}
	t, err := withLabelFile(x, options)
	if err != nil {
		return nil, err
	}
	t.hasNoLabel = !t.endsWithLabel
	format := "format: IDX"
	shape, isImage := imageIn(x.Shape[1:])
	if isImage {
		t.names, format = shape.Names(), fmt.Sprintf("format: IDX, with %v", shape)
	} else {
		t.notes = append(t.notes, flatteningNote(x.Header)...)
	}
	if wantsLabels && t.hasNoLabel {
		t.notes = append(t.notes, doubt.NoLabelFile.Note())
	}
	t.notes = slices.Insert(t.notes, 0, format)
	return t, nil
}

// imageIn returns the image that an example of this shape is, if it is one.
func imageIn(shape []int) (naming.Image, bool) {
	switch {
	case len(shape) == 2:
		return naming.Image{Height: shape[0], Width: shape[1], Channels: 1}, true
	case len(shape) == 3 && (shape[2] == 1 || shape[2] == 3):
		return naming.Image{Height: shape[0], Width: shape[1], Channels: shape[2]}, true
	case len(shape) == 3 && shape[0] == 1:
		return naming.Image{Height: shape[1], Width: shape[2], Channels: 1}, true
	}
	return naming.Image{}, false
}
