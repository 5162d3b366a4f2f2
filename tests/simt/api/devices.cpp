// Errors, devices and contexts.
#include <cuda.h>

#include <cstring>
#include <mutex>

#include "tests/simt/api/calls.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"

namespace advgpu::simulated {
namespace {

struct ThreadState {
  CUcontext context = nullptr;
  int runtime_device = 0;  ///< That the runtime opens if a call finds no context.
  char cause[512] = "";    ///< Plain, since a static object's destructor may still call CUDA.
};

thread_local ThreadState this_thread;

void bind(int device) {
  static CUctx_st primary_contexts[kDevices] = {{0}, {1}};
  require(device >= 0 && device < kDevices, "invalid device ordinal", cudaErrorInvalidDevice);
  require(!has_fault("busy") && !has_fault("prohibited"), "the device is busy or unavailable",
          cudaErrorDevicesUnavailable);
  ++counts().bindings.at(device);
  this_thread.context = &primary_contexts[device];
  this_thread.runtime_device = device;
}

}  // namespace

void require(bool holds, const char* rule, cudaError_t code) {
  if (!holds) throw Refusal{code, rule};
}

void require_device_memory(const void* address, std::size_t bytes) {
  require(is_device_memory(address, bytes), "an address outside device memory");
}

void fail_if_due() {
  if (calls_before_fault() < 0) return;
  require(calls_before_fault()-- != 0, "an injected fault", cudaErrorUnknown);
}

cudaError_t answer(const std::function<void()>& body) {
  return answer_surely([&] {
    require(!card_is_lost(), "an illegal memory access was met", cudaErrorIllegalAddress);
    fail_if_due();
    body();
  });
}

cudaError_t answer_surely(const std::function<void()>& body) {
  static std::recursive_mutex mutex;
  const std::scoped_lock lock(mutex);
  try {
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    this_thread.cause[refusal.cause.copy(this_thread.cause, sizeof(this_thread.cause) - 1)] = '\0';
    return refusal.code;
  }
}

const char* latest_cause() { return this_thread.cause; }

bool& card_is_lost() {
  static bool lost = false;
  return lost;
}

int bound_device() {
  if (this_thread.context == nullptr) bind(this_thread.runtime_device);
  return this_thread.context->device;
}

}  // namespace advgpu::simulated

using namespace advgpu::simulated;

const char* cudaGetErrorString(cudaError_t /*error*/) { return latest_cause(); }
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return answer_surely([&] {
    require(!has_fault("no-card"), "no CUDA-capable device is detected", cudaErrorNoDevice);
    require(!has_fault("old-driver"), "the driver is too old for the runtime",
            cudaErrorInsufficientDriver);
    *count = kDevices;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int /*device*/) {
  const int mode = has_fault("prohibited") ? cudaComputeModeProhibited : cudaComputeModeDefault;
  *value = name == cudaDevAttrComputeCapabilityMajor ? 9
           : name == cudaDevAttrComputeMode          ? mode
                                                     : 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return answer([&] { *properties = {"simulated", 1}; });
}

cudaError_t cudaGetDevice(int* device) {
  *device =
      this_thread.context != nullptr ? this_thread.context->device : this_thread.runtime_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return answer_surely([&] { bind(device); });
}

cudaError_t cudaDeviceSynchronize() {
  return answer([] { synchronize_device(bound_device()); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = this_thread.context;
  return CUDA_SUCCESS;
}

// The runtime of the library is its own copy, so it is not told what the program's copy chose. To
// be strict, it forgets its device with the context.
CUresult cuCtxSetCurrent(CUcontext context) {
  this_thread.context = context;
  this_thread.runtime_device = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (context == nullptr) context = this_thread.context;
  *id = reinterpret_cast<std::uintptr_t>(context);
  return context != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}
