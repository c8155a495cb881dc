package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"unsafe"

	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Fingerprint returns a hash of the names, rows, labels, pairs, triplets, groups, fixed test rows and class weights.
// It changes whenever they do. Ids and lines play no part.
func (d *Data) Fingerprint() string {
	rows, _ := d.Dims()
	if rows == 0 {
		return "empty"
	}
	hash := sha256.New()
	buffer := fmt.Appendf(nil, "%q %q %q %d\n", d.Name, d.Features, d.Classes, rows)
	for _, class := range d.Y {
		buffer = binary.AppendVarint(buffer, int64(class))
	}
	switch {
	case d.isSparse():
		hash.Write(fmt.Appendf(buffer, "%s %d ", d.Kind(), len(d.Sparse.Values)))
		writeInts(hash, d.Sparse.Starts)
		writeInts(hash, d.Sparse.Indices)
		for values := range slices.Chunk(d.Sparse.Values, 1024) {
			buffer = appendBits(buffer[:0], values)
			hash.Write(buffer)
		}
	case d.hasObjects():
		hash.Write(buffer)
		objects.Hash(hash, d.Objects)
	}
	for i := 0; d.X != nil && i < rows; i++ {
		buffer = appendBits(buffer, d.X.RawRowView(i))
		if len(buffer) >= 8<<10 || i == rows-1 {
			hash.Write(buffer)
			buffer = buffer[:0]
		}
	}
	hash.Write(d.extras())
	return hex.EncodeToString(hash.Sum(nil))
}

func writeInts(h hash.Hash, values []int) {
	var buffer []byte
	for some := range slices.Chunk(values, 1024) {
		buffer = buffer[:0]
		for _, value := range some {
			buffer = binary.AppendVarint(buffer, int64(value))
		}
		h.Write(buffer)
	}
}

// appendBits appends the values' little-endian bytes, which on nearly all machines is one copy.
func appendBits(buffer []byte, values []float64) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return append(buffer, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values))...)
	}
	buffer, _ = binary.Append(buffer, binary.LittleEndian, values) // it fails only on other types
	return buffer
}

// extras is empty for data that has none, whose fingerprint must stay as it was released.
func (d *Data) extras() (text []byte) {
	if len(d.Groups) > 0 {
		text = fmt.Appendf(text, "groups %q", d.Groups)
	}
	if d.hasFixedTest() {
		text = fmt.Appendf(text, "test %v", d.IsTest)
	}
	if d.linkCount() > 0 {
		text = fmt.Appendf(text, "pairs %v triplets %v", d.Pairs, d.Triplets)
	}
	if w := d.ClassWeight; w.Balanced || len(w.ByClass) > 0 {
		text = fmt.Appendf(text, "weights %v %#v", w.Balanced, w.ByClass)
	}
	return text
}
