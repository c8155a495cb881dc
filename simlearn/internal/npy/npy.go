// Package npy reads and writes the headers and items of NumPy's .npy format.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// Header describes an array in NumPy's .npy format, versions 1 to 3. The Go libraries
// for the format allocate whatever a header claims, and panic on a damaged one.
type Header struct {
	Shape     []int
	IsFortran bool
	Fields    []Field // one with no name, unless the array is structured
	ItemSize  int
	Start     int64 // of the data
}

// Field is a type, and its place in an item.
type Field struct {
	Name         string
	Kind         byte // b, i, u, f, U or S
	Order        binary.ByteOrder
	Offset, Size int
}

// Magic starts every file.
const Magic = "\x93NUMPY"

var errNPYHeader = errors.New("its .npy header is damaged or cut short; save the array again")

// ReadHeader asks allow before it reads a header of some size.
func ReadHeader(r io.Reader, allow func(size int64) error) (*Header, error) {
	var lead [12]byte
	if _, err := io.ReadFull(r, lead[:10]); err != nil || string(lead[:6]) != Magic {
		return nil, errNPYHeader
	}
	version, start := lead[6], int64(10)
	if version < 1 || version > 3 {
		return nil, fmt.Errorf("it has .npy version %d, but only 1 to 3 are known; save the array with an older NumPy", version)
	}
	if version > 1 {
		if _, err := io.ReadFull(r, lead[10:]); err != nil {
			return nil, errNPYHeader
		}
		start = 12
	}
	size := int64(binary.LittleEndian.Uint32(lead[8:]))
	if err := allow(size); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, size))
	if err == nil && version < 3 {
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	if err != nil || int64(len(text)) < size || !utf8.Valid(text) {
		return nil, errNPYHeader
	}
	h := &Header{Start: start + size}
	return h, h.parse(string(text))
}

// parse reads the Python dictionary. The patterns are compiled here so that cells which read no array don't pay for them.
func (h *Header) parse(text string) error {
	const (
		literal = `(?:u?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`
		field   = `\(\s*(` + literal + `)\s*,\s*(` + literal + `)\s*\)`
	)
	find := func(key, value string) []string {
		return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + value + `\s*[,}]`).FindStringSubmatch(text)
	}
	order, shape := find("fortran_order", `(True|False)`), find("shape", `\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)`)
	plain, structured := find("descr", `(`+literal+`)`), find("descr", `\[((?:\s*`+field+`\s*,?)+)\s*\]`)
	switch {
	case order == nil || shape == nil || plain == nil && find("descr", `\[.*\]`) == nil:
		return errNPYHeader
	case plain == nil && structured == nil:
		return errors.New("its fields hold arrays or further fields; save one value a field, or a plain matrix")
	}
	h.IsFortran = order[1] == "True"
	for _, digits := range strings.FieldsFunc(shape[1], func(c rune) bool { return c < '0' || c > '9' }) {
		length, err := strconv.Atoi(digits)
		if err != nil {
			return errNPYHeader
		}
		h.Shape = append(h.Shape, length)
	}
	if plain != nil {
		return h.addField("", pythonString(plain[1]))
	}
	for _, match := range regexp.MustCompile(field).FindAllStringSubmatch(structured[1], -1) {
		if err := h.addField(naming.Composed(pythonString(match[1])), pythonString(match[2])); err != nil {
			return err
		}
	}
	if h.Fields == nil || h.Fields[0].Name == "" {
		return errNPYHeader
	}
	return nil
}

func pythonString(literal string) string {
	literal = strings.TrimPrefix(literal, "u")
	var text strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		c, _, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil {
			c, tail = '\\', rest[1:]
		}
		text.WriteRune(c)
		rest = tail
	}
	return text.String()
}

// addField adds a field of a type such as "<f8".
func (h *Header) addField(name, dtype string) error {
	f := Field{Name: name, Order: binary.LittleEndian, Offset: h.ItemSize}
	if strings.HasPrefix(dtype, ">") {
		f.Order = binary.BigEndian
	}
	code := strings.TrimLeft(dtype, "<>|=")
	if strings.HasPrefix(code, "O") {
		return errors.New("it holds pickled Python objects, which are not safe to read; save it after astype(float), or astype(str) for labels")
	}
	size, err := strconv.ParseUint(code[min(1, len(code)):], 10, 24)
	if err == nil {
		f.Kind, f.Size = code[0], int(size)
	}
	switch isWord := f.Size == 2 || f.Size == 4 || f.Size == 8; {
	case f.Kind == 'V' && name == "" && h.Fields != nil: // padding
		h.ItemSize += f.Size
		return nil
	case f.Kind == 'U' && f.Size > 0:
		f.Size *= 4
	case f.Kind == 'S' && f.Size > 0, f.Kind == 'f' && isWord, f.Kind == 'b' && f.Size == 1:
	case (f.Kind == 'i' || f.Kind == 'u') && (isWord || f.Size == 1):
	default:
		return fmt.Errorf("it has the type %s, but only truth values, integers, floats of up to 64 bits and text are read; save it after astype(float)", naming.Quoted(dtype))
	}
	h.Fields, h.ItemSize = append(h.Fields, f), h.ItemSize+f.Size
	return nil
}

// IsStructured reports whether the array has named fields.
func (h *Header) IsStructured() bool { return h.Fields[0].Name != "" }

// Items returns how many items a row has, or the largest int if that overflows.
func (h *Header) Items() int {
	count := 1
	for _, length := range h.Shape[min(1, len(h.Shape)):] {
		if length > 0 && count > math.MaxInt/length {
			return math.MaxInt
		}
		count *= length
	}
	return count
}

// IsText is true for both Unicode and bytes.
func (f *Field) IsText() bool { return f.Kind == 'U' || f.Kind == 'S' }

func (f *Field) bits(item []byte) uint64 {
	switch f.Size {
	case 1:
		return uint64(item[0])
	case 2:
		return uint64(f.Order.Uint16(item))
	case 4:
		return uint64(f.Order.Uint32(item))
	}
	return f.Order.Uint64(item)
}

func (f *Field) signed(item []byte) int64 {
	spare := 64 - 8*f.Size
	return int64(f.bits(item)<<spare) >> spare
}

// Number returns the value at the start of item, or NaN for text.
func (f *Field) Number(item []byte) float64 {
	switch {
	case f.Kind == 'f' && f.Size == 8:
		return math.Float64frombits(f.bits(item))
	case f.Kind == 'f' && f.Size == 4:
		return float64(math.Float32frombits(uint32(f.bits(item))))
	case f.Kind == 'f':
		return halfFloat(f.bits(item))
	case f.Kind == 'i':
		return float64(f.signed(item))
	case f.IsText():
		return math.NaN()
	}
	return float64(f.bits(item))
}

// halfFloat decodes IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
func halfFloat(bits uint64) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// Text returns the value at the start of item as it would be written.
func (f *Field) Text(item []byte) string {
	switch f.Kind {
	case 'b':
		return [...]string{"False", "True"}[min(1, item[0])]
	case 'i':
		return strconv.FormatInt(f.signed(item), 10)
	case 'u':
		return strconv.FormatUint(f.bits(item), 10)
	case 'f':
		return strconv.FormatFloat(f.Number(item)+0, 'f', -1, max(32, 8*f.Size))
	case 'U':
		letters := make([]rune, f.Size/4)
		for i := range letters {
			letters[i] = rune(f.Order.Uint32(item[4*i:]))
		}
		item = []byte(string(letters))
	default:
		if item = item[:f.Size]; !utf8.Valid(item) {
			item, _ = charmap.Windows1252.NewDecoder().Bytes(item) // every byte decodes
		}
	}
	return strings.TrimRight(string(item), "\x00")
}

// End returns the size of a file with this header. It cannot overflow once the shape is checked.
func (h *Header) End() int64 {
	return h.Start + int64(h.Shape[0])*int64(h.Items())*int64(h.ItemSize)
}

// Decode fills values from consecutive items, and reports whether all are finite numbers.
func (f *Field) Decode(values []float64, items []byte) bool {
	if f.Kind == 'u' && f.Size == 1 { // as pixels are
		for j, item := range items[:len(values)] {
			values[j] = float64(item)
		}
		return true
	}
	for j := range values {
		values[j] = f.Number(items[j*f.Size:])
	}
	return column.FirstNotFinite(values) < 0
}

// MatrixHeader is the start of a version 1.0 .npy file that holds a matrix.
func MatrixHeader(dtype string, rows, columns int) []byte {
	const size = 128
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d), }", dtype, rows, columns)
	header := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), size-10)
	return append(header, text+strings.Repeat(" ", size-11-len(text))+"\n"...)
}
