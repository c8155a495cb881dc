package dataset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// readText returns the content of r as UTF-8 with plain line feeds, and what it took to get there.
func readText(r io.Reader) (text []byte, notes []string, err error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, nil, fmt.Errorf("damaged gzip file: %w", err)
		}
		notes = append(notes, "compressed with gzip")
	}
	if text, err = io.ReadAll(r); err != nil {
		return nil, nil, err
	}
	text, encoding, err := toUTF8(text)
	if err != nil {
		return nil, nil, err
	}
	if encoding != "" {
		notes = append(notes, "encoding: "+encoding)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, nil, errors.New("not a text file; save the table as CSV")
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	text = bytes.TrimRight(text, "\x1a") // the end-of-file mark of DOS programs
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	// macOS writes é as e and an accent, which must not make another class or column.
	return norm.NFC.Bytes(text), notes, nil
}

func toUTF8(raw []byte) (text []byte, encoding string, err error) {
	utf16 := func(order unicode.Endianness) ([]byte, string, error) {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(raw)
		return text, "UTF-16", err
	}
	switch {
	case len(raw) < 4:
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0 && raw[3] == 0:
		return utf16(unicode.LittleEndian)
	case raw[0] == 0xfe && raw[1] == 0xff, raw[1] != 0 && raw[0] == 0 && raw[2] == 0:
		return utf16(unicode.BigEndian)
	}
	if utf8.Valid(raw) {
		return raw, "", nil
	}
	text, err = charmap.Windows1252.NewDecoder().Bytes(raw)
	return text, "Windows-1252", err
}
