// Stands for the CUDA back end in a build without it.
#include "kernels/backend.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/faults.hpp"

namespace advgpu::kernels {

CudaSupport cuda_support(int /*device*/) { return {.problem = "this build has no CUDA"}; }

// NOLINTBEGIN(performance-unnecessary-value-param)
std::unique_ptr<Backend> make_cuda_backend(int device, std::optional<void*> /*stream*/,
                                           MemoryHook /*hook*/) {
  raise_device_error(cuda_support(device).problem);
}
// NOLINTEND(performance-unnecessary-value-param)

std::shared_ptr<void> allocate_unowned(int device, std::size_t /*bytes*/) {
  raise_device_error(cuda_support(device).problem);
}

void copy_unowned(int device, const CopyJob& /*job*/) {
  raise_device_error(cuda_support(device).problem);
}

cuda::LaunchPolicy& cuda::launch_policy(Backend& /*backend*/) {
  raise_device_error(cuda_support(0).problem);
}

}  // namespace advgpu::kernels
