package tableio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// encoding is that of a text file, or empty for UTF-8. All that goodsim knows of encodings is in this file.
// The one library call for this, html/charset, judges by the first 1024 bytes and needs a mark to see UTF-16.
type encoding string

const utf16, windows1252 encoding = "UTF-16", "Windows-1252"

// pastUTF16 turns content into UTF-8 if it is UTF-16.
func pastUTF16(content *io.SectionReader) (*io.SectionReader, encoding, error) {
	order, found := utf16Order(opening(content))
	if !found {
		return content, "", nil
	}
	decoded, err := hold(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(fromStart(content)), 2*content.Size())
	return decoded, utf16, err
}

// decodeAs turns content into UTF-8. It refuses bytes that the encoding lacks, which would otherwise become U+FFFD.
func decodeAs(name string, content *io.SectionReader) (*io.SectionReader, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("there is no encoding %q; use a name such as utf-8, windows-1251, iso-8859-2, shift_jis or gbk", name)
	}
	text, err := io.ReadAll(transform.NewReader(fromStart(content), unicode.BOMOverride(named.NewDecoder())))
	if at := bytes.IndexRune(text, utf8.RuneError); at >= 0 {
		err = fmt.Errorf("line %d is not in the encoding %s; name another", 1+bytes.Count(text[:at], []byte{'\n'}), name)
	}
	return io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))), err
}

// markSize is that of UTF-8's byte order mark, if content starts with one.
func markSize(content *io.SectionReader) int64 {
	first := opening(content)
	return int64(len(first) - len(strings.TrimPrefix(first, "\ufeff")))
}

// see takes a file for Windows-1252 once any lines of it are no UTF-8.
func (e *encoding) see(lines []byte) {
	if !utf8.Valid(lines) {
		*e = windows1252
	}
}

// decode also composes accents: macOS writes é as e and an accent, which must not make another class or column.
func (e encoding) decode(lines []byte) (_ []byte, err error) {
	if e == windows1252 {
		lines, err = charmap.Windows1252.NewDecoder().Bytes(lines)
	}
	return norm.NFC.Bytes(lines), err
}

func (e encoding) notes() []string {
	if e == "" {
		return nil
	}
	return []string{"encoding: " + string(e)}
}

func utf16Order(first string) (order unicode.Endianness, found bool) {
	switch {
	case len(first) < 4:
	case first[:2] == "\xff\xfe", first[0] != 0 && first[1] == 0 && first[3] == 0:
		return unicode.LittleEndian, true
	case first[:2] == "\xfe\xff", first[1] != 0 && first[0] == 0 && first[2] == 0:
		return unicode.BigEndian, true
	}
	return order, false
}

func isASCII(text []byte) bool {
	var bits uint64
	for ; len(text) >= 32; text = text[32:] {
		bits |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:]) | binary.LittleEndian.Uint64(text[16:]) | binary.LittleEndian.Uint64(text[24:])
	}
	for _, c := range text {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}
