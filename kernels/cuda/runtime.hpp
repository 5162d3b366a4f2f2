// The only way to the CUDA runtime and to CUB. Apart from open_device(), each call needs a
// DeviceScope around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kernels/cuda/packed.hpp"
#include "kernels/device.hpp"

namespace advgpu::kernels::cuda {

struct Stream {
  void* handle = nullptr;
};

namespace runtime {

/// Throws if the device is missing, busy or forbidden.
void open_device(int device);

/// Makes an open device current, and gives the thread its earlier driver context back at the end.
/// That is often none, and choosing device 0 in its place would open device 0.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  void* earlier_context_ = nullptr;
};

struct DeviceFacts {
  std::string name;
  std::uint32_t multiprocessors = 0;
};

DeviceFacts device_facts();
/// Returns text such as "9.0".
std::string compute_capability();

/// Names the current driver context. The number is never used again, even after a device's reset.
std::uint64_t context_id();

/// A stream that does not synchronise with the default one.
std::shared_ptr<void> make_stream();

/// Null if the device has too little memory.
void* allocate(std::size_t bytes, Stream stream);
void release(void* pointer, Stream stream) noexcept;
/// What allocate() can still have: the device's free memory, and what its pool holds unused.
std::size_t free_bytes();
bool is_device_address(const void* address);

void copy(const CopyJob& job, Stream stream);
void fill(void* pointer, unsigned char byte, std::size_t bytes, Stream stream);
/// `argument` points to the kernel's one argument.
void launch(const void* kernel, LaunchShape shape, void* argument, Stream stream);
void wait(Stream stream);
/// Whether all that was queued has run. It does not wait.
bool is_idle(Stream stream);
/// What is queued on `later` from now on waits for what is already queued on `earlier`.
void order_after(Stream later, Stream earlier);

/// Records what `work` puts on `stream` as an executable graph. Returns null if another thread
/// spoiled the recording, which a wait for the whole device does.
std::shared_ptr<void> capture(Stream stream, const std::function<void()>& work);
void launch_graph(const std::shared_ptr<void>& graph, Stream stream);

/// NVTX ranges on this thread, which nest. They do nothing unless a profiler is attached.
void begin_range(const char* name) noexcept;
void end_range() noexcept;

std::size_t sort_scratch_bytes(std::uint64_t count, int key_bits);
void sort(const SortJob& job, std::size_t scratch_bytes, Stream stream);

}  // namespace runtime
}  // namespace advgpu::kernels::cuda
