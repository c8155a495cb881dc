//go:build cuda

// gorgonia.org/cu calls cuInit as the program starts, and exits if that fails. These stand in front of the
// driver's calls, and put that start off until it is needed. So a program that never uses the GPU neither
// waits for the driver nor dies of it, and one that calls gorgonia.org/cu itself finds the driver started.

#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>

CUresult cuInit(unsigned int flags) {
  static int wasCalled;
  if (!wasCalled) {
    wasCalled = 1;
    return CUDA_SUCCESS;
  }
  CUresult (*real)(unsigned int) = dlsym(RTLD_NEXT, "cuInit");
  return real ? real(flags) : CUDA_ERROR_NOT_FOUND;
}

// The header may rename a call, so its name is quoted only once that has happened.
#define QUOTED(name) #name
#define STARTS_DRIVER(name, parameters, ...)                                \
  CUresult name parameters {                                                \
    CUresult error = cuInit(0);                                             \
    __typeof__(name)* real = dlsym(RTLD_NEXT, QUOTED(name));                \
    return error ? error : real ? real(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND; \
  }

// These are the calls of gorgonia.org/cu that need no context. Every other comes after one of them.
STARTS_DRIVER(cuDeviceGet, (CUdevice* device, int ordinal), device, ordinal)
STARTS_DRIVER(cuDeviceGetCount, (int* count), count)
STARTS_DRIVER(cuDeviceGetName, (char* name, int size, CUdevice device), name, size, device)
STARTS_DRIVER(cuDeviceGetUuid, (CUuuid* id, CUdevice device), id, device)
STARTS_DRIVER(cuDeviceTotalMem, (size_t* bytes, CUdevice device), bytes, device)
STARTS_DRIVER(cuDeviceGetAttribute, (int* value, CUdevice_attribute which, CUdevice device), value, which, device)
STARTS_DRIVER(cuDeviceGetP2PAttribute, (int* value, CUdevice_P2PAttribute which, CUdevice from, CUdevice to), value, which, from, to)
STARTS_DRIVER(cuDeviceCanAccessPeer, (int* can, CUdevice device, CUdevice peer), can, device, peer)
STARTS_DRIVER(cuDevicePrimaryCtxRetain, (CUcontext* context, CUdevice device), context, device)
STARTS_DRIVER(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned* flags, int* isActive), device, flags, isActive)
STARTS_DRIVER(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags), device, flags)
STARTS_DRIVER(cuDevicePrimaryCtxReset, (CUdevice device), device)
STARTS_DRIVER(cuCtxCreate, (CUcontext* context, unsigned flags, CUdevice device), context, flags, device)
STARTS_DRIVER(cuCtxGetCurrent, (CUcontext* context), context)
STARTS_DRIVER(cuGraphCreate, (CUgraph* graph, unsigned flags), graph, flags)
