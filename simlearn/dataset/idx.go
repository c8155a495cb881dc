package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
)

// IDX is the format of MNIST: two zero bytes, a type, the number of dimensions, their lengths, and then the values.
// All are big-endian. It is read as a NumPy array of that type would be.

func idxType(code byte) (f npyField, known bool) {
	f, known = map[byte]npyField{
		0x08: {kind: 'u', size: 1},
		0x09: {kind: 'i', size: 1},
		0x0b: {kind: 'i', size: 2},
		0x0c: {kind: 'i', size: 4},
		0x0d: {kind: 'f', size: 4},
		0x0e: {kind: 'f', size: 8},
	}[code]
	f.order = binary.BigEndian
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
func readIDXHeader(content *io.SectionReader, limits Limits) (*npyHeader, error) {
	first := opening(content)
	field, _ := idxType(first[2])
	lengths := make([]uint32, first[3])
	h := &npyHeader{fields: []npyField{field}, itemSize: field.size, start: 4 + 4*int64(len(lengths))}
	err := binary.Read(io.NewSectionReader(content, 4, h.start-4), binary.BigEndian, lengths)
	if err != nil {
		return nil, errors.New("its IDX header is cut short; copy it again")
	}
	for _, length := range lengths {
		h.shape = append(h.shape, int(min(uint64(length), math.MaxInt)))
	}
	if err := h.checkShape(limits); err != nil {
		return nil, err
	}
	return h, limits.checkTable(h.shape[0], h.items())
}

func openIDXArray(content *io.SectionReader, limits Limits) (*array, error) {
	h, err := readIDXHeader(content, limits)
	if err != nil {
		return nil, err
	}
	if content.Size() > h.end() {
		return nil, errOverlongIDX(h)
	}
	return newArray(h, content)
}

func errOverlongIDX(h *npyHeader) error {
	return fmt.Errorf("it holds more than the shape %v in its IDX header; copy it again, or correct the header", h.shape)
}

// openIDX reads rows, and their labels from the file that the options name, or else from the one beside path.
func openIDX(content *io.SectionReader, path string, options Options) (*table, error) {
	x, err := openIDXArray(content, options.Limits)
	if err != nil {
		return nil, err
	}
	if len(x.shape) == 1 {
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
	shape, isImage := imageIn(x.shape[1:])
	if isImage {
		t.names, format = shape.names(), fmt.Sprintf("format: IDX, with %v", shape)
	} else {
		t.notes = append(t.notes, x.flatteningNote()...)
	}
	if wantsLabels && t.hasNoLabel {
		t.notes = append(t.notes, doubt.NoLabelFile.Note())
	}
	t.notes = slices.Insert(t.notes, 0, format)
	return t, nil
}

// imageIn returns the image that an example of this shape is, if it is one.
func imageIn(shape []int) (Image, bool) {
	switch {
	case len(shape) == 2:
		return Image{shape[0], shape[1], 1}, true
	case len(shape) == 3 && (shape[2] == 1 || shape[2] == 3):
		return Image{shape[0], shape[1], shape[2]}, true
	case len(shape) == 3 && shape[0] == 1:
		return Image{shape[1], shape[2], 1}, true
	}
	return Image{}, false
}
