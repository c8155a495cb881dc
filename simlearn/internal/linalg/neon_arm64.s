//go:build !purego

// The NEON kernel. kernels.go gives its contract. avo cannot write arm64, so this is written by hand.

#include "textflag.h"

#define DEPTH  R0
#define A      R1
#define A_ROW  R2
#define A_STEP R3
#define B      R4
#define C      R5
#define C_ROW  R6
#define CURSOR R7

// A row's eight sums take four registers. This applies a macro to each row.
#define ROWS(do) \
	do(V0, V1, V2, V3);     \
	do(V4, V5, V6, V7);     \
	do(V8, V9, V10, V11);   \
	do(V12, V13, V14, V15); \
	do(V16, V17, V18, V19); \
	do(V20, V21, V22, V23)

#define LOAD(p, q, r, s) \
	VLD1 (CURSOR), [p.D2, q.D2, r.D2, s.D2]; \
	ADD  C_ROW, CURSOR

#define STORE(p, q, r, s) \
	VST1 [p.D2, q.D2, r.D2, s.D2], (CURSOR); \
	ADD  C_ROW, CURSOR

// ACCUMULATE adds a line of b, in V24 to V27, times the row's entry of a.
#define ACCUMULATE(p, q, r, s) \
	VLD1R (CURSOR), [V28.D2];   \
	ADD   A_ROW, CURSOR;        \
	VFMLA V28.D2, V24.D2, p.D2; \
	VFMLA V28.D2, V25.D2, q.D2; \
	VFMLA V28.D2, V26.D2, r.D2; \
	VFMLA V28.D2, V27.D2, s.D2

// func fused8NEON(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)
TEXT ·fused8NEON(SB), NOSPLIT, $0-56
	MOVD depth+0(FP), DEPTH
	MOVD a+8(FP), A
	MOVD aRow+16(FP), A_ROW
	MOVD aStep+24(FP), A_STEP
	MOVD b+32(FP), B
	MOVD c+40(FP), C
	MOVD cRow+48(FP), C_ROW
	LSL  $3, A_ROW
	LSL  $3, A_STEP
	LSL  $3, C_ROW
	MOVD C, CURSOR
	ROWS(LOAD)

term:
	VLD1.P 64(B), [V24.D2, V25.D2, V26.D2, V27.D2]
	MOVD   A, CURSOR
	ROWS(ACCUMULATE)
	ADD    A_STEP, A
	SUB    $1, DEPTH
	CBNZ   DEPTH, term

	MOVD C, CURSOR
	ROWS(STORE)
	RET
