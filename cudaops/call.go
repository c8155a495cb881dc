//go:build cuda

package cudaops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"
)

// pointer is an address on the device, and 0 is null.
type pointer = cu.DevicePtr

type buffer struct {
	at    pointer
	bytes int
}

// call is one turn on the device. After a fault its methods do nothing, so that
// code can check err only where it needs a result.
type call struct {
	gpu
	ctx     context.Context
	scratch []buffer
	queued  float64 // seconds that the launches since the last wait may take
	err     error
}

func (c *call) fail(err error) { c.err = cmp.Or(c.err, err) }

// goesOn reports whether there has been no fault and no cancellation.
func (c *call) goesOn() bool {
	c.fail(c.ctx.Err())
	return c.err == nil
}

// reserve returns scratch memory for count values, which lasts until the call ends.
func reserve[T any](c *call, count int) pointer {
	bytes := count * int(unsafe.Sizeof(*new(T)))
	if c.err != nil || bytes == 0 {
		return 0
	}
	if c.spareBytes > 0 {
		bytes = roundUp(bytes, 256) // as the driver does, so that any later use fits its alignment
	}
	if i := slices.IndexFunc(c.spare, func(b buffer) bool { return bytes <= b.bytes && b.bytes <= 2*bytes }); i >= 0 {
		c.scratch, c.spare = append(c.scratch, c.spare[i]), slices.Delete(c.spare, i, i+1)
		return c.scratch[len(c.scratch)-1].at
	}
	at, err := cu.MemAlloc(int64(bytes))
	if err == cu.OutOfMemory && len(c.spare) > 0 { //nolint:errorlint // the library returns the bare code
		c.trimSpare(0)
		at, err = cu.MemAlloc(int64(bytes))
	}
	if err != nil {
		c.fail(named("cuMemAlloc", err))
		return 0
	}
	c.scratch = append(c.scratch, buffer{at, bytes})
	return at
}

// scoped runs work, and then takes back the scratch memory that it reserved. All
// work is on one stream, so kernels that are still queued finish before any reuse.
func (c *call) scoped(work func()) {
	before := len(c.scratch)
	work()
	c.spare, c.scratch = append(c.spare, c.scratch[before:]...), c.scratch[:before]
	c.trimSpare(c.spareBytes)
}

// keep takes the scratch memory so far out of the call's hands.
func (c *call) keep() (kept []buffer) {
	kept, c.scratch = c.scratch, nil
	return kept
}

func (c *call) finish() {
	c.spare = append(c.spare, c.keep()...)
	if c.indexes == 0 {
		c.spareBytes = 0
	}
	c.trimSpare(c.spareBytes)
}

func totalBytes(buffers []buffer) (total int) {
	for _, b := range buffers {
		total += b.bytes
	}
	return total
}

// trimSpare frees the oldest spare buffers, until those left take at most the given bytes.
func (c *call) trimSpare(bytes int) {
	const mostBuffers = 64
	for totalBytes(c.spare) > bytes || len(c.spare) > mostBuffers {
		c.fail(named("cuMemFree", cu.MemFree(c.spare[0].at)))
		c.spare = c.spare[1:]
	}
}

func (c *call) freeBytes() int {
	free, _, err := cu.MemInfo()
	c.fail(named("cuMemGetInfo", err))
	return int(free) + totalBytes(c.spare)
}

// require refuses work that needs more memory than is free.
func (c *call) require(bytes int, what string) {
	if free := c.freeBytes(); bytes > free {
		c.fail(fmt.Errorf("%w: %s takes %.1f MB, and %.1f MB are free; use the cpu backend, or fewer rows", ErrOutOfMemory, what, float64(bytes)/1e6, float64(free)/1e6))
	}
}

// budget returns how many bytes a chunk of work may take.
func (c *call) budget() int { return min(c.scratchBytes, c.freeBytes()/2) }

// chunk returns how many of count items, of the given size, to take at a time.
func (c *call) chunk(count, itemBytes int, item string) int {
	size := min(count, c.budget()/itemBytes)
	if size == 0 {
		c.require(itemBytes, item)
	}
	return max(1, size)
}

func write[T any](c *call, to pointer, values []T) {
	if c.err == nil && len(values) > 0 {
		c.fail(named("cuMemcpyHtoD", cu.MemcpyHtoD(to, unsafe.Pointer(&values[0]), int64(len(values))*int64(unsafe.Sizeof(values[0])))))
	}
}

// read fills values from the device, once all that is queued has run.
func read[T any](c *call, values []T, from pointer) []T {
	if c.err == nil && len(values) > 0 {
		c.queued = 0
		c.fail(named("cuMemcpyDtoH", cu.MemcpyDtoH(unsafe.Pointer(&values[0]), from, int64(len(values))*int64(unsafe.Sizeof(values[0])))))
	}
	return values
}

func upload[T any](c *call, values ...T) pointer {
	at := reserve[T](c, len(values))
	write(c, at, values)
	return at
}

// uploadInts sends numbers of rows or classes, which the kernels hold in 32 bits.
func uploadInts(c *call, values []int) pointer {
	narrow := make([]int32, len(values))
	for i, value := range values {
		narrow[i] = int32(value)
	}
	return upload(c, narrow...)
}

func divideUp(count, size int) int { return (count + size - 1) / size }

func roundUp(count, size int) int { return divideUp(count, size) * size }

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
