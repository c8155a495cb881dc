package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type avx2 struct {
	kernel
	sums [][2]reg.VecVirtual // for each lane, rows 0 to 7 and 8 to 15
}

func newAVX2(k kernel, lanes int) tester {
	v := avx2{kernel: k}
	for range lanes {
		v.sums = append(v.sums, [2]reg.VecVirtual{build.YMM(), build.YMM()})
	}
	return v
}

func zeroed(v reg.VecVirtual) reg.VecVirtual {
	build.VXORPS(v, v, v)
	return v
}

func (k avx2) dots(cursor reg.Register) {
	for _, pair := range k.sums {
		zeroed(pair[0])
		zeroed(pair[1])
	}
	// One lane has too few sums to hide the latency of an FMA, so odd features get their own.
	odd := k.sums
	if len(k.sums) == 1 {
		odd = [][2]reg.VecVirtual{{zeroed(build.YMM()), zeroed(build.YMM())}}
	}
	k.eachFeature(cursor, func(offset int, weight reg.Register) {
		sums := [][][2]reg.VecVirtual{k.sums, odd}[offset]
		low, high := build.YMM(), build.YMM()
		if len(sums) > 1 { // the processor's own prefetcher stops at each page's end
			build.PREFETCHT0(at(cursor, (offset+16)*featureBytes))
		}
		build.VMOVUPS(at(cursor, offset*featureBytes), low)
		build.VMOVUPS(at(cursor, offset*featureBytes+32), high)
		for lane, pair := range sums {
			w := build.YMM()
			build.VBROADCASTSS(at(weight, offset*weightsStride+4*lane), w)
			build.VFMADD231PS(low, w, pair[0])
			build.VFMADD231PS(high, w, pair[1])
		}
	})
	if len(k.sums) == 1 {
		build.VADDPS(odd[0][0], k.sums[0][0], k.sums[0][0])
		build.VADDPS(odd[0][1], k.sums[0][1], k.sums[0][1])
	}
}

// passes tests the sign of sum − cut, since subtraction leaves the FMA ports free.
func (k avx2) passes(lanes ...int) reg.GPVirtual {
	var failsAll [2]reg.VecVirtual
	for i, lane := range lanes {
		cut := build.YMM()
		build.VBROADCASTSS(at(k.filter, cutsAt+4*lane), cut)
		for half, sum := range k.sums[lane] {
			gap := build.YMM()
			build.VSUBPS(cut, sum, gap)
			if i == 0 {
				failsAll[half] = gap
			} else {
				build.VANDPS(gap, failsAll[half], failsAll[half])
			}
		}
	}
	bits, high := build.GP64(), build.GP32()
	build.VMOVMSKPS(failsAll[0], bits.As32())
	build.VMOVMSKPS(failsAll[1], high)
	build.SHLL(operand.Imm(8), high)
	build.ORL(high, bits.As32())
	build.XORL(operand.U32(0xffff), bits.As32())
	return bits
}

func (k avx2) store(lane int, to operand.Mem) {
	build.VMOVUPS(k.sums[lane][0], to)
	build.VMOVUPS(k.sums[lane][1], to.Offset(32))
}
