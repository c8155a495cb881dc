// Package tableio reads tables. Each format fills a table of cells, and one code then gives the columns their roles.
package tableio

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/npy"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/internal/workbook"
)

// Rows is what a file held, with the fields of dataset.Data.
type Rows struct {
	Name                             string
	X                                *mat.Dense // or else one of the next three
	Sparse                           *sparse.Rows
	Texts                            []string
	Series                           [][]float64
	Y                                []int
	Features, Classes, Notes         []string
	IDs, Groups, DroppedIDs          []string
	Lines, DroppedLines, DroppedRows []int
}

// ReadFile reads the file at a path.
func ReadFile(path string, options Options) (*Rows, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a file", path)
	case info.Mode().IsRegular() && info.Size() > 0:
		return Read(inPlace{io.NewSectionReader(file, 0, info.Size())}, filepath.Base(path), path, options)
	}
	return Read(file, filepath.Base(path), path, options)
}

// Read takes the path of r's file, if it has one.
func Read(r io.Reader, name, path string, options Options) (*Rows, error) {
	d, err := read(r, path, options)
	if found, ok := errors.AsType[*diagnosis](err); ok {
		err = fmt.Errorf("%w%s", err, found.advice(path, options))
	}
	if err != nil {
		if strings.HasPrefix(err.Error(), "line ") || strings.HasPrefix(err.Error(), "row ") {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d.Name = name
	return d, nil
}

func read(r io.Reader, path string, options Options) (*Rows, error) {
	if r == nil {
		return nil, errors.New("there is no reader")
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	options.Limits = options.Limits.WithDefaults()
	if options.Objects == objects.Series {
		options.Missing = missingKept
	}
	t, err := open(r, path, &options)
	if err != nil {
		return nil, err
	}
	d, err := t.read(options)
	if err != nil {
		return nil, t.diagnose(options, err)
	}
	return d, nil
}

func open(r io.Reader, path string, options *Options) (*table, error) {
	if decoded, ok := r.(Decoded); ok {
		return decoded.open(), nil
	}
	content, notes, err := unpack(r, options.Limits)
	if err != nil {
		return nil, err
	}
	var t *table
	if sheet, ok := r.(workbook.Sheet); ok {
		notes = sheet.Notes
		t, err = openSheet(content, *options)
	} else {
		t, err = openTable(content, path, options)
	}
	if err != nil {
		return nil, err
	}
	t.notes = slices.Concat(notes, t.notes)
	return t, nil
}

// openTable tells the format from the content.
func openTable(content *io.SectionReader, path string, options *Options) (*table, error) {
	var files []*zip.File
	first := opening(content)
	if strings.HasPrefix(first, zipMagic) {
		files, _ = zipEntries(content) // unpack has refused all but workbooks and .npz files
	}
	isParquet := strings.HasPrefix(first, "PAR1\x15")
	switch {
	case options.Array != "" && !isNPZ(files):
		return nil, errors.New("it is no .npz file, so the array option does not apply")
	case options.LabelFile != "" && !isIDX(first) && !strings.HasPrefix(first, npy.Magic) && !isSciPy(files):
		return nil, errors.New("it is no IDX or .npy file, so the label-file option does not apply")
	case (options.Skip > 0 || options.Encoding != "") && (isNPZ(files) || isIDX(first) || isParquet || strings.HasPrefix(first, npy.Magic)):
		return nil, errors.New("it is no text file, so the skip and encoding options do not apply")
	case isWorkbook(files):
		whole, err := io.ReadAll(fromStart(content))
		return nil, cmp.Or[error](err, &workbook.Found{Content: whole})
	case options.Sheet != "":
		return nil, errors.New("it is no .xlsx file, so the sheet option does not apply")
	case isParquet:
		whole, err := io.ReadAll(fromStart(content))
		return nil, cmp.Or[error](err, &Parquet{whole})
	case isNPZ(files):
		return openNPZ(files, options)
	case strings.HasPrefix(first, npy.Magic):
		return openNPY(content, *options)
	case isIDX(first):
		return openIDX(content, path, *options)
	}
	for magic, advice := range map[string]string{
		"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password; save it as .xlsx with no password, or as CSV",
		"\x89HDF":          "an HDF5 file; save the table as CSV or .npz",
		"MATLAB 5.0 MAT":   "a MATLAB file; save the table as CSV or .npz",
		"\x80\x04\x95":     "a Python pickle; save the table as CSV or .npz",
		"\x80\x05\x95":     "a Python pickle; save the table as CSV or .npz",
	} {
		if strings.HasPrefix(first, magic) {
			return nil, errors.New("not a text file, but " + advice)
		}
	}
	return openText(content, *options)
}

func openText(content *io.SectionReader, options Options) (*table, error) {
	text, err := textOf(content, options)
	if err != nil {
		return nil, err
	}
	if words, found := findVectors(text.head, options); found {
		return words.open(text, options.Limits)
	}
	switch isOpen := options.Format == ""; {
	case options.Format == "vectors":
		return nil, errors.New("it holds no word vectors, whose first line would be a word and its numbers")
	case options.Format == "arff", isOpen && looksLikeARFF(text.head):
		return openARFF(text, options.Limits)
	case strings.HasPrefix(options.Format, "libsvm"), isOpen && options.Separator == 0 && !options.readsText() && looksLikeLIBSVM(text.head):
		return openLIBSVM(text, options)
	}
	return openRows(text, options, false)
}

func openRows(text *textFile, options Options, isSheet bool) (*table, error) {
	if isSheet {
		options.Separator = '\t'
	}
	switch {
	case options.readsText():
		return openStrings(text, options)
	case options.Objects == objects.Series:
		return openSeries(text, options, isSheet)
	}
	return openDelimited(text, options, isSheet)
}

func openSheet(content *io.SectionReader, options Options) (*table, error) {
	options.Encoding = "" // a sheet has been decoded
	text, err := textOf(content, options)
	if err != nil {
		return nil, err
	}
	return openRows(text, options, true)
}
