package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx512 holds a block's 16 rows in one vector a lane. Only the wide kernels gain by it.
type avx512 struct {
	kernel
	sums []reg.VecVirtual
}

func newAVX512(k kernel, lanes int) tester {
	v := avx512{kernel: k}
	for range lanes {
		v.sums = append(v.sums, build.ZMM())
	}
	return v
}

func (v avx512) dots(cursor reg.Register) {
	// Six sums are too few to hide the latency of an FMA, so odd features get their own.
	var odd []reg.VecVirtual
	for _, sum := range v.sums {
		odd = append(odd, build.ZMM())
		build.VPXORD(sum, sum, sum)
		build.VPXORD(sum, sum, odd[len(odd)-1])
	}
	v.eachFeature(cursor, func(offset int, weight reg.Register) {
		rows := build.ZMM()
		build.PREFETCHT0(at(cursor, (offset+16)*featureBytes))
		build.VMOVUPS(at(cursor, offset*featureBytes), rows)
		for lane, sum := range [][]reg.VecVirtual{v.sums, odd}[offset] {
			build.VFMADD231PS_BCST(at(weight, offset*weightsStride+4*lane), rows, sum)
		}
	})
	for lane, sum := range v.sums {
		build.VADDPS(odd[lane], sum, sum)
	}
}

func (v avx512) passes(lanes ...int) reg.GPVirtual {
	const atLeast = 0x1d
	inAny := build.K()
	for i, lane := range lanes {
		passed := inAny
		if i > 0 {
			passed = build.K()
		}
		if build.VCMPPS_BCST(operand.U8(atLeast), at(v.filter, cutsAt+4*lane), v.sums[lane], passed); i > 0 {
			build.KORW(passed, inAny, inAny)
		}
	}
	bits := build.GP64()
	build.KMOVW(inAny, bits.As32())
	build.TESTL(bits.As32(), bits.As32())
	return bits
}

func (v avx512) store(lane int, to operand.Mem) { build.VMOVUPS(v.sums[lane], to) }

// scanPairs is scan on two blocks at once. They share each weight, so the loop is no longer bound by loads.
func (k kernel) scanPairs() {
	pending, rest := build.Load(build.Param("pending"), build.GP64()), build.GP64()
	build.TESTQ(pending, pending)
	build.JZ(operand.LabelRef("done"))

	build.Label("blocks")
	withoutLowest(pending, rest)
	cursor, gap := build.GP64(), build.GP64()
	build.MOVQ(rest, gap)
	build.CMOVQEQ(pending, gap) // a last block is paired with itself
	build.TZCNTQ(gap, gap)
	build.TZCNTQ(pending, cursor)
	build.SUBQ(cursor, gap)
	build.IMULQ(k.blockBytes, gap)
	build.IMULQ(k.blockBytes, cursor)
	build.ADDQ(k.blocks, cursor)
	pair := []avx512{newAVX512(k, wideLanes).(avx512), newAVX512(k, wideLanes).(avx512)}
	for _, sum := range slices.Concat(pair[0].sums, pair[1].sums) {
		build.VPXORD(sum, sum, sum)
	}
	k.eachFeature(cursor, func(offset int, weight reg.Register) {
		first, second := build.ZMM(), build.ZMM()
		build.PREFETCHT0(at(cursor, (offset+8)*featureBytes))
		build.PREFETCHT0(operand.Mem{Base: cursor, Index: gap, Scale: 1, Disp: (offset + 8) * featureBytes})
		build.VMOVUPS(at(cursor, offset*featureBytes), first)
		build.VMOVUPS(operand.Mem{Base: cursor, Index: gap, Scale: 1, Disp: offset * featureBytes}, second)
		for lane := range wideLanes {
			w := build.ZMM()
			build.VBROADCASTSS(at(weight, offset*weightsStride+4*lane), w)
			build.VFMADD231PS(first, w, pair[0].sums[lane])
			build.VFMADD231PS(second, w, pair[1].sums[lane])
		}
	})
	hits := []string{"first", "second"}
	for i, block := range pair {
		block.passes(allLanes(wideLanes)...)
		build.JNZ(operand.LabelRef(hits[i]))
		withoutLowest(pending, rest)
		build.MOVQ(rest, pending)
		build.JZ(operand.LabelRef("done"))
	}
	build.JMP(operand.LabelRef("blocks"))
	for i, block := range pair {
		build.Label(hits[i])
		k.report(block, wideLanes)
		build.JMP(operand.LabelRef("done"))
	}
	finish(pending)
}

// withoutLowest also sets the zero flag by its result.
func withoutLowest(bits, result reg.Register) {
	build.LEAQ(at(bits, -1), result)
	build.ANDQ(bits, result)
}
