// Stands for the CUDA back end in a build without it.
#include "advgpu/errors.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/device.hpp"
#include "kernels/link.hpp"

namespace advgpu::kernels {

CudaSupport cuda_support(int /*device*/) { return {.problem = "this build has no CUDA"}; }

// NOLINTBEGIN(performance-unnecessary-value-param)
std::unique_ptr<Backend> make_cuda_backend(int device, std::optional<void*> /*stream*/,
                                           MemoryHook /*hook*/) {
  throw DeviceError(cuda_support(device).problem);
}
// NOLINTEND(performance-unnecessary-value-param)

std::shared_ptr<void> allocate_unowned(int device, std::size_t /*bytes*/) {
  throw DeviceError(cuda_support(device).problem);
}

void copy_unowned(int device, const CopyJob& /*job*/) {
  throw DeviceError(cuda_support(device).problem);
}

std::string prepare_device_link(Backend& /*backend*/, bool /*is_first*/) {
  throw DeviceError(cuda_support(0).problem);
}

std::unique_ptr<Link> make_device_link(Backend& /*backend*/, const std::string& /*id*/,
                                       int /*index*/, int /*count*/) {
  throw DeviceError(cuda_support(0).problem);
}

cuda::LaunchPolicy& cuda::launch_policy(Backend& /*backend*/) {
  throw DeviceError(cuda_support(0).problem);
}

}  // namespace advgpu::kernels
