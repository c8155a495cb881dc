package grid

import (
	"hash/maphash"
	"unsafe"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Identity tells one grid's data sets apart by their content. It is far quicker
// to find than a fingerprint, which every fit would pay for, and means nothing outside its grid.
type Identity uint64

// Identify returns the identity of the names, rows, labels and pairs. With no grid it does no work.
func (g *Grid) Identify(data *dataset.Data) Identity {
	rows, columns := data.Dims()
	if g == nil || rows == 0 {
		return 0
	}
	var hash maphash.Hash
	hash.SetSeed(g.seed)
	write(&hash, []int{rows, columns, len(data.Y), len(data.Features), len(data.Classes)})
	for _, names := range [][]string{{data.Name}, data.Features, data.Classes} {
		for _, name := range names {
			write(&hash, []int{len(name)})
			_, _ = hash.WriteString(name)
		}
	}
	write(&hash, data.Y)
	write(&hash, data.ClassWeights())
	for _, pair := range data.Pairs {
		maphash.WriteComparable(&hash, pair)
	}
	for _, triplet := range data.Triplets {
		maphash.WriteComparable(&hash, triplet)
	}
	if data.X == nil {
		_, _ = hash.WriteString(data.Fingerprint())
		return Identity(hash.Sum64())
	}
	for i := range rows {
		write(&hash, data.X.RawRowView(i))
	}
	return Identity(hash.Sum64())
}

func write[T int | float64](hash *maphash.Hash, values []T) {
	_, _ = hash.Write(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0]))))
}
