package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels on blocks of bytes, whose layout search/bytes.go gives.

// tailLines is how many lines of float32s end a block: a scale, and then terms to add.
const tailLines = 4

// byteKernels writes the scans. Blocks of bytes have no balls, so they need no mark.
func byteKernels() {
	ones := build.GLOBL("wordOnes", build.RODATA|build.NOPTR)
	for offset := 0; offset < featureBytes; offset += 8 {
		build.DATA(offset, operand.U64(0x0001000100010001))
	}
	// addByPairs goes through 16-bit sums of two products, which hold only if the weights have 7 bits.
	addByPairs := func(rows, weights, scratch, sum reg.VecVirtual) {
		build.VPMADDUBSW(weights, rows, scratch)
		build.VPMADDWD(ones, scratch, scratch)
		build.VPADDD(scratch, sum, sum)
	}
	addByQuads := func(rows, weights, _, sum reg.VecVirtual) { build.VPDPBUSD(weights, rows, sum) }
	for _, width := range []struct {
		name  string
		lanes int
	}{{"Narrow", 1}, {"Wide", wideLanes}} {
		k := begin("scanBytes"+width.name+"AVX2", "pending uint64")
		k.scan(bytesAVX2{newAVX2(k, width.lanes).(avx2), addByPairs}, width.lanes)
		k = begin("scanBytes"+width.name+"AVX512", "pending uint64")
		k.scan(bytesAVX512{newAVX512(k, width.lanes).(avx512), addByPairs}, width.lanes)
		k = begin("scanBytes"+width.name+"VNNI", "pending uint64")
		k.scan(bytesAVX512{newAVX512(k, width.lanes).(avx512), addByQuads}, width.lanes)
	}
	largestSize()
	roundToBytes()
}

// addBytes adds to each 32-bit sum the products of four unsigned bytes of a row and four signed ones of a query.
type addBytes func(rows, weights, scratch, sum reg.VecVirtual)

type bytesAVX2 struct {
	avx2
	add addBytes
}

func (k bytesAVX2) dots(cursor reg.Register) {
	for _, pair := range k.sums {
		zeroed(pair[0])
		zeroed(pair[1])
	}
	weight := k.eachLine(cursor, tailLines, func(offset int, weight reg.Register) {
		low, high := build.YMM(), build.YMM()
		build.PREFETCHT0(at(cursor, (offset+16)*featureBytes))
		build.VMOVDQU(at(cursor, offset*featureBytes), low)
		build.VMOVDQU(at(cursor, offset*featureBytes+32), high)
		for lane, pair := range k.sums {
			w := build.YMM()
			build.VPBROADCASTD(at(weight, offset*weightsStride+4*lane), w)
			k.add(low, w, build.YMM(), pair[0])
			k.add(high, w, w, pair[1])
		}
	})
	for lane, pair := range k.sums {
		addTail(pair[0], build.YMM(), at(cursor, 0), at(weight, 4*lane))
		addTail(pair[1], build.YMM(), at(cursor, 32), at(weight, 4*lane))
	}
}

type bytesAVX512 struct {
	avx512
	add addBytes
}

func (k bytesAVX512) dots(cursor reg.Register) {
	// Odd lines get sums of their own, to hide the latency.
	var odd []reg.VecVirtual
	for _, sum := range k.sums {
		odd = append(odd, build.ZMM())
		build.VPXORD(sum, sum, sum)
		build.VPXORD(sum, sum, odd[len(odd)-1])
	}
	weight := k.eachLine(cursor, tailLines, func(offset int, weight reg.Register) {
		rows := build.ZMM()
		build.PREFETCHT0(at(cursor, (offset+16)*featureBytes))
		build.VMOVDQU32(at(cursor, offset*featureBytes), rows)
		for lane, sum := range [][]reg.VecVirtual{k.sums, odd}[offset] {
			w := build.ZMM()
			build.VPBROADCASTD(at(weight, offset*weightsStride+4*lane), w)
			k.add(rows, w, w, sum)
		}
	})
	for lane, sum := range k.sums {
		build.VPADDD(odd[lane], sum, sum)
		addTail(sum, build.ZMM(), at(cursor, 0), at(weight, 4*lane))
	}
}

// addTail turns a lane's whole sums into its values: it adds the offset, scales, and adds the other terms.
func addTail(sum, w reg.VecVirtual, tail, weights operand.Mem) {
	build.VPBROADCASTD(weights.Offset(tailLines*weightsStride), w)
	build.VPADDD(w, sum, sum)
	build.VCVTDQ2PS(sum, sum)
	build.VMULPS(tail, sum, sum)
	build.VBROADCASTSS(weights, w)
	build.VMULPS(w, sum, sum)
	for line := 1; line < tailLines; line++ {
		build.VBROADCASTSS(weights.Offset(line*weightsStride), w)
		build.VFMADD231PS(tail.Offset(line*featureBytes), w, sum)
	}
}

// largestSize writes a kernel for the maximum norm of a point whose length is a multiple of four.
func largestSize() {
	build.TEXT("largestSizeAVX2", build.NOSPLIT, "func(point []float64) float64")
	largest, allButSign := zeroed(build.YMM()), build.YMM()
	build.VPCMPEQD(largest, largest, allButSign)
	build.VPSRLQ(operand.Imm(1), allButSign, allButSign)
	eachFour(func(four operand.Mem) {
		size := build.YMM()
		build.VANDPD(four, allButSign, size)
		build.VMAXPD(size, largest, largest)
	})
	result := acrossLanes(largest, build.VMAXPD)
	build.VZEROUPPER()
	build.Store(result, build.ReturnIndex(0))
	build.RET()
}

// roundToBytes writes the kernel that search/kernels.go describes under that name.
func roundToBytes() {
	build.TEXT("roundToBytesAVX2", build.NOSPLIT,
		"func(dst []uint32, stride int, flipped uint32, point []float64, factor float64) (missSquare float64, sum int32)")
	dst, stride := build.Load(build.Param("dst").Base(), build.GP64()), build.Load(build.Param("stride"), build.GP64())
	flipped, factor := build.Load(build.Param("flipped"), build.GP32()), build.YMM()
	build.VBROADCASTSD(build.Load(build.Param("factor"), build.XMM()), factor)
	squares, sums := zeroed(build.YMM()), zeroed(build.XMM())
	eachFour(func(four operand.Mem) {
		scaled, whole, rounded, word := times(factor, four), build.XMM(), build.YMM(), build.GP32()
		build.VCVTPD2DQY(scaled, whole)
		build.VCVTDQ2PD(whole, rounded)
		miss := minus(scaled, rounded)
		build.VFMADD231PD(miss, miss, squares)
		build.VPADDD(whole, sums, sums)
		build.VPACKSSDW(whole, whole, whole)
		build.VPACKSSWB(whole, whole, whole)
		build.VMOVD(whole, word)
		build.XORL(flipped, word)
		build.MOVL(word, at(dst, 0))
		build.LEAQ(operand.Mem{Base: dst, Index: stride, Scale: 4}, dst)
	})
	sum := build.GP32()
	build.VPHADDD(sums, sums, sums)
	build.VPHADDD(sums, sums, sums)
	build.VMOVD(sums, sum)
	missSquare := acrossLanes(squares, build.VADDPD)
	build.VZEROUPPER()
	build.Store(missSquare, build.Return("missSquare"))
	build.Store(sum, build.Return("sum"))
	build.RET()
}

// eachFour visits the parameter point, which must not be empty.
func eachFour(visit func(four operand.Mem)) {
	cursor, left := build.Load(build.Param("point").Base(), build.GP64()), build.Load(build.Param("point").Len(), build.GP64())
	build.Label("four")
	visit(at(cursor, 0))
	build.ADDQ(operand.Imm(32), cursor)
	build.SUBQ(operand.Imm(4), left)
	build.JG(operand.LabelRef("four"))
}

// acrossLanes combines a vector's four float64s into the lowest.
func acrossLanes(v reg.VecVirtual, combine func(...operand.Op)) reg.VecVirtual {
	half, quarter := build.XMM(), build.XMM()
	build.VEXTRACTF128(operand.Imm(1), v, half)
	combine(v.AsX(), half, half)
	build.VUNPCKHPD(half, half, quarter)
	combine(quarter, half, half)
	return half
}
