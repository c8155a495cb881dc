package tableio

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

// labelsBeside returns the file of labels that goes with a file of images by its name, or nothing.
// Either may be compressed, and dots, dashes and underscores count as one.
func labelsBeside(path string) string {
	folder, name := filepath.Split(path)
	ignored := regexp.MustCompile(`[-._]|idx\d|ubyte|\.(gz|bz2|zip)$`)
	ignored.Longest()
	key := func(name string) string { return ignored.ReplaceAllString(strings.ToLower(name), "") }
	before, after, found := strings.Cut(key(name), "images")
	if !found {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Clean(folder)) // a folder that cannot be listed has nothing to find
	for _, entry := range entries {
		if !entry.IsDir() && key(entry.Name()) == before+"labels"+after {
			return filepath.Join(folder, entry.Name())
		}
	}
	return ""
}

// withLabelFile returns a table of x, which ends with the labels in options.LabelFile if that is set.
func withLabelFile(x *array, options Options) (*table, error) {
	if options.LabelFile == "" {
		return arrayTable(x)
	}
	y, err := readLabelFile(options.LabelFile, options.Limits)
	switch name := filepath.Base(options.LabelFile); {
	case err != nil:
		// Not wrapped: a missing file of labels must not pass for a missing file of rows.
		return nil, fmt.Errorf("the labels in %s: %s", name, err.Error())
	case y.columns != 1:
		return nil, fmt.Errorf("%s has the shape %v, but a file of labels has one value for each row", name, y.Shape)
	case y.rows != x.rows:
		return nil, fmt.Errorf("it has %d rows, but %s has %d labels; name its own labels with the label-file option: "+
			`dataset.Options{LabelFile: "FILE"}`,
			x.rows, name, y.rows)
	}
	t, err := arrayTable(x, y)
	if err != nil {
		return nil, err
	}
	t.endsWithLabel, t.labelName = true, filepath.Base(options.LabelFile)
	return t, nil
}

func readLabelFile(path string, limits Limits) (*array, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, _, err := unpack(file, limits)
	if err != nil {
		return nil, err
	}
	switch first := opening(content); {
	case isIDX(first):
		return openIDXArray(content, limits)
	case strings.HasPrefix(first, npy.Magic):
		return openArray(content, limits)
	}
	return nil, errors.New("it is neither an IDX nor an .npy file")
}
