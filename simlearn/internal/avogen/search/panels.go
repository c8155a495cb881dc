package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The float64 kernels of panels.go. None fuses a multiplication into an addition.

const panelFeatureBytes = 16 * 8

// panelSums writes a kernel that sums a term over the features, for four rows in each register.
func panelSums(name, signature string, vectors, panels []string, term func(scalars []reg.VecVirtual, rows []operand.Mem) reg.VecVirtual) {
	build.TEXT(name, build.NOSPLIT, signature)
	base := func(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }
	out, left, features := base("sums"), build.Load(build.Param("sums").Len(), build.GP64()), build.Load(build.Param("x").Len(), build.GP64())
	var vectorBases, cursors []reg.Register
	for _, vector := range vectors {
		vectorBases = append(vectorBases, base(vector))
	}
	for _, panel := range panels {
		cursors = append(cursors, base(panel))
	}
	build.Label("panel")
	sums, feature := [4]reg.VecVirtual{}, build.GP64()
	for i := range sums {
		sums[i] = zeroed(build.YMM())
	}
	build.XORQ(feature, feature)
	build.Label("feature")
	var scalars []reg.VecVirtual
	for i, vector := range vectorBases {
		scalars = append(scalars, build.YMM())
		build.VBROADCASTSD(operand.Mem{Base: vector, Index: feature, Scale: 8}, scalars[i])
	}
	for i, sum := range sums {
		var rows []operand.Mem
		for _, cursor := range cursors {
			rows = append(rows, at(cursor, 32*i))
		}
		build.VADDPD(term(scalars, rows), sum, sum)
	}
	for _, cursor := range cursors {
		build.ADDQ(operand.U32(panelFeatureBytes), cursor)
	}
	build.INCQ(feature)
	build.CMPQ(feature, features)
	build.JB(operand.LabelRef("feature"))
	for i, sum := range sums {
		build.VMOVUPD(sum, at(out, 32*i))
	}
	build.ADDQ(operand.U32(panelFeatureBytes), out)
	build.SUBQ(operand.Imm(16), left)
	build.JG(operand.LabelRef("panel"))
	build.VZEROUPPER()
	build.RET()
}

func operation(instruction func(...operand.Op)) func(a reg.VecVirtual, b operand.Op) reg.VecVirtual {
	return func(a reg.VecVirtual, b operand.Op) reg.VecVirtual {
		result := build.YMM()
		instruction(b, a, result)
		return result
	}
}

var plus, minus, times = operation(build.VADDPD), operation(build.VSUBPD), operation(build.VMULPD)

func panelKernels() {
	panelSums("dotsAVX2", "func(sums, x, rows []float64)", []string{"x"}, []string{"rows"},
		func(s []reg.VecVirtual, y []operand.Mem) reg.VecVirtual { return times(s[0], y[0]) })
	panelSums("weightedGapsAVX2", "func(sums, x, a, rows []float64)", []string{"x", "a"}, []string{"rows"},
		func(s []reg.VecVirtual, y []operand.Mem) reg.VecVirtual {
			gap := minus(s[0], y[0])
			return times(times(gap, gap), s[1])
		})
	panelSums("projectedGapsAVX2", "func(sums, x, u, rows, projected []float64)", []string{"x", "u"}, []string{"rows", "projected"},
		func(s []reg.VecVirtual, y []operand.Mem) reg.VecVirtual {
			return times(minus(s[0], y[0]), minus(s[1], y[1]))
		})
	exponentials()
}

// exponentials follows exact.Exp, operation for operation.
func exponentials() {
	table, offsets := build.GLOBL("expConstants", build.RODATA|build.NOPTR), map[float64]int{}
	constant := func(value float64) operand.Mem {
		if _, known := offsets[value]; !known {
			offsets[value] = 32 * len(offsets)
			for lane := range 4 {
				build.DATA(offsets[value]+8*lane, operand.U64(math.Float64bits(value)))
			}
		}
		return table.Offset(offsets[value])
	}
	build.TEXT("exponentialsAVX2", build.NOSPLIT, "func(values []float64, rate float64)")
	cursor, left := build.Load(build.Param("values").Base(), build.GP64()), build.Load(build.Param("values").Len(), build.GP64())
	rate := build.YMM()
	build.VBROADCASTSD(build.Load(build.Param("rate"), build.XMM()), rate)

	build.Label("four")
	x := times(rate, at(cursor, 0))
	shifted := plus(times(x, constant(math.Log2E)), constant(0x1.8p52))
	k := minus(shifted, constant(0x1.8p52))
	r := minus(minus(x, times(k, constant(0x1.62e42feep-1))), times(k, constant(0x1.a39ef35793c76p-33)))
	r2 := times(r, r)
	r4 := times(r2, r2)
	inverseFactorial := func(n float64) operand.Mem { return constant(1 / math.Round(math.Gamma(n+1))) }
	pair := func(n float64) reg.VecVirtual { return plus(times(r, inverseFactorial(n+1)), inverseFactorial(n)) }
	terms := func(n float64) reg.VecVirtual { return plus(pair(n), times(r2, pair(n+2))) }
	tail := plus(terms(2), times(r4, plus(terms(6), times(r4, terms(10)))))
	result := plus(plus(r, times(r2, tail)), constant(1))
	// The low bits of shifted hold k.
	power, vanishes, overflows := plus(shifted, constant(1023)), build.YMM(), build.YMM()
	build.VPSLLQ(operand.Imm(52), power, power)
	result = times(result, power)
	const less, notLessOrEqual = 1, 6
	build.VCMPPD(operand.Imm(less), constant(-708), x, vanishes)
	build.VCMPPD(operand.Imm(notLessOrEqual), constant(709), x, overflows)
	build.VANDNPD(result, vanishes, result)
	build.VBLENDVPD(overflows, plus(x, constant(math.Inf(1))), result, result)
	build.VMOVUPD(result, at(cursor, 0))
	build.ADDQ(operand.Imm(32), cursor)
	build.SUBQ(operand.Imm(4), left)
	build.JG(operand.LabelRef("four"))
	build.VZEROUPPER()
	build.RET()
}
