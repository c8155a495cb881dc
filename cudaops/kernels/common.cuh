// What all kernels share.

#include <float.h>
#include <math.h>

typedef long long i64;

#define KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#define DEVICE __device__ __forceinline__

constexpr int blockThreads = 256;
constexpr int lanes = 32;
constexpr int blockWarps = blockThreads / lanes;
constexpr unsigned allLanes = 0xffffffff;

// Array is a pointer in a struct. Once the compiler knows that it is to global memory,
// it may start loads ahead of stores to shared memory.
template <class T>
struct Array {
  T* first;
  __device__ operator T*() const {
    __builtin_assume(__isGlobal(first));
    return first;
  }
  __device__ bool exists() const { return first != nullptr; }
};

DEVICE i64 threadNumber() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

DEVICE i64 warpNumber() { return threadNumber() / lanes; }

DEVICE int lane() { return threadIdx.x % lanes; }

DEVICE i64 smaller(i64 a, i64 b) { return a < b ? a : b; }

DEVICE i64 divideUp(i64 count, i64 size) { return (count + size - 1) / size; }

// acrossWarp folds term(j) for each j below count, in no fixed order, and gives every lane the result.
template <class Term, class Fold>
DEVICE double acrossWarp(int count, Term term, Fold fold) {
  double own = 0;
#pragma unroll 4
  for (int j = lane(); j < count; j += lanes) own = fold(own, term(j));
  for (int step = lanes / 2; step > 0; step /= 2) own = fold(own, __shfl_xor_sync(allLanes, own, step));
  return own;
}

template <class Term>
DEVICE double warpSum(int count, Term term) {
  return acrossWarp(count, term, [](double a, double b) { return a + b; });
}
