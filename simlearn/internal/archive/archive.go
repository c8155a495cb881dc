// Package archive reads and writes the saved format: an uncompressed zip of
// meta.json and NumPy arrays. docs/files.md specifies it.
package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

const (
	format   = "goodsim"
	version  = 1
	metaName = "meta.json"
)

// ErrDamaged marks a file that goodsim saved, and that is no longer whole.
var ErrDamaged = errors.New("the file is damaged")

type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Kind    string          `json:"kind"`
	Meta    json.RawMessage `json:"meta"`
}

// Fingerprint hashes a kind of run, its settings and its data's own fingerprint.
func Fingerprint(kind string, settings any, data string) string {
	text, _ := json.Marshal(settings) // settings are plain, checked values
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %s %s", kind, text, data)))
}

// Writer gathers the arrays of one file.
type Writer struct {
	names    []string
	contents [][]byte
}

// Floats adds a float64 matrix with the given number of columns.
func (w *Writer) Floats(name string, values []float64, columns int) {
	content := slices.Grow(npy.MatrixHeader("<f8", len(values)/columns, columns), 8*len(values))
	for _, value := range values {
		content = binary.LittleEndian.AppendUint64(content, math.Float64bits(value))
	}
	w.names, w.contents = append(w.names, name+".npy"), append(w.contents, content)
}

// Matrix adds a gonum matrix that was allocated whole.
func (w *Writer) Matrix(name string, m *mat.Dense) {
	w.Floats(name, m.RawMatrix().Data, m.RawMatrix().Cols)
}

// Ints adds an int64 matrix with the given number of columns.
func (w *Writer) Ints(name string, values []int, columns int) {
	content := slices.Grow(npy.MatrixHeader("<i8", len(values)/columns, columns), 8*len(values))
	for _, value := range values {
		content = binary.LittleEndian.AppendUint64(content, uint64(value))
	}
	w.names, w.contents = append(w.names, name+".npy"), append(w.contents, content)
}

// Bytes adds an entry that is no matrix.
func (w *Writer) Bytes(name string, content []byte) {
	w.names, w.contents = append(w.names, name), append(w.contents, content)
}

// Finish returns the file.
func (w *Writer) Finish(kind string, meta any) ([]byte, error) {
	inner, err := json.Marshal(meta)
	if err != nil {
		return nil, err
	}
	outer, err := json.Marshal(envelope{format, version, kind, inner})
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	zipper := zip.NewWriter(&file)
	contents, size := append([][]byte{outer}, w.contents...), 0
	for _, content := range contents {
		size += len(content) + 256 // and its two headers
	}
	file.Grow(size)
	for i, name := range append([]string{metaName}, w.names...) {
		entry, err := zipper.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = entry.Write(contents[i])
		}
		if err != nil {
			return nil, err
		}
	}
	err = zipper.Close()
	return file.Bytes(), err
}

// Reader reads one file. After a fault its methods return nothing, and Err says why.
type Reader struct {
	zip      *zip.Reader
	size     uint64 // of the whole file
	envelope envelope
	err      error
}

// Open starts to read a file.
func Open(content []byte) *Reader {
	r := &Reader{size: uint64(len(content))}
	var err error
	r.zip, err = zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if !startsAsOurs(content) && (err != nil || !slices.ContainsFunc(r.zip.File, func(file *zip.File) bool { return file.Name == metaName })) {
		r.err = errors.New("not a goodsim file; name one that goodsim saved")
	}
	r.Require(err == nil, "it was cut short")
	r.Require(json.Unmarshal(r.Bytes(metaName), &r.envelope) == nil && r.envelope.Format == format, "meta.json is not goodsim's")
	if r.err == nil && r.envelope.Version > version {
		r.err = fmt.Errorf("the file has format version %d, but this goodsim reads up to version %d; upgrade goodsim", r.envelope.Version, version)
	}
	r.Require(r.envelope.Version >= 1, "it has no version")
	return r
}

// startsAsOurs reports whether content, as far as it goes, is a zip whose first entry is meta.json.
func startsAsOurs(content []byte) bool {
	const nameOffset = 30
	agrees := func(offset int, want string) bool {
		have := content[min(offset, len(content)):]
		return strings.HasPrefix(want, string(have[:min(len(have), len(want))]))
	}
	return agrees(0, "PK\x03\x04") && agrees(nameOffset, metaName)
}

// Err returns the first fault.
func (r *Reader) Err() error { return r.err }

// Fail records a fault, unless err is nil or there already is one.
func (r *Reader) Fail(err error) { r.err = cmp.Or(r.err, err) }

// Require records the file as damaged unless ok, and reports whether all is still well.
func (r *Reader) Require(ok bool, otherwise string) bool {
	if !ok && r.err == nil {
		r.Fail(fmt.Errorf("%w: %s", ErrDamaged, otherwise))
	}
	return r.err == nil
}

// Kind says what the file holds.
func (r *Reader) Kind() string { return r.envelope.Kind }

// Meta decodes the metadata of a file that must be of the given kind.
func (r *Reader) Meta(kind string, meta any) {
	if r.Kind() != kind {
		r.Fail(fmt.Errorf("the file holds a %s, not a %s", r.Kind(), kind))
	}
	r.Require(json.Unmarshal(r.envelope.Meta, meta) == nil, "its metadata cannot be read")
}

// Bytes returns the content of an entry.
func (r *Reader) Bytes(name string) []byte {
	if r.err != nil {
		return nil
	}
	for _, file := range r.zip.File {
		// Without compression, no entry can be larger than the file itself.
		if file.Name != name || !r.Require(file.Method == zip.Store, name+" is compressed") {
			continue
		}
		var content bytes.Buffer
		content.Grow(int(min(file.UncompressedSize64, r.size)) + bytes.MinRead)
		entry, err := file.Open()
		if err == nil {
			_, err = content.ReadFrom(entry)
		}
		r.Require(err == nil, name+" fails its checksum")
		return content.Bytes()
	}
	r.Require(false, name+" is missing")
	return nil
}

// Has reports whether there is such an entry.
func (r *Reader) Has(name string) bool {
	return r.err == nil && slices.ContainsFunc(r.zip.File, func(file *zip.File) bool { return file.Name == name })
}

// Any stands for a number of rows that the caller does not know.
const Any = -1

func (r *Reader) words(name, dtype string, rows, columns int) []byte {
	content := r.Bytes(name + ".npy")
	if !r.Require(columns > 0, name+" has no columns") {
		return nil
	}
	size := len(npy.MatrixHeader(dtype, 0, 0))
	words := (len(content) - size) / 8
	if rows == Any {
		rows = words / columns
	}
	fits := len(content) == size+8*words && words%columns == 0 && words/columns == rows
	if !r.Require(fits && bytes.HasPrefix(content, npy.MatrixHeader(dtype, rows, columns)), name+" has the wrong shape") {
		return nil
	}
	return content[size:]
}

// Floats returns a matrix of finite values.
func (r *Reader) Floats(name string, rows, columns int) []float64 {
	words := r.words(name, "<f8", rows, columns)
	if r.err != nil {
		return nil
	}
	values := make([]float64, len(words)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(words[8*i:]))
		if !(math.Abs(values[i]) <= math.MaxFloat64) {
			r.Require(false, name+" holds a number that is not finite")
			break
		}
	}
	return values
}

// Matrix returns a gonum matrix, or nil after a fault.
func (r *Reader) Matrix(name string, rows, columns int) *mat.Dense {
	values := r.Floats(name, rows, columns)
	isHuge := func(value float64) bool { return math.Abs(value) > 1e100 }
	r.Require(len(values) > 0, name+" is empty")
	if !r.Require(!slices.ContainsFunc(values, isHuge), name+" holds a number too large to compute with") {
		return nil
	}
	return mat.NewDense(len(values)/columns, columns, values)
}

// Ints returns a matrix of values from low up to, but not including, high.
func (r *Reader) Ints(name string, rows, columns, low, high int) []int {
	words := r.words(name, "<i8", rows, columns)
	values := make([]int, len(words)/8)
	for i := range values {
		values[i] = int(binary.LittleEndian.Uint64(words[8*i:]))
		if values[i] < low || values[i] >= high {
			r.Require(false, name+" holds a number out of range")
		}
	}
	return values
}
