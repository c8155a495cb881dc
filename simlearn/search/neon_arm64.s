//go:build !purego

// The NEON kernels. kernels.go gives their contract. avo cannot write arm64, so these are written by hand.

#include "go_asm.h"
#include "textflag.h"

#define FILTER   R0
#define BLOCKS   R1
#define FEATURES R2
#define WORK     R3 // the pending bits, or the blocks left to mark
#define CURSOR   R4
#define WEIGHT   R5
#define LEFT     R6
#define BITS     R7
#define TEMP     R8
#define MARKS    R9
#define SHIFT    R10

// A lane's sums for 16 rows take four registers, from V0 to V23. These apply a macro to each lane.
#define NARROW(do) do(0, V0, V1, V2, V3)
#define WIDE(do) \
	do(0, V0, V1, V2, V3);     \
	do(1, V4, V5, V6, V7);     \
	do(2, V8, V9, V10, V11);   \
	do(3, V12, V13, V14, V15); \
	do(4, V16, V17, V18, V19); \
	do(5, V20, V21, V22, V23)

#define ZERO(lane, a, b, c, d) \
	VMOVI $0, a.B16; VMOVI $0, b.B16; VMOVI $0, c.B16; VMOVI $0, d.B16

// ACCUMULATE adds a feature of the rows, in V24 to V27, times the lane's weight.
#define ACCUMULATE(lane, a, b, c, d) \
	ADD   $(4*lane), WEIGHT, TEMP; \
	VLD1R (TEMP), [V28.S4];        \
	VFMLA V28.S4, V24.S4, a.S4;    \
	VFMLA V28.S4, V25.S4, b.S4;    \
	VFMLA V28.S4, V26.S4, c.S4;    \
	VFMLA V28.S4, V27.S4, d.S4

// DOTS fills the sums from the block at CURSOR, and leaves CURSOR at its end.
#define DOTS(lanes) \
	lanes(ZERO);                                           \
	MOVD   filter_weights(FILTER), WEIGHT;                 \
	MOVD   FEATURES, LEFT;                                 \
feature:                                                   \
	VLD1.P 64(CURSOR), [V24.S4, V25.S4, V26.S4, V27.S4];   \
	lanes(ACCUMULATE);                                     \
	ADD    $(4*const_wideLanes), WEIGHT;                   \
	SUB    $1, LEFT;                                       \
	CBNZ   LEFT, feature

// A row has failed every test so far while its sign bit in V24 to V27 is set. V29 holds ones.
#define BEGIN_TESTS \
	VMOVI $255, V24.B16; VMOVI $255, V25.B16; VMOVI $255, V26.B16; VMOVI $255, V27.B16; \
	MOVW  $0x3f800000, TEMP; \
	VDUP  TEMP, V29.S4

// The assembler has no vector subtraction of floats, so sum − cut is sum − cut·1.
#define TEST_FOUR(sums, failed) \
	VMOV  sums.B16, V30.B16;      \
	VFMLS V29.S4, V28.S4, V30.S4; \
	VAND  V30.B16, failed.B16, failed.B16

#define TEST(lane, a, b, c, d) \
	ADD   $(filter_cuts+4*lane), FILTER, TEMP; \
	VLD1R (TEMP), [V28.S4];                    \
	TEST_FOUR(a, V24); TEST_FOUR(b, V25); TEST_FOUR(c, V26); TEST_FOUR(d, V27)

// END_TESTS sets a bit in BITS for each row that passed. Element e of V24 gathers
// the signs of rows e, e+4, e+8 and e+12, and the four elements are then interleaved.
#define END_TESTS \
	VUSHR $31, V24.S4, V24.S4; VUSHR $31, V25.S4, V25.S4; \
	VUSHR $31, V26.S4, V26.S4; VUSHR $31, V27.S4, V27.S4; \
	VSLI  $4, V25.S4, V24.S4;  \
	VSLI  $8, V26.S4, V24.S4;  \
	VSLI  $12, V27.S4, V24.S4; \
	VMOV  V24.D[0], BITS;      \
	VMOV  V24.D[1], TEMP;      \
	ORR   TEMP<<2, BITS;       \
	ORR   BITS>>31, BITS;      \
	MVN   BITS, BITS;          \
	AND   $0xffff, BITS

#define REPORT(lane, a, b, c, d) \
	ADD  $(filter_values+64*lane), FILTER, TEMP;    \
	VST1 [a.S4, b.S4, c.S4, d.S4], (TEMP);          \
	BEGIN_TESTS; TEST(lane, a, b, c, d); END_TESTS; \
	MOVW BITS, (filter_passed+4*lane)(FILTER)

#define SCAN(lanes) \
block:                                   \
	CBZ  WORK, done;                     \
	RBIT WORK, TEMP;                     \
	CLZ  TEMP, TEMP;                     \
	MUL  FEATURES, TEMP;                 \
	ADD  TEMP<<6, BLOCKS, CURSOR;        \
	DOTS(lanes);                         \
	BEGIN_TESTS; lanes(TEST); END_TESTS; \
	CBNZ BITS, hit;                      \
	SUB  $1, WORK, TEMP;                 \
	AND  TEMP, WORK;                     \
	B    block;                          \
hit:                                     \
	lanes(REPORT);                       \
done:

#define MARK(lanes) \
	MOVD BLOCKS, CURSOR;                 \
	MOVD ZR, MARKS;                      \
	MOVD ZR, SHIFT;                      \
block:                                   \
	CBZ  WORK, done;                     \
	DOTS(lanes);                         \
	BEGIN_TESTS; lanes(TEST); END_TESTS; \
	LSL  SHIFT, BITS;                    \
	ORR  BITS, MARKS;                    \
	ADD  $16, SHIFT;                     \
	SUB  $1, WORK;                       \
	B    block;                          \
done:

TEXT ·scanNarrowNEON(SB), NOSPLIT, $0-56
	MOVD f+0(FP), FILTER
	MOVD blocks_base+8(FP), BLOCKS
	MOVD features+32(FP), FEATURES
	MOVD pending+40(FP), WORK
	SCAN(NARROW)
	MOVD WORK, ret+48(FP)
	RET

TEXT ·markNarrowNEON(SB), NOSPLIT, $0-56
	MOVD f+0(FP), FILTER
	MOVD blocks_base+8(FP), BLOCKS
	MOVD features+32(FP), FEATURES
	MOVD count+40(FP), WORK
	MARK(NARROW)
	MOVD MARKS, ret+48(FP)
	RET

TEXT ·scanWideNEON(SB), NOSPLIT, $0-56
	MOVD f+0(FP), FILTER
	MOVD blocks_base+8(FP), BLOCKS
	MOVD features+32(FP), FEATURES
	MOVD pending+40(FP), WORK
	SCAN(WIDE)
	MOVD WORK, ret+48(FP)
	RET

TEXT ·markWideNEON(SB), NOSPLIT, $0-56
	MOVD f+0(FP), FILTER
	MOVD blocks_base+8(FP), BLOCKS
	MOVD features+32(FP), FEATURES
	MOVD count+40(FP), WORK
	MARK(WIDE)
	MOVD MARKS, ret+48(FP)
	RET
