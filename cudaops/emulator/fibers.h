// Runs a grid, a block at a time, in the orders that best show a missing barrier: blocks and warps
// are shuffled, a warp runs as far as it can before the next one starts, and so does each lane.

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

// switchStack saves the registers that a call must keep, and goes on from another stack.
extern "C" __attribute__((visibility("hidden"))) void switchStack(void** from, void* to);
asm(R"(
  .text
  .type switchStack, @function
switchStack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace fibers {

constexpr int warpSize = 32, mostThreads = 1024;
// Not a power of two, or all stacks would compete for the same cache lines.
constexpr size_t stackBytes = 32 * 1024 + 320;

enum Wait { Exited, ForWarp, ForBlock };

struct Stop {
  Wait wait;
  int line;
  bool operator!=(Stop other) const { return wait != other.wait || line != other.line; }
};

alignas(64) static char stacks[mostThreads][stackBytes];
static void *resumeAt[mostThreads], *scheduler;
static Stop stops[mostThreads];
static const std::function<void()>* kernel;
static std::minstd_rand orders(1);

// The warp that is running: its lanes take turns in the order turn ^ scramble.
static unsigned firstThread, turn, scramble, exchanges;
static uint64_t brought[2][warpSize];
static uint32_t votes, votesAtLastBarrier;

static void* threadOfTurn() { return resumeAt[threadIdx.x = firstThread + (turn ^ scramble)]; }

static void stop(Wait wait, int line) {
  unsigned thread = threadIdx.x;
  stops[thread] = {wait, line};
  switchStack(&resumeAt[thread], ++turn < warpSize ? threadOfTurn() : scheduler);
}

static void runThread() {
  (*kernel)();
  stop(Exited, 0);
}

// runWarp returns once all its lanes have exited or wait for the block.
static Stop runWarp(unsigned warp) {
  for (firstThread = warp * warpSize;; exchanges++) {
    turn = 0, scramble = orders() % warpSize;
    switchStack(&scheduler, threadOfTurn());
    for (unsigned lane = 1; lane < warpSize; lane++) {
      if (stops[firstThread + lane] != stops[firstThread]) abortKernel(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a warp diverged at a collective");
    }
    if (stops[firstThread].wait != ForWarp) return stops[firstThread];
  }
}

static void runBlock(std::vector<unsigned>& warps) {
  for (size_t i = 0; i < sharedSizes.size(); i++) memset(sharedMemory + sharedAddress(i), 0xff, sharedSizes[i]);
  for (unsigned thread = 0; thread < blockDim.x; thread++) {
    void** top = (void**)(stacks[thread] + stackBytes);
    top[-1] = nullptr, top[-2] = (void*)runThread;
    resumeAt[thread] = top - 8;
  }
  for (Stop first = {ForBlock, 0}; first.wait != Exited;) {
    votesAtLastBarrier = std::exchange(votes, 0);
    std::shuffle(warps.begin(), warps.end(), orders);
    first = runWarp(warps[0]);
    for (size_t i = 1; i < warps.size(); i++) {
      if (runWarp(warps[i]) != first) abortKernel(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a block diverged at a barrier");
    }
  }
}

static void runGrid(unsigned blocks, unsigned threads, const std::function<void()>& body) {
  static std::vector<unsigned> order, warps;  // static, since a fault skips destructors
  kernel = &body, gridDim.x = blocks, blockDim.x = threads;
  order.resize(blocks), warps.resize(threads / warpSize);
  std::iota(order.begin(), order.end(), 0), std::iota(warps.begin(), warps.end(), 0);
  std::shuffle(order.begin(), order.end(), orders);
  for (unsigned block : order) blockIdx.x = block, runBlock(warps);
}

}  // namespace fibers

static const uint64_t* exchange(uint64_t value, unsigned mask, int line) {
  if (mask != ~0u) abortKernel(CUDA_ERROR_NOT_SUPPORTED, "a collective of part of a warp");
  uint64_t* values = fibers::brought[fibers::exchanges % 2];
  values[threadIdx.x % 32] = value;
  fibers::stop(fibers::ForWarp, line);
  return values;
}

static void waitForBlock(int line) { fibers::stop(fibers::ForBlock, line); }

static uint32_t countInBlock(bool vote, int line) {
  fibers::votes += vote;
  waitForBlock(line);
  return fibers::votesAtLastBarrier;
}
