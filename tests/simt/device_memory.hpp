// The simulated device's memory. The host faults if it touches any outside a kernel or a copy.
#pragma once

#include <cstddef>

namespace advgpu::simulated {

inline constexpr std::size_t kDeviceBytes = std::size_t{40} << 30;

/// Null if the device is full. It starts as 0xFF bytes, which are NaN and no node.
void* allocate_device(std::size_t bytes);
/// Returns its size.
std::size_t release_device(void* pointer);
bool is_device_memory(const void* address, std::size_t bytes);
std::size_t free_device_bytes();

/// Opens the device's memory for a scope, to one host thread at a time.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

}  // namespace advgpu::simulated
