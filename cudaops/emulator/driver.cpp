// A libcuda.so.1 for tests, which runs the kernels' PTX on the host, once translate has made C++ of it.
// It needs x86-64 Linux.
//
// New memory is poisoned and ends at a guard page. A fault in a kernel becomes a lasting error
// of the next call that waits for the device, as on a card. It shows nothing of ptxas, of races
// between blocks, or of speed.
//
// EMULATED_DEVICES=0 leaves it without a device, EMULATED_MEMORY sets the device's bytes, and
// EMULATED_FAULT="N CODE" makes the Nth call after the variable changes fail with that code.
// EMULATED_COUNTS names a file, to which cuCtxGetDevice writes the work since it last did.

#include <cuda.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "instructions.h"

struct Kernel {
  void (*run)(void** arguments);
  unsigned mostThreads;
};

#include "translated.h"
#include "fibers.h"

#define EXPORT extern "C" __attribute__((visibility("default"))) CUresult

namespace {

std::mutex turn;
bool isStarted;
int theContext;
thread_local bool hasContext, isInKernel;
CUresult lastingError = CUDA_SUCCESS;
std::map<CUdeviceptr, size_t> allocations;
size_t usedBytes;
sigjmp_buf afterFault;
struct sigaction earlierHandlers[NSIG];

constexpr size_t page = 4096, guardBytes = 1 << 20;

size_t wholePages(size_t bytes) { return (bytes + page - 1) / page * page; }

size_t setting(const char* name, size_t usual) { return getenv(name) ? strtoull(getenv(name), nullptr, 10) : usual; }

size_t freeBytes() { return std::max(usedBytes, setting("EMULATED_MEMORY", 4ull << 30)) - usedBytes; }

CUresult plantedFault() {
  static std::string plan;
  static int calls;
  const char* wanted = getenv("EMULATED_FAULT");
  if (plan != (wanted ? wanted : "")) plan = wanted ? wanted : "", calls = 0;
  int at, code;
  return sscanf(plan.c_str(), "%d %d", &at, &code) == 2 && ++calls == at ? (CUresult)code : CUDA_SUCCESS;
}

CUresult contextFault() { return !isStarted ? CUDA_ERROR_NOT_INITIALIZED : hasContext ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

#define ENTER(...)                        \
  std::lock_guard<std::mutex> held(turn); \
  for (CUresult error : {__VA_ARGS__})    \
    if (error) return error

CUresult startFault() { return isStarted ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED; }

CUresult rangeFault(CUdeviceptr at, size_t bytes) {
  auto after = allocations.upper_bound(at);
  bool isInside = after != allocations.begin() && at + bytes <= std::prev(after)->first + std::prev(after)->second;
  return isInside ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void onSignal(int number, siginfo_t* info, void* context) {
  if (isInKernel) abortKernel(CUDA_ERROR_ILLEGAL_ADDRESS, number == SIGILL ? "an index beyond a shared array, or a misaligned access" : "an access outside its memory");
  earlierHandlers[number].sa_sigaction(number, info, context);
}

}  // namespace

static void abortKernel(CUresult error, const char* cause) {
  fprintf(stderr, "emulated driver: %s, in block %u, thread %u\n", cause, blockIdx.x, threadIdx.x);
  lastingError = error;
  siglongjmp(afterFault, 1);
}

EXPORT cuInit(unsigned) {
  ENTER(setting("EMULATED_DEVICES", 1) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
  for (int number : {SIGSEGV, SIGILL}) {
    struct sigaction action = {};
    action.sa_sigaction = onSignal, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    if (!isStarted) sigaction(number, &action, &earlierHandlers[number]);
  }
  isStarted = true;
  return CUDA_SUCCESS;
}

EXPORT cuGetErrorName(CUresult code, const char** name) {
  switch (code) {
#define ERROR_NAME(error) \
  case error:             \
    return *name = #error, CUDA_SUCCESS;
#include "errors.h"
    default:
      return *name = nullptr, CUDA_ERROR_INVALID_VALUE;
  }
}

EXPORT cuDeviceGet(CUdevice* device, int ordinal) {
  ENTER(startFault(), plantedFault(), ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS);
  return *device = 0, CUDA_SUCCESS;
}

EXPORT cuDeviceGetName(char* name, int size, CUdevice) {
  ENTER(startFault(), plantedFault());
  return snprintf(name, size, "emulated device"), CUDA_SUCCESS;
}

// Another PTX makes another card, so that a planted fault spoils no record of the sound one.
EXPORT cuDeviceGetUuid(CUuuid* id, CUdevice) {
  ENTER(startFault(), plantedFault());
  return memcpy(id, PTX_HASH, sizeof *id), CUDA_SUCCESS;
}

EXPORT cuDeviceGetUuid_v2(CUuuid* id, CUdevice device) { return cuDeviceGetUuid(id, device); }

EXPORT cuDriverGetVersion(int* version) { return *version = 12010, CUDA_SUCCESS; }

EXPORT cuDeviceGetCount(int* count) {
  ENTER(startFault(), plantedFault());
  return *count = 1, CUDA_SUCCESS;
}

EXPORT cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) {
  ENTER(startFault(), plantedFault());
  return *value = 1, CUDA_SUCCESS;
}

EXPORT cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  ENTER(startFault(), plantedFault());
  return *context = (CUcontext)&theContext, CUDA_SUCCESS;
}

EXPORT cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }

EXPORT cuCtxSetCurrent(CUcontext context) {
  ENTER(startFault(), plantedFault());
  return hasContext = context == (CUcontext)&theContext, CUDA_SUCCESS;
}

EXPORT cuCtxSynchronize() {
  ENTER(contextFault(), lastingError, plantedFault());
  return CUDA_SUCCESS;
}

EXPORT cuCtxGetDevice(CUdevice* device) {
  ENTER(contextFault());
  if (FILE* file = getenv("EMULATED_COUNTS") ? fopen(getenv("EMULATED_COUNTS"), "w") : nullptr) {
    fprintf(file, "%lu %lu %lu %lu\n", counts.launches, counts.copiedBytes, counts.float64Operations, counts.mostInALaunch);
    fclose(file);
    counts = {};
  }
  return *device = 0, CUDA_SUCCESS;
}

EXPORT cuModuleLoadData(CUmodule* module, const void*) {
  ENTER(contextFault(), plantedFault(), sharedSizes.size() < mostSharedVariables ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX);
  for (size_t i = 0; i < sharedSizes.size(); i++) sharedLimits[sharedAddress(i) >> sharedBits] = sharedAddress(i) + sharedSizes[i];
  return *module = (CUmodule)&kernels, CUDA_SUCCESS;
}

EXPORT cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  ENTER(contextFault(), plantedFault(), kernels.count(name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND);
  return *function = (CUfunction)&kernels.at(name), CUDA_SUCCESS;
}

EXPORT cuMemGetInfo(size_t* free, size_t* total) {
  ENTER(contextFault(), plantedFault());
  return *free = freeBytes(), *total = *free + usedBytes, CUDA_SUCCESS;
}

EXPORT cuMemAlloc(CUdeviceptr* at, size_t bytes) {
  ENTER(contextFault(), plantedFault(), bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE, bytes > freeBytes() ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
  size_t inner = wholePages(bytes);
  char* start = (char*)mmap(nullptr, inner + 2 * guardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start + guardBytes, inner, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
  memset(start + guardBytes, 0xff, inner);
  allocations[*at = (CUdeviceptr)start + guardBytes + inner - bytes] = bytes, usedBytes += bytes;
  return CUDA_SUCCESS;
}

EXPORT cuMemFree(CUdeviceptr at) {
  ENTER(contextFault(), allocations.count(at) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
  munmap((char*)(at / page * page) - guardBytes, wholePages(allocations[at]) + 2 * guardBytes);
  usedBytes -= allocations[at], allocations.erase(at);
  return plantedFault();
}

EXPORT cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  ENTER(contextFault(), lastingError, plantedFault(), rangeFault(to, bytes));
  counts.copiedBytes += bytes;
  return memcpy((void*)to, from, bytes), CUDA_SUCCESS;
}

EXPORT cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  ENTER(contextFault(), lastingError, plantedFault(), rangeFault(from, bytes));
  counts.copiedBytes += bytes;
  return memcpy(to, (void*)from, bytes), CUDA_SUCCESS;
}

EXPORT cuLaunchKernel(CUfunction function, unsigned blocks, unsigned gridY, unsigned gridZ, unsigned threads, unsigned blockY, unsigned blockZ,
                      unsigned sharedBytes, CUstream stream, void** slots, void**) {
  const Kernel& kernel = *(Kernel*)function;
  bool fits = blocks > 0 && blocks < 1u << 31 && threads > 0 && threads <= kernel.mostThreads;
  bool isEmulated = gridY * gridZ * blockY * blockZ == 1 && threads % fibers::warpSize == 0 && !sharedBytes && !stream;
  ENTER(contextFault(), plantedFault(), fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE, isEmulated ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED);
  std::function<void()> body = [&] { kernel.run(slots); };
  static uint64_t operationsBefore;  // static, since a fault jumps back here
  operationsBefore = counts.float64Operations;
  if (!lastingError && !sigsetjmp(afterFault, 1)) isInKernel = true, fibers::runGrid(blocks, threads, body);
  isInKernel = false;
  counts.launches++;
  counts.mostInALaunch = std::max(counts.mostInALaunch, counts.float64Operations - operationsBefore);
  return CUDA_SUCCESS;
}
