// Command linalg writes the x86 kernels of package linalg, whose kernels.go gives their contract.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

// vectors is a kind of register.
type vectors struct {
	next  func() reg.VecVirtual
	bytes int
}

var ymm, zmm = vectors{build.YMM, 32}, vectors{build.ZMM, 64}

// accumulate adds a·b to sum.
type accumulate func(v vectors, a, b, sum reg.VecVirtual)

func fused(_ vectors, a, b, sum reg.VecVirtual) { build.VFMADD231PD(b, a, sum) }

func unfused(v vectors, a, b, sum reg.VecVirtual) {
	product := v.next()
	build.VMULPD(b, a, product)
	build.VADDPD(product, sum, sum)
}

func main() {
	build.ConstraintExpr("!purego")
	tile("fused4AVX2", ymm, 1, fused)
	tile("fused8AVX2", ymm, 2, fused)
	tile("fused16AVX512", zmm, 2, fused)
	tile("fused32AVX512", zmm, 4, fused)
	tile("unfused8AVX2", ymm, 2, unfused)
	tile("unfused32AVX512", zmm, 4, unfused)
	addPairs("addPairsAVX2", ymm)
	addPairs("addPairsAVX512", zmm)
	build.Generate()
}

func load(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// loadStride reads a count of float64s as one of bytes.
func loadStride(name string) reg.Register {
	stride := load(name)
	build.SHLQ(operand.Imm(3), stride)
	return stride
}

// sixRows addresses rows that lie a stride apart, from the first and the fourth.
type sixRows struct{ first, fourth, stride reg.Register }

func loadRows(base, stride string) sixRows {
	r := sixRows{load(base), build.GP64(), loadStride(stride)}
	build.LEAQ(operand.Mem{Base: r.first, Index: r.stride, Scale: 2}, r.fourth)
	build.ADDQ(r.stride, r.fourth)
	return r
}

func (r sixRows) at(row, offset int) operand.Mem {
	place := operand.Mem{Base: r.first, Disp: offset}
	if row >= 3 {
		place.Base = r.fourth
	}
	if row%3 > 0 {
		place.Index, place.Scale = r.stride, uint8(row%3)
	}
	return place
}

// tile writes a kernel that keeps six rows of sums, each so many vectors wide, in registers.
func tile(name string, v vectors, width int, add accumulate) {
	build.TEXT(name, build.NOSPLIT, "func(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)")
	depth, a, aStep, b, c := load("depth"), loadRows("a", "aRow"), loadStride("aStep"), load("b"), loadRows("c", "cRow")
	sums := make([]reg.VecVirtual, tileRows*width)
	for i := range sums {
		sums[i] = v.next()
		build.VMOVUPD(c.at(i/width, i%width*v.bytes), sums[i])
	}

	build.Label("term")
	line := make([]reg.VecVirtual, width)
	for j := range line {
		line[j] = v.next()
		build.VMOVUPD(operand.Mem{Base: b, Disp: j * v.bytes}, line[j])
	}
	for row := range tileRows {
		entry := v.next()
		build.VBROADCASTSD(a.at(row, 0), entry)
		for j := range line {
			add(v, entry, line[j], sums[row*width+j])
		}
	}
	build.ADDQ(aStep, a.first)
	build.ADDQ(aStep, a.fourth)
	build.ADDQ(operand.U32(uint32(width*v.bytes)), b)
	build.DECQ(depth)
	build.JNZ(operand.LabelRef("term"))

	for i, sum := range sums {
		build.VMOVUPD(sum, c.at(i/width, i%width*v.bytes))
	}
	build.VZEROUPPER()
	build.RET()
}

// addPairs writes a kernel that keeps 16 entries of a row of A, and of its sum, in registers through many updates.
func addPairs(name string, v vectors) {
	build.TEXT(name, build.NOSPLIT, "func(count int, panel, scalars, a, sum *float64)")
	count, panel, scalars, a, sum := load("count"), load("panel"), load("scalars"), load("a"), load("sum")
	width := 16 * 8 / v.bytes
	vector := func(base reg.Register, i int) operand.Mem { return operand.Mem{Base: base, Disp: i * v.bytes} }
	loadLine := func(base reg.Register) (line []reg.VecVirtual) {
		for i := range width {
			line = append(line, v.next())
			build.VMOVUPD(vector(base, i), line[i])
		}
		return line
	}
	scalar := func(i int) reg.VecVirtual {
		value := v.next()
		build.VBROADCASTSD(operand.Mem{Base: scalars, Disp: 8 * i}, value)
		return value
	}
	entries := loadLine(a)
	loop := func(label string, sums []reg.VecVirtual) {
		build.Label(label)
		if sums != nil {
			weight := scalar(2)
			for i := range sums {
				unfused(v, weight, entries[i], sums[i])
			}
		}
		xm, vm := scalar(0), scalar(1)
		for i, entry := range entries {
			change, mirrored := v.next(), v.next()
			build.VMULPD(vector(panel, i), xm, change)
			build.VMULPD(vector(panel, width+i), vm, mirrored)
			build.VADDPD(mirrored, change, change)
			build.VADDPD(change, entry, entry)
		}
		build.ADDQ(operand.U32(uint32(2*width*v.bytes)), panel)
		build.ADDQ(operand.Imm(3*8), scalars)
		build.DECQ(count)
		build.JNZ(operand.LabelRef(label))
		for i, entry := range entries {
			build.VMOVUPD(entry, vector(a, i))
			if sums != nil {
				build.VMOVUPD(sums[i], vector(sum, i))
			}
		}
		build.VZEROUPPER()
		build.RET()
	}
	build.TESTQ(sum, sum)
	build.JZ(operand.LabelRef("alone"))
	loop("summed", loadLine(sum))
	loop("alone", nil)
}
