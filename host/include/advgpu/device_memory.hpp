// GPU memory for a caller that does not link CUDA itself. Neither call changes the thread's current
// device, or opens any device but the one named.
#pragma once

#include <cstddef>
#include <memory>

#include "advgpu/export.hpp"

namespace advgpu {

/// Allocates GPU memory that belongs to no context or stream, so that it can be handed to another
/// library. Releasing it waits for the whole device, since any stream may still be reading it.
ADVGPU_API std::shared_ptr<void> allocate_on_device(int device_index, std::size_t bytes);

/// Copies bytes on the legacy default stream, and waits for the copy. `to` and `from` may each be
/// host or device memory.
ADVGPU_API void copy_on_device(int device_index, void* to, const void* from, std::size_t bytes);

}  // namespace advgpu
