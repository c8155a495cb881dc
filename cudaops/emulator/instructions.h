// What the translated PTX is made of. Each thread of a block is a fiber, and each register a variable.

#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

struct Dimension {
  unsigned x;
};
static Dimension threadIdx, blockIdx, blockDim, gridDim;

static struct Counts {
  uint64_t launches, copiedBytes, float64Operations, mostInALaunch;
} counts;

[[noreturn]] static void abortKernel(CUresult error, const char* cause);

// exchange waits for the whole warp at the same line, and returns what each lane brought.
static const uint64_t* exchange(uint64_t value, unsigned mask, int line);
static void waitForBlock(int line);
// countInBlock waits likewise, and returns how many threads brought a vote.
static uint32_t countInBlock(bool vote, int line);

#define INLINE static inline __attribute__((always_inline))

// as reads a register as another type. Between a float and an integer that keeps the bits.
template <class To, class From>
INLINE To as(From value) {
  if constexpr (std::is_floating_point_v<To> == std::is_floating_point_v<From>) {
    return (To)value;
  } else if constexpr (std::is_floating_point_v<To>) {
    return __builtin_bit_cast(To, (std::conditional_t<sizeof(To) == 8, uint64_t, uint32_t>)value);
  } else {
    return (To) __builtin_bit_cast(std::conditional_t<sizeof(From) == 8, uint64_t, uint32_t>, value);
  }
}

template <class Register, class Value>
INLINE void set(Register& destination, Value value) {
  destination = as<Register>(value);
}

INLINE int64_t widen(int32_t value) { return value; }
INLINE uint64_t widen(uint32_t value) { return value; }
INLINE uint32_t widen(uint16_t value) { return value; }

// Both pass over a NaN.
template <class T>
INLINE T least(T a, T b) { return a < b || b != b ? a : b; }
template <class T>
INLINE T most(T a, T b) { return a > b || b != b ? a : b; }

template <class T>
INLINE T inverse(T value) { return ~value; }
INLINE bool inverse(bool value) { return !value; }

template <class T>
INLINE T shiftLeft(T value, uint32_t bits) { return bits < 8 * sizeof(T) ? value << bits : 0; }
template <class T>
INLINE T shiftRight(T value, uint32_t bits) { return bits < 8 * sizeof(T) ? value >> bits : value >> (8 * sizeof(T) - 1) >> 1; }

template <class T>
INLINE T extractBits(T value, uint32_t first, uint32_t count) {
  return shiftRight(shiftLeft(value, 8 * sizeof(T) - first - count), 8 * sizeof(T) - count);
}
template <class T>
INLINE T insertBits(T value, T into, uint32_t first, uint32_t count) {
  T mask = shiftLeft<T>(shiftLeft<T>(1, count) - 1, first);
  return (into & ~mask) | (shiftLeft(value, first) & mask);
}

template <class T>
INLINE uint32_t leadingZeros(T value) { return (value ? __builtin_clzll(value) : 64) - (64 - 8 * sizeof(T)); }

INLINE uint32_t reverseBits(uint32_t value) {
  uint32_t reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (value >> bit & 1) << (31 - bit);
  return reversed;
}

// Each digit of the selector picks one of eight bytes, or with its top bit that byte's sign.
INLINE uint32_t pickBytes(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t picked = 0;
  for (int i = 0; i < 4; i++, selector >>= 4) {
    int8_t byte = ((uint64_t)high << 32 | low) >> 8 * (selector & 7);
    picked |= (uint32_t)(uint8_t)(selector & 8 ? byte >> 7 : byte) << 8 * i;
  }
  return picked;
}

// Global memory is the host's, where a guard page ends each allocation.
INLINE void* global(uint64_t address, size_t bytes) {
  if (address % bytes) __builtin_trap();
  return (void*)address;
}

// A shared address holds the number of its variable, and a place in that.
constexpr int sharedBits = 16, mostSharedVariables = 128;
alignas(16) static char sharedMemory[mostSharedVariables << sharedBits];
static uint32_t sharedLimits[1 << (32 - sharedBits)];

constexpr uint32_t sharedAddress(int variable) { return (variable + 1) << sharedBits; }

INLINE void* shared(uint32_t address, size_t bytes) {
  if (address % bytes || address + bytes > sharedLimits[address >> sharedBits]) __builtin_trap();
  return sharedMemory + address;
}

template <class T>
INLINE T fetchAndAdd(void* address, T value) { return (*(T*)address += value) - value; }

INLINE uint32_t shuffle(unsigned mask, uint32_t value, unsigned source, unsigned lastLane, int line) {
  if (lastLane != 31) __builtin_trap();
  return exchange(value, mask, line)[source % 32];
}

INLINE uint32_t ballot(unsigned mask, bool vote, int line) {
  const uint64_t* votes = exchange(vote, mask, line);
  uint32_t bits = 0;
  for (int lane = 0; lane < 32; lane++) bits |= (uint32_t)votes[lane] << lane;
  return bits;
}
