package tableio

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

// npz is a zip archive of NumPy arrays.
type npz struct {
	names   []string
	files   map[string]*zip.File
	headers map[string]*npy.Header // nil for an array that cannot be read
	limits  Limits
}

// openNPZ clears options.Label if that names an array, as the table then ends with it.
func openNPZ(files []*zip.File, options *Options) (*table, error) {
	z, err := listArrays(files, options.Limits)
	if err != nil {
		return nil, err
	}
	if isSciPy(files) {
		return z.openSciPy(options)
	}
	name, err := z.chooseFeatures(options.Array)
	if err != nil {
		return nil, err
	}
	x, err := z.open(name)
	if err != nil {
		return nil, err
	}
	label, err := z.chooseLabel(name, x, *options)
	if err != nil {
		return nil, err
	}
	arrays, used := []*array{x}, []string{name}
	if label != "" {
		y, err := z.open(label)
		if err != nil {
			return nil, err
		}
		if y.columns != 1 || y.rows != x.rows {
			return nil, fmt.Errorf("the array %q has the shape %v, but the labels of %q need one value for each of its %d rows; "+
				`name another with dataset.Options{Label: "ARRAY"}, or use the no-label option: dataset.Options{NoLabel: true}`,
				label, y.Shape, name, x.rows)
		}
		arrays, used, options.Label = append(arrays, y), append(used, label), ""
	}
	t, err := arrayTable(arrays...)
	if err != nil {
		return nil, err
	}
	if names := z.featureNames(x); names != nil {
		t.names, used = names, append(used, "feature_names")
	}
	if t.endsWithLabel = label != ""; t.endsWithLabel {
		t.labelName = label
	}
	t.notes = append([]string{fmt.Sprintf("format: NumPy .npz, with the features in %q", name)}, flatteningNote(x.Header)...)
	if rest := slices.DeleteFunc(z.names, func(name string) bool { return slices.Contains(used, name) }); len(rest) > 0 {
		t.notes = append(t.notes, "ignored the arrays "+naming.QuoteList(rest))
	}
	return t, nil
}

func listArrays(files []*zip.File, limits Limits) (*npz, error) {
	z := &npz{files: map[string]*zip.File{}, headers: map[string]*npy.Header{}, limits: limits}
	for _, file := range files {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		if file.Name == "meta.json" {
			return nil, errors.New("it is a saved model, run or result, and not a data set")
		}
		if !isArray {
			continue
		}
		z.names, z.files[name] = append(z.names, name), file
		z.headers[name], _ = z.header(name) // a fault matters only if the array is chosen
	}
	return z, nil
}

func (z *npz) header(name string) (*npy.Header, error) {
	r, err := z.files[name].Open()
	if err != nil {
		return nil, damaged(err)
	}
	h, err := readNPYHeader(r, z.limits)
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (z *npz) open(name string) (a *array, err error) {
	h, err := z.header(name)
	if err == nil {
		err = checkShape(h, z.limits)
	}
	var content *io.SectionReader
	if file := z.files[name]; err == nil {
		content, err = inflate(func() (io.Reader, error) { return file.Open() }, int64(min(file.CompressedSize64, 1<<40)), z.limits)
	}
	if err == nil {
		a, err = openArray(content, z.limits)
	}
	if err != nil {
		return nil, fmt.Errorf("array %q: %w", name, err)
	}
	return a, nil
}

// matching returns the arrays that pass the first test that any passes.
func (z *npz) matching(tests ...func(name string) bool) (names []string) {
	for i := 0; i < len(tests) && len(names) == 0; i++ {
		names = slices.DeleteFunc(slices.Clone(z.names), func(name string) bool { return !tests[i](name) })
	}
	return names
}

func calledOneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, strings.ToLower(name)) }
}

func (z *npz) chooseFeatures(asked string) (string, error) {
	if asked != "" {
		if at := findName(z.names, asked); at >= 0 {
			return z.names[at], nil
		}
		return "", fmt.Errorf("there is no array %q; the arrays are %s", asked, naming.QuoteList(z.names))
	}
	found := z.matching(calledOneOf("x", "data", "features"), func(name string) bool {
		h := z.headers[name]
		return len(z.names) == 1 || h != nil && (h.Items() > 1 || h.IsStructured())
	})
	if len(found) != 1 {
		return "", fmt.Errorf("the features could be in any of the arrays %s; name one with the array option: "+
			`dataset.Options{Array: "ARRAY"}`, naming.QuoteList(z.names))
	}
	return found[0], nil
}

// chooseLabel returns the array of labels, or nothing if they are absent or among the columns.
func (z *npz) chooseLabel(features string, x *array, options Options) (string, error) {
	if at := findName(z.names, options.Label); options.Label != "" && at >= 0 {
		return z.names[at], nil
	}
	if options.Label != "" || options.NoLabel {
		return "", nil
	}
	isUsual := calledOneOf("y", "label", "labels", "target", "targets", "class")
	isPartner := func(name string) bool { // y_train for X_train, or test_labels for test_images
		for _, part := range []string{"train", "test", "val"} {
			if strings.Contains(features, part) && strings.Contains(name, part) && isUsual(strings.Trim(strings.Replace(name, part, "", 1), "_")) {
				return true
			}
		}
		return false
	}
	found := z.matching(isPartner, isUsual, func(name string) bool {
		h := z.headers[name]
		return name != features && name != "feature_names" && (h == nil || len(h.Shape) > 0 && h.Shape[0] == x.rows && h.Items() == 1)
	})
	switch {
	case len(found) == 0:
		return "", nil
	case len(found) > 1:
		return "", fmt.Errorf("the labels could be in any of the arrays %s; name one with the label option: "+
			`dataset.Options{Label: "ARRAY"}`, naming.QuoteList(found))
	}
	return found[0], nil
}

// featureNames reads the array feature_names, as scikit-learn's sets have it, if it fits.
func (z *npz) featureNames(x *array) (names []string) {
	if z.headers["feature_names"] == nil {
		return nil
	}
	a, err := z.open("feature_names")
	if err != nil || a.columns != 1 || a.rows != x.columns || !a.Fields[0].IsText() {
		return nil
	}
	content, err := a.read(0, a.rows)
	for j := 0; j < a.rows && err == nil; j++ {
		names = append(names, a.Fields[0].Text(content[j*a.rowSize:]))
	}
	return names
}
