package objects

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Memory keeps what has been computed for pairs of objects, so that none is computed twice. Its zero value is ready.
type Memory struct {
	mu     sync.Mutex
	tables map[any]any
	rows   map[string]*item // dense ones, by their bytes
	bytes  atomic.Int64
}

// mostBytes is what a memory may hold, if the machine allows. Pairs that it has no room for are computed each time.
var mostBytes int64 = 1 << 30

type memoryKey struct{}

// Remember returns a context that has a memory: the one that it has already, or else m, or a new one if that is nil.
func Remember(ctx context.Context, m *Memory) context.Context {
	if memoryOf(ctx) != nil {
		return ctx
	}
	if m == nil {
		m = &Memory{}
	}
	return context.WithValue(ctx, memoryKey{}, m)
}

func memoryOf(ctx context.Context) *Memory {
	m, _ := ctx.Value(memoryKey{}).(*Memory)
	return m
}

// table is the results of one comparison. It has a column for each object that has stood on the right.
type table[T any] struct {
	comparison[T]
	memory *Memory

	mu      sync.Mutex
	changed sync.Cond
	columns map[*item]*column[T]
	count   int // of the objects that have stood on the left
}

type column[T any] struct {
	place   int // of the object in the other columns, or −1
	results []T
	states  []state
}

type state uint8

const (
	unknown state = iota
	claimed
	known
)

func tableOf[T any](m *Memory, c comparison[T]) *table[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables == nil {
		m.tables = map[any]any{}
	}
	if m.tables[c.key] == nil {
		t := &table[T]{comparison: c, memory: m, columns: map[*item]*column[T]{}}
		t.changed.L = &t.mu
		m.tables[c.key] = t
	}
	return m.tables[c.key].(*table[T])
}

// all computes the pairs that nobody has claimed, and waits for the rest. Should their owner fail, it claims those too.
func (t *table[T]) all(ctx context.Context, xs, ys []*item) ([]T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := request[T]{table: t, xs: xs, ys: ys, results: make([]T, len(xs)*len(ys)), isDone: make([]bool, len(xs)*len(ys))}
	r.lefts, r.rights = t.columnsOf(xs), t.columnsOf(ys)
	t.makeRoom(r.lefts, r.rights)
	for {
		mine, isWaiting := r.claim()
		switch {
		case mine != nil:
			t.mu.Unlock()
			err := r.compute(ctx, mine)
			t.mu.Lock()
			r.settle(mine, err == nil)
			t.changed.Broadcast()
			if err != nil {
				return nil, err
			}
		case isWaiting:
			t.changed.Wait()
		}
		if !isWaiting {
			return r.results, ctx.Err()
		}
	}
}

func (t *table[T]) columnsOf(items []*item) []*column[T] {
	columns := make([]*column[T], len(items))
	for i, it := range items {
		if t.columns[it] == nil {
			t.columns[it] = &column[T]{place: -1}
		}
		columns[i] = t.columns[it]
	}
	return columns
}

// makeRoom gives the left objects their places, and lengthens the right ones' columns while the memory allows.
func (t *table[T]) makeRoom(lefts, rights []*column[T]) {
	for _, left := range lefts {
		if left.place < 0 {
			left.place = t.count
			t.count++
		}
	}
	var result T
	most := int64(min(float64(mostBytes), memory.ForCache()))
	for _, right := range rights {
		more := t.count - len(right.states)
		if t.memory.bytes.Add(int64(more*(int(unsafe.Sizeof(result))+1+t.size))) > most {
			return
		}
		right.results, right.states = append(right.results, make([]T, more)...), append(right.states, make([]state, more)...)
	}
}

// request is one call on a table. All but compute need the table's lock.
type request[T any] struct {
	*table[T]
	xs, ys        []*item
	lefts, rights []*column[T]
	results       []T
	isDone        []bool
}

// find returns where a pair is kept, which under a symmetric comparison may be the other way round. It is nil if there is no room.
func (r *request[T]) find(i, j int) (in *column[T], place int) {
	left, right := r.lefts[i], r.rights[j]
	if r.isSymmetric && 0 <= right.place && right.place < len(left.states) && left.states[right.place] != unknown {
		return left, right.place
	}
	if left.place < len(right.states) {
		return right, left.place
	}
	return nil, 0
}

// claim takes the known results, and returns the columns that are now its own to compute in each row, or nil for none.
func (r *request[T]) claim() (mine [][]int32, isWaiting bool) {
	for i := range r.xs {
		for j := range r.ys {
			at := i*len(r.ys) + j
			if r.isDone[at] {
				continue
			}
			switch in, place := r.find(i, j); {
			case in != nil && in.states[place] == known:
				r.results[at], r.isDone[at] = in.results[place], true
			case in != nil && in.states[place] == claimed:
				isWaiting = true
			default:
				if in != nil {
					in.states[place] = claimed
				}
				if mine == nil {
					mine = make([][]int32, len(r.xs))
				}
				mine[i] = append(mine[i], int32(j))
			}
		}
	}
	return mine, isWaiting
}

func (r *request[T]) compute(ctx context.Context, mine [][]int32) (err error) {
	if r.block != nil && !slices.ContainsFunc(mine, func(columns []int32) bool { return len(columns) < len(r.ys) }) {
		r.results, err = r.block(ctx, r.xs, r.ys)
		return err
	}
	return parallel.For(ctx, len(mine), func(i int) error {
		if mine[i] == nil {
			return nil
		}
		ys, results := make([]*item, len(mine[i])), make([]T, len(mine[i]))
		for at, j := range mine[i] {
			ys[at] = r.ys[j]
		}
		err := r.row(ctx, results, r.xs[i], ys)
		for at, j := range mine[i] {
			r.results[i*len(r.ys)+int(j)] = results[at]
		}
		return err
	})
}

// settle stores the results of some claims, or gives those up.
func (r *request[T]) settle(mine [][]int32, succeeded bool) {
	for i, columns := range mine {
		for _, j := range columns {
			at := i*len(r.ys) + int(j)
			r.isDone[at] = succeeded
			in, place := r.find(i, int(j))
			switch {
			case in == nil:
			case succeeded:
				in.results[place], in.states[place] = r.results[at], known
			default:
				in.states[place] = unknown
			}
		}
	}
}
