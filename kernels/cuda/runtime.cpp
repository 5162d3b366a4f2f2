#include "kernels/cuda/runtime.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include "kernels/cuda/check.cuh"

namespace advgpu::kernels {
namespace {

std::string version_text(int version) {
  return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, name, device), "to describe the device");
  return value;
}

/// Keeps the library's ranges apart from the program's own.
nvtxDomainHandle_t range_domain() {
  static const nvtxDomainHandle_t domain = nvtxDomainCreateA("advgpu");
  return domain;
}

}  // namespace

CudaSupport cuda_support(int device) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  CudaSupport support{.build = version_text(CUDART_VERSION), .driver = version_text(driver)};
  if (driver == 0) {
    support.problem = "there is no NVIDIA driver";
  } else if (const cudaError_t status = cudaGetDeviceCount(&support.devices);
             status != cudaSuccess) {
    cudaGetLastError();
    support.devices = 0;
    support.problem = cudaGetErrorString(status);
  } else if (device < 0 || device >= support.devices) {
    support.problem = fmt::format("there is no device {}; there are {}", device, support.devices);
  } else if (attribute(cudaDevAttrComputeCapabilityMajor, device) < 8) {
    support.problem = fmt::format("device {} is older than compute capability 8.0", device);
  } else if (attribute(cudaDevAttrMemoryPoolsSupported, device) == 0) {
    support.problem = fmt::format("device {} has no stream-ordered allocator", device);
  }
  return support;
}

namespace cuda::runtime {

DeviceFacts device_facts(int device) {
  check(cudaSetDevice(device), "to open the device");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "to describe the device");
  return {properties.name, static_cast<std::uint32_t>(properties.multiProcessorCount)};
}

// device_facts() has reported a device that cannot be opened.
DeviceScope::DeviceScope(int device) noexcept {
  int current = device;
  cudaGetDevice(&current);
  if (current != device && cudaSetDevice(device) == cudaSuccess) previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

std::shared_ptr<void> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to make a stream");
  return {stream, cudaStreamDestroy};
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
  return free;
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

void wait(Stream stream) { check(cudaStreamSynchronize(native(stream)), "while running"); }

std::shared_ptr<void> capture(Stream stream, const std::function<void()>& work) {
  // Relaxed mode leaves the program's other threads free to call CUDA meanwhile, and lets cuBLAS
  // and cuSPARSE set themselves up in their first product, which is a recorded one.
  check(cudaStreamBeginCapture(native(stream), cudaStreamCaptureModeRelaxed), "to record");
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(native(stream), &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(native(stream), &graph), "to record");
  const std::shared_ptr<void> owner(graph, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "to prepare a graph");
  return {executable, cudaGraphExecDestroy};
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
