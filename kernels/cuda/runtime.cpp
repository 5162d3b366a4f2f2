#include "kernels/cuda/runtime.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <exception>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/shared_library.hpp"

namespace advgpu::kernels {
namespace {

std::string version_text(int version) {
  return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// The runtime cannot say that a thread has no context, so these calls go to the driver.
struct Driver {
  cuda::SharedLibrary library{"cuda", 1};
  ADVGPU_IMPORT(cuCtxGetCurrent);
  ADVGPU_IMPORT(cuCtxGetId);
  ADVGPU_IMPORT(cuCtxSetCurrent);
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

/// Empty if the device can be used.
std::string device_problem(int device) {
  cudaError_t status = cudaSuccess;
  const auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    if (status == cudaSuccess) status = cudaDeviceGetAttribute(&value, name, device);
    return value;
  };
  const int major = attribute(cudaDevAttrComputeCapabilityMajor);
  const int has_pools = attribute(cudaDevAttrMemoryPoolsSupported);
  const int mode = attribute(cudaDevAttrComputeMode);
  const char* problem = status != cudaSuccess               ? "does not answer"
                        : major < 8                         ? "is older than compute capability 8.0"
                        : has_pools == 0                    ? "has no stream-ordered allocator"
                        : mode == cudaComputeModeProhibited ? "is in the prohibited compute mode"
                                                            : nullptr;
  return problem != nullptr ? fmt::format("device {} {}", device, problem) : "";
}

int current_device() {
  int device = 0;
  cuda::check(cudaGetDevice(&device), "to name the device");
  return device;
}

/// The handle is destroyed with its device current, since a call with none would open device 0.
template <typename Handle>
std::shared_ptr<void> owned(Handle handle, cudaError_t (*destroy)(Handle)) {
  return {handle, [destroy, device = current_device()](Handle doomed) {
            const cuda::runtime::DeviceScope scope(device);
            destroy(doomed);
          }};
}

/// Keeps the library's ranges apart from the program's own.
nvtxDomainHandle_t range_domain() {
  static auto* const domain = nvtxDomainCreateA("advgpu");
  return domain;
}

}  // namespace

CudaSupport cuda_support(int device) {
  int newest = 0;
  cudaDriverGetVersion(&newest);
  CudaSupport support{.build = version_text(CUDART_VERSION), .driver = version_text(newest)};
  if (newest == 0) {
    support.problem = "there is no NVIDIA driver";
    return support;
  }
  const cudaError_t status = cudaGetDeviceCount(&support.devices);
  support.has_gpu = status != cudaErrorNoDevice;
  if (status != cudaSuccess) {
    support.devices = 0;
    support.problem = cudaGetErrorString(status);
  } else if (device < 0 || device >= support.devices) {
    support.problem = fmt::format("there is no device {}; there are {}", device, support.devices);
  } else {
    support.problem = device_problem(device);
  }
  cudaGetLastError();
  return support;
}

std::shared_ptr<void> allocate_unowned(int device, std::size_t bytes) {
  cuda::runtime::open_device(device);
  const cuda::runtime::DeviceScope scope(device);
  void* pointer = nullptr;
  cuda::check(cudaMalloc(&pointer, bytes), "to allocate");
  return owned(pointer, cudaFree);
}

void copy_unowned(int device, const CopyJob& job) {
  cuda::runtime::open_device(device);
  const cuda::runtime::DeviceScope scope(device);
  cuda::runtime::copy(job, {});
  cuda::runtime::wait({});
}

namespace cuda::runtime {

void open_device(int device) {
  if (const std::string problem = cuda_support(device).problem; !problem.empty()) {
    throw DeviceError(problem);
  }
  driver();  // A scope cannot report that the driver's library is missing.
  const DeviceScope scope(device);
  check(cudaSetDevice(device), "to open the device");
}

DeviceFacts device_facts() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, current_device()), "to describe the device");
  return {properties.name, static_cast<std::uint32_t>(properties.multiProcessorCount)};
}

std::string compute_capability() {
  const auto attribute = [](cudaDeviceAttr name) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, current_device()), "to describe the device");
    return value;
  };
  return fmt::format("{}.{}", attribute(cudaDevAttrComputeCapabilityMajor),
                     attribute(cudaDevAttrComputeCapabilityMinor));
}

// NOLINTBEGIN(bugprone-exception-escape): open_device() has loaded the driver.
DeviceScope::DeviceScope(int device) noexcept {
  CUcontext earlier = nullptr;
  driver().cuCtxGetCurrent(&earlier);
  earlier_context_ = earlier;
  cudaSetDevice(device);
}

DeviceScope::~DeviceScope() { driver().cuCtxSetCurrent(static_cast<CUcontext>(earlier_context_)); }
// NOLINTEND(bugprone-exception-escape)

std::uint64_t context_id() {
  unsigned long long id = 0;
  if (driver().cuCtxGetId(nullptr, &id) != CUDA_SUCCESS) {
    throw DeviceError("CUDA failed to name its context");
  }
  return id;
}

std::shared_ptr<void> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to make a stream");
  return owned(stream, cudaStreamDestroy);
}

void* allocate(std::size_t bytes, Stream stream) {
  void* pointer = nullptr;
  const cudaError_t status = cudaMallocAsync(&pointer, bytes, native(stream));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "to allocate");
  return pointer;
}

void release(void* pointer, Stream stream) noexcept { cudaFreeAsync(pointer, native(stream)); }

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "to report free memory");
  // The pool is the whole program's, which may have told it to keep what is released.
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetMemPool(&pool, current_device()), "to report free memory");
  const auto pool_bytes = [pool](cudaMemPoolAttr name) {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, name, &bytes), "to report free memory");
    return bytes;
  };
  const std::uint64_t reserved = pool_bytes(cudaMemPoolAttrReservedMemCurrent);
  return free + reserved - lesser(pool_bytes(cudaMemPoolAttrUsedMemCurrent), reserved);
}

bool is_device_address(const void* address) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) cudaGetLastError();
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

void copy(const CopyJob& job, Stream stream) {
  // A 2-D copy limits the pitch, so dense data goes as one run.
  if (job.to_pitch == job.row_bytes && job.from_pitch == job.row_bytes) {
    check(cudaMemcpyAsync(job.to, job.from, job.row_bytes * job.rows, cudaMemcpyDefault,
                          native(stream)),
          "to copy");
  } else {
    check(cudaMemcpy2DAsync(job.to, job.to_pitch, job.from, job.from_pitch, job.row_bytes, job.rows,
                            cudaMemcpyDefault, native(stream)),
          "to copy");
  }
}

void fill(void* pointer, unsigned char byte, std::size_t bytes, Stream stream) {
  check(cudaMemsetAsync(pointer, byte, bytes, native(stream)), "to fill memory");
}

void launch(const void* kernel, LaunchShape shape, void* argument, Stream stream) {
  if (shape.blocks == 0) return;
  if (shape.blocks > 0x7FFFFFFF) throw DeviceError("a launch has too many blocks");
  if (shape.shared_bytes > 48 * 1024) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shape.shared_bytes)),
          "to reserve shared memory");
  }
  check(cudaLaunchKernel(kernel, dim3{static_cast<unsigned>(shape.blocks)}, dim3{shape.threads},
                         &argument, shape.shared_bytes, native(stream)),
        "to launch a kernel");
}

void wait(Stream stream) { check(cudaStreamSynchronize(native(stream)), "while running"); }

bool is_idle(Stream stream) {
  const cudaError_t status = cudaStreamQuery(native(stream));
  if (status == cudaErrorNotReady) {
    cudaGetLastError();  // Thrust would take it for a fault of its next launch.
    return false;
  }
  check(status, "while running");
  return true;
}

void order_after(Stream later, Stream earlier) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to make an event");
  const std::shared_ptr<void> owner = owned(event, cudaEventDestroy);
  check(cudaEventRecord(event, native(earlier)), "to order two streams");
  check(cudaStreamWaitEvent(native(later), event, 0), "to order two streams");
}

std::shared_ptr<void> capture(Stream stream, const std::function<void()>& work) {
  // Relaxed mode leaves the program's other threads free to call CUDA meanwhile.
  check(cudaStreamBeginCapture(native(stream), cudaStreamCaptureModeRelaxed), "to record");
  std::exception_ptr fault;
  try {
    work();
  } catch (...) {
    fault = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(native(stream), &graph);
  cudaGetLastError();
  // Each call fails once a recording is spoiled, so that outranks the work's own fault.
  if (status == cudaErrorStreamCaptureInvalidated) return nullptr;
  const std::shared_ptr<void> owner = graph != nullptr ? owned(graph, cudaGraphDestroy) : nullptr;
  if (fault) std::rethrow_exception(fault);
  check(status, "to record");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "to prepare a graph");
  return owned(executable, cudaGraphExecDestroy);
}

void launch_graph(const std::shared_ptr<void>& graph, Stream stream) {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph.get()), native(stream)),
        "to launch a graph");
}

void begin_range(const char* name) noexcept {
  const nvtxEventAttributes_t range{.version = NVTX_VERSION,
                                    .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                    .message = {.ascii = name}};
  nvtxDomainRangePushEx(range_domain(), &range);
}

void end_range() noexcept { nvtxDomainRangePop(range_domain()); }

}  // namespace cuda::runtime
}  // namespace advgpu::kernels
