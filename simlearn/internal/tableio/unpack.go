package tableio

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

const zipMagic = "PK\x03\x04"

// inPlace is content that can be read again and again, and so need not be copied.
type inPlace struct{ *io.SectionReader }

func fromStart(content *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(content, 0, content.Size())
}

// opening returns the first bytes, which tell a format.
func opening(content io.ReaderAt) string {
	first := make([]byte, 16)
	size, _ := content.ReadAt(first, 0)
	return string(first[:size])
}

// unpack returns the content of r with any compression undone.
func unpack(r io.Reader, limits Limits) (content *io.SectionReader, notes []string, err error) {
	if file, ok := r.(inPlace); ok {
		content = file.SectionReader
	} else if content, err = hold(r, int64(limits.Bytes)); err != nil {
		return nil, nil, err
	}
	for depth := 0; ; depth++ {
		if err := limits.checkBytes(content.Size()); err != nil {
			return nil, nil, err
		}
		open, note, err := compression(content)
		switch {
		case err != nil || open == nil:
			return content, notes, err
		case depth == 3:
			return nil, nil, errors.New("it is compressed over and over; unpack it first")
		}
		if content, err = inflate(open, content.Size(), limits); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", note, err)
		}
		notes = append(notes, note)
	}
}

type opener func() (io.Reader, error)

// compression returns how to open what content packs, or nil if it packs nothing.
func compression(content *io.SectionReader) (open opener, note string, err error) {
	switch first := opening(content); {
	case strings.HasPrefix(first, "\x1f\x8b"):
		return func() (io.Reader, error) { return gzip.NewReader(fromStart(content)) }, "compressed with gzip", nil
	case strings.HasPrefix(first, "BZh") && strings.Contains(first, "1AY&SY"):
		return func() (io.Reader, error) { return bzip2.NewReader(fromStart(content)), nil }, "compressed with bzip2", nil
	case strings.HasPrefix(first, "\xfd7zXZ"), strings.HasPrefix(first, "\x28\xb5\x2f\xfd"), strings.HasPrefix(first, "7z\xbc\xaf"):
		return nil, "", errors.New("it is compressed with xz, zstd or 7z; unpack it first, or use gzip")
	case !strings.HasPrefix(first, zipMagic):
		return nil, "", nil
	}
	files, err := zipEntries(content)
	switch {
	case err != nil || isWorkbook(files) || isNPZ(files):
		return nil, "", err
	case slices.Contains(entryNames(files), "content.xml"):
		return nil, "", errors.New("it is an OpenDocument file; save the sheet as .xlsx or CSV")
	case len(files) != 1:
		return nil, "", fmt.Errorf("it is a zip archive of %d files (%s); unpack it, and name one", len(files), naming.QuoteList(entryNames(files)))
	}
	return func() (io.Reader, error) { return files[0].Open() }, fmt.Sprintf("%q in a zip archive", files[0].Name), nil
}

// zipEntries lists the files of an archive, less those that macOS adds.
func zipEntries(content *io.SectionReader) ([]*zip.File, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, errors.New("not a text file, but a zip, .npz or .xlsx file that is damaged or cut short; copy it again")
	}
	return slices.DeleteFunc(archive.File, func(file *zip.File) bool {
		return file.FileInfo().IsDir() || strings.HasPrefix(file.Name, "__MACOSX/") || path.Base(file.Name) == ".DS_Store"
	}), nil
}

func entryNames(files []*zip.File) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

func isWorkbook(files []*zip.File) bool {
	return slices.Contains(entryNames(files), "[Content_Types].xml")
}

func isNPZ(files []*zip.File) bool {
	return slices.ContainsFunc(files, func(file *zip.File) bool { return strings.HasSuffix(file.Name, ".npy") })
}

// inflate decompresses into memory. What swells more than tables do is measured
// first, so that a small file cannot take much memory before it is refused.
func inflate(open opener, packed int64, limits Limits) (*io.SectionReader, error) {
	r, err := open()
	if err != nil {
		return nil, damaged(err)
	}
	usual := min(int64(limits.Bytes), max(16<<20, 30*packed))
	content, err := hold(r, usual)
	if err != nil || content.Size() <= usual {
		return content, damaged(err)
	}
	first := opening(content)
	isText := !strings.HasPrefix(first, npy.Magic) && !strings.HasPrefix(first, zipMagic) && !isIDX(first)
	var idx *npy.Header
	if isIDX(first) {
		idx, err = readIDXHeader(content, limits)
		if err != nil {
			return nil, err
		}
	}
	size, lines, lineSize, buffer := content.Size(), 0, 0, make([]byte, pageSize)
	for err == nil {
		var n int
		n, err = r.Read(buffer)
		size, lineSize = size+int64(n), lineSize+n
		if bytes.IndexByte(buffer[:n], '\n') >= 0 || bytes.IndexByte(buffer[:n], '\r') >= 0 {
			lineSize = 0
		}
		if err := limits.checkBytes(size); err != nil {
			return nil, err
		}
		if idx != nil && size > idx.End() {
			return nil, errOverlongIDX(idx)
		}
		if lines += bytes.Count(buffer[:n], []byte{'\n'}); isText && (lines-limits.Features)/2 > limits.Rows { // with room for blank lines and ARFF's header
			return nil, overLimit(fmt.Sprintf("it has at least %d lines", lines), "rows", limits.Rows)
		}
		if isText && lineSize > limits.LineBytes {
			return nil, overLimit(fmt.Sprintf("a line has at least %d bytes", lineSize), "line_bytes", limits.LineBytes)
		}
	}
	if errors.Is(err, io.EOF) {
		if r, err = open(); err == nil {
			content, err = hold(r, size)
		}
	}
	return content, damaged(err)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the file is damaged or cut short (%w); copy it again", err)
}

const pageSize = 1 << 20

// pages is content in memory. Unlike one slice, it grows without being copied.
type pages [][]byte

// hold reads r into memory, and stops once it has more than most bytes.
func hold(r io.Reader, most int64) (*io.SectionReader, error) {
	var held pages
	for size := int64(0); ; {
		var page bytes.Buffer
		if len(held) > 0 {
			page.Grow(pageSize + bytes.MinRead)
		}
		n, err := page.ReadFrom(io.LimitReader(r, pageSize))
		held, size = append(held, page.Bytes()), size+n
		if err != nil || n < pageSize || size > most {
			return io.NewSectionReader(held, 0, size), err
		}
	}
}

func (p pages) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) { // the SectionReader asks for nothing past the end
		at := offset + int64(n)
		n += copy(into[n:], p[at/pageSize][at%pageSize:])
	}
	return n, nil
}
