// Every kernel of cudaops. cudaops/compile turns this file into kernels.ptx.
//
// Scores must have the very bits of simlearn/internal/exact: sums run from the lowest index up,
// and the compiler is told not to fuse multiplications into additions.
//
// Every argument of a kernel, and every field of a struct that Go fills in, takes 8 bytes.
// Grids and blocks have one dimension, and warp collectives take all 32 lanes.
// A kernel that may take long is launched in slices, and is told the number of its first block.

#include "common.cuh"
#include "score.cuh"
#include "tiles.cuh"
#include "ranking.cuh"
#include "sort.cuh"
#include "points.cuh"
#include "bounds.cuh"
#include "select.cuh"
#include "train.cuh"
