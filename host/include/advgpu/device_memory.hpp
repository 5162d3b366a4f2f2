// GPU memory for a caller that does not link CUDA itself. Neither call changes the thread's current
// device, or opens any device but the one named.
#pragma once

#include <cstddef>
#include <memory>

#include "advgpu/export.hpp"

namespace advgpu {

/// The memory belongs to no context or stream, so it can be handed to another library. Releasing it
/// waits for the whole device, since any stream may still read it.
ADVGPU_API std::shared_ptr<void> allocate_on_device(int device_index, std::size_t bytes);

/// Either end may be host or device memory. It runs on the legacy default stream, and waits.
ADVGPU_API void copy_on_device(int device_index, void* to, const void* from, std::size_t bytes);

}  // namespace advgpu
