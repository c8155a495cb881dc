package kernelext

import (
	"fmt"
	"hash/maphash"
	"unsafe"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

var checksumSeed = maphash.MakeSeed()

// checksum tells whether a split has changed within this process, and is never 0. Every call on a kept
// run takes one, and on wide data it is several times as fast as a fingerprint, which must hold across processes.
func checksum(split *dataset.Split) uint64 {
	if split == nil {
		return 1
	}
	var hash maphash.Hash
	hash.SetSeed(checksumSeed)
	for _, part := range []*dataset.Data{split.Train, split.Validation, split.Test} {
		rows, features := part.Dims()
		_, _ = fmt.Fprintln(&hash, rows, features) // a hash cannot fail
		if rows == 0 {
			continue
		}
		if part.X == nil {
			_, _ = hash.WriteString(part.Fingerprint())
			continue
		}
		_, _ = fmt.Fprintf(&hash, "%q %q %q %q %v %v %v", part.Name, part.Features, part.Classes, part.Groups, part.ClassWeight, part.Pairs, part.Triplets)
		_, _ = hash.Write(bytesOf(part.Y))
		for i := range rows {
			_, _ = hash.Write(bytesOf(part.X.RawRowView(i)))
		}
	}
	return hash.Sum64() | 1
}

func bytesOf[T int | float64](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}
