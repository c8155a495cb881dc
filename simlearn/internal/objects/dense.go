package objects

import (
	"context"
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/mat"
)

// Ask returns the similarity of each row of x to each of y, in a new matrix.
type Ask func(ctx context.Context, x, y *mat.Dense) (*mat.Dense, error)

// CompareDense asks a similarity of the user's only for the pairs of rows that the context's memory lacks.
func CompareDense(ctx context.Context, similarity any, ask Ask, x, y *mat.Dense) (*mat.Dense, error) {
	m := memoryOf(ctx)
	if m == nil || m.bytes.Load() > mostBytes {
		return ask(ctx, x, y)
	}
	block := func(ctx context.Context, xs, ys []*item) ([]float64, error) {
		k, err := ask(ctx, stack(xs), stack(ys))
		if err != nil {
			return nil, err
		}
		return k.RawMatrix().Data, nil
	}
	row := func(ctx context.Context, dst []float64, x *item, ys []*item) error {
		values, err := block(ctx, []*item{x}, ys)
		copy(dst, values)
		return err
	}
	xs, ys := m.itemsOf(x), m.itemsOf(y)
	values, err := comparison[float64]{key: identityOf(similarity), row: row, block: block}.all(ctx, xs, ys)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(xs), len(ys), values), nil
}

// identityOf is equal for the copies of one interface value. Go's == would panic on a function, or a struct with a slice.
func identityOf(value any) any {
	type identity struct {
		of   reflect.Type
		data unsafe.Pointer
	}
	return identity{reflect.TypeOf(value), (*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1]}
}

// itemsOf gives equal rows one item.
func (m *Memory) itemsOf(x *mat.Dense) []*item {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows == nil {
		m.rows = map[string]*item{}
	}
	var key []byte
	items := make([]*item, x.RawMatrix().Rows)
	for i := range items {
		key = key[:0]
		for _, value := range x.RawRowView(i) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(value))
		}
		items[i] = m.rows[string(key)]
		if items[i] == nil {
			items[i] = &item{numbers: mat.Row(nil, i, x)}
			m.rows[string(key)] = items[i]
			m.bytes.Add(int64(2*len(key)) + int64(unsafe.Sizeof(item{})))
		}
	}
	return items
}

func stack(items []*item) *mat.Dense {
	x := mat.NewDense(len(items), len(items[0].numbers), nil)
	for i, it := range items {
		x.SetRow(i, it.numbers)
	}
	return x
}
