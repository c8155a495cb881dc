// Command search writes the x86 kernels of package search, whose kernels.go and panels.go give their contract.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of search.filter and of a block, in bytes.
const (
	wideLanes     = 6
	cutsAt        = 0
	passedAt      = cutsAt + 4*wideLanes
	valuesAt      = passedAt + 4*wideLanes
	weightsAt     = valuesAt + wideLanes*featureBytes
	featureBytes  = 64
	weightsStride = 4 * wideLanes
)

func main() {
	build.ConstraintExpr("!purego")
	for _, variant := range []struct {
		name      string
		lanes     int
		newTester func(kernel, int) tester
	}{{"NarrowAVX2", 1, newAVX2}, {"WideAVX2", wideLanes, newAVX2}, {"WideAVX512", wideLanes, newAVX512}} {
		k := begin("scan"+variant.name, "pending uint64")
		k.scan(variant.newTester(k, variant.lanes), variant.lanes)
		k = begin("mark"+variant.name, "count int")
		k.mark(variant.newTester(k, variant.lanes), variant.lanes)
	}
	begin("scanPairsAVX512", "pending uint64").scanPairs()
	byteKernels()
	panelKernels()
	build.Generate()
}

// kernel is the registers that both kinds of kernel use.
type kernel struct {
	filter, blocks, weights, blockBytes reg.Register
}

// tester is the part of a kernel that depends on the instruction set.
type tester interface {
	// dots computes each lane's sums for the block at cursor, and leaves cursor at the block's end.
	dots(cursor reg.Register)
	// passes returns a bit for each row that reaches the cut in any of the lanes, and sets the zero flag by it.
	passes(lanes ...int) reg.GPVirtual
	store(lane int, to operand.Mem)
}

func begin(name, last string) kernel {
	build.TEXT(name, build.NOSPLIT, "func(f *byte, blocks []float32, features int, "+last+") uint64")
	k := kernel{
		filter:     build.Load(build.Param("f"), build.GP64()),
		blocks:     build.Load(build.Param("blocks").Base(), build.GP64()),
		blockBytes: build.Load(build.Param("features"), build.GP64()),
		weights:    build.GP64(),
	}
	build.SHLQ(operand.Imm(6), k.blockBytes)
	build.MOVQ(at(k.filter, weightsAt), k.weights)
	return k
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// eachFeature visits the block at cursor two features at a time, and leaves cursor at the block's end.
func (k kernel) eachFeature(cursor reg.Register, feature func(offset int, weight reg.Register)) {
	k.eachLine(cursor, 0, feature)
}

// eachLine is eachFeature for all but the last lines of a block. It returns the place of their weights.
func (k kernel) eachLine(cursor reg.Register, spared int, feature func(offset int, weight reg.Register)) reg.Register {
	weight, lastFeature := build.GP64(), build.GP64()
	build.MOVQ(k.weights, weight)
	build.LEAQ(operand.Mem{Base: cursor, Index: k.blockBytes, Scale: 1, Disp: -(1 + spared) * featureBytes}, lastFeature)
	build.JMP(operand.LabelRef("more"))
	build.Label("pair")
	feature(0, weight)
	feature(1, weight)
	build.ADDQ(operand.Imm(2*featureBytes), cursor)
	build.ADDQ(operand.Imm(2*weightsStride), weight)
	build.Label("more")
	build.CMPQ(cursor, lastFeature)
	build.JB(operand.LabelRef("pair"))
	build.JA(operand.LabelRef("summed"))
	feature(0, weight)
	build.ADDQ(operand.Imm(featureBytes), cursor)
	build.ADDQ(operand.Imm(weightsStride), weight)
	build.Label("summed")
	return weight
}

func allLanes(count int) (lanes []int) {
	for lane := range count {
		lanes = append(lanes, lane)
	}
	return lanes
}

func finish(result reg.Register) {
	build.Label("done")
	build.VZEROUPPER()
	build.Store(result, build.ReturnIndex(0))
	build.RET()
}

func (k kernel) scan(t tester, lanes int) {
	pending := build.Load(build.Param("pending"), build.GP64())
	build.TESTQ(pending, pending)
	build.JZ(operand.LabelRef("done"))

	build.Label("block")
	cursor := build.GP64()
	build.TZCNTQ(pending, cursor)
	build.IMULQ(k.blockBytes, cursor)
	build.ADDQ(k.blocks, cursor)
	t.dots(cursor)
	t.passes(allLanes(lanes)...)
	build.JNZ(operand.LabelRef("hit"))
	lower := build.GP64()
	build.LEAQ(at(pending, -1), lower)
	build.ANDQ(lower, pending)
	build.JNZ(operand.LabelRef("block"))
	build.JMP(operand.LabelRef("done"))

	build.Label("hit")
	k.report(t, lanes)
	finish(pending)
}

// report writes a block's sums, and which rows passed, to the filter.
func (k kernel) report(t tester, lanes int) {
	for lane := range lanes {
		t.store(lane, at(k.filter, valuesAt+lane*featureBytes))
		build.MOVL(t.passes(lane).As32(), at(k.filter, passedAt+4*lane))
	}
}

func (k kernel) mark(t tester, lanes int) {
	count := build.Load(build.Param("count"), build.GP64())
	marks, place := build.GP64(), build.GP64()
	build.XORQ(marks, marks)
	build.MOVQ(operand.U32(1), place)
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef("done"))

	build.Label("block")
	t.dots(k.blocks)
	bits := t.passes(allLanes(lanes)...)
	build.IMULQ(place, bits)
	build.ORQ(bits, marks)
	build.SHLQ(operand.Imm(16), place)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("block"))
	finish(marks)
}
