// The only way to the CUDA runtime and to the vendor libraries. The tests supply a second
// implementation, which simulates them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "kernels/backend.hpp"

namespace advgpu::kernels::cuda {

struct Stream {
  void* handle = nullptr;
};

namespace runtime {

struct DeviceFacts {
  std::string name;
  std::uint32_t multiprocessors = 0;
};

/// Also opens the device, and so throws if it is busy or forbidden. Call it within its scope.
DeviceFacts device_facts(int device);

/// Makes a device current, and puts the caller's back at the end of the scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = -1;
};

/// A stream that does not synchronise with the default one.
std::shared_ptr<void> make_stream();

/// Null if the device has too little memory.
void* allocate(std::size_t bytes, Stream stream);
void release(void* pointer, Stream stream) noexcept;
std::size_t free_bytes();

void copy(const CopyJob& job, Stream stream);
void fill(void* pointer, unsigned char byte, std::size_t bytes, Stream stream);
void wait(Stream stream);

/// Records what `work` puts on `stream` as an executable graph.
std::shared_ptr<void> capture(Stream stream, const std::function<void()>& work);
void launch_graph(const std::shared_ptr<void>& graph, Stream stream);

/// NVTX ranges on this thread, which nest. They do nothing unless a profiler is attached.
void begin_range(const char* name) noexcept;
void end_range() noexcept;

std::size_t sort_scratch_bytes(std::uint64_t count, int key_bits);
void sort(const SortJob& job, std::size_t scratch_bytes, Stream stream);

}  // namespace runtime
}  // namespace advgpu::kernels::cuda
