#include <fmt/format.h>

#include <utility>

#include "advgpu/errors.hpp"
#include "kernels/cuda/launchers.hpp"

namespace advgpu::kernels::cuda {
namespace {

using runtime::DeviceScope;

class CudaBackend final : public Backend {
 public:
  CudaBackend(int device, std::optional<void*> stream, MemoryHook hook) : hook_(std::move(hook)) {
    runtime::open_device(device);
    const DeviceScope scope(device);
    const runtime::DeviceFacts facts = runtime::device_facts();
    name_ = fmt::format("cuda:{} ({})", device, facts.name);
    if (!stream) own_stream_ = runtime::make_stream();
    side_stream_ = runtime::make_stream();
    queue_ = {device, facts.multiprocessors, {stream.value_or(own_stream_.get())}};
  }

  bool is_device() const override { return true; }
  std::string name() const override { return name_; }

  std::uint64_t round_walks() const override { return queue_.policy.round_walks; }
  Queue& queue() { return queue_; }

  void* allocate(std::size_t bytes) override {
    const DeviceScope scope(queue_.device);
    void* pointer = hook_.allocate ? hook_.allocate(bytes, queue_.stream.handle)
                                   : runtime::allocate(bytes, queue_.stream);
    if (pointer == nullptr) {
      throw OutOfMemory(fmt::format("cannot allocate {} bytes on {}, which has {} free", bytes,
                                    name_, runtime::free_bytes()));
    }
    return pointer;
  }

  void release(void* pointer, std::size_t bytes) noexcept override {
    const DeviceScope scope(queue_.device);
    hook_.release ? hook_.release(pointer, bytes, queue_.stream.handle)
                  : runtime::release(pointer, queue_.stream);
  }

  bool has_memory_hook() const override { return static_cast<bool>(hook_.allocate); }

  // Released memory counts as used until the stream has reached its release.
  std::uint64_t free_device_bytes() override {
    const DeviceScope scope(queue_.device);
    runtime::wait(queue_.stream);
    return runtime::free_bytes();
  }

  void copy(const CopyJob& job) override {
    const LaunchScope scope(queue_, "copy");
    runtime::copy(job, queue_.stream);
    runtime::wait(queue_.stream);
  }

  void fill(void* pointer, unsigned char byte, std::size_t bytes) override {
    const DeviceScope scope(queue_.device);
    runtime::fill(pointer, byte, bytes, queue_.stream);
  }

  void wait() override {
    const DeviceScope scope(queue_.device);
    runtime::wait(queue_.stream);
  }

  void* use_stream(void* stream) override { return std::exchange(queue_.stream.handle, stream); }

  bool is_device_address(const void* address) const override {
    const DeviceScope scope(queue_.device);
    return runtime::is_device_address(address);
  }

  void begin_phase(const char* name) override { runtime::begin_range(name); }
  void end_phase() override { runtime::end_range(); }

  // It records on the side stream, since the caller's may be one that cannot be captured.
  std::function<void()> record(std::function<void()> work) override {
    const LaunchScope scope(queue_, "record");
    std::shared_ptr<void> graph;
    on_side_stream([&] { graph = runtime::capture(queue_.stream, work); });
    if (!graph) return work;
    return [this, graph] {
      const DeviceScope replay_scope(queue_.device);
      runtime::launch_graph(graph, queue_.stream);
    };
  }

  bool overlaps_rounds() const override { return queue_.policy.overlap_rounds != 0; }

  void overlap(const std::function<void()>& first, const std::function<void()>& second) override {
    const DeviceScope scope(queue_.device);
    const Stream side{side_stream_.get()};
    runtime::order_after(side, queue_.stream);
    try {
      first();
      on_side_stream(second);
      runtime::order_after(queue_.stream, side);
    } catch (...) {
      runtime::wait(side);  // The caller is about to release what that stream may still use.
      throw;
    }
  }

  std::size_t sort_scratch_bytes(std::uint64_t count, int key_bits) const override {
    const DeviceScope scope(queue_.device);
    return runtime::sort_scratch_bytes(count, key_bits);
  }

  void sort(const SortJob& job) override {
    if (job.count == 0) return;
    const LaunchScope scope(queue_, "sort");
    runtime::sort(job, sort_scratch_bytes(job.count, job.key_bits), queue_.stream);
  }

 private:
  const Families& families() const override { return families_; }

  void on_side_stream(const std::function<void()>& work) {
    const Stream main = std::exchange(queue_.stream, Stream{side_stream_.get()});
    try {
      work();
    } catch (...) {
      queue_.stream = main;
      throw;
    }
    queue_.stream = main;
  }

  MemoryHook hook_;
  std::string name_;
  std::shared_ptr<void> own_stream_;
  std::shared_ptr<void> side_stream_;
  Queue queue_;
  Families families_ = make_families(queue_);
};

}  // namespace

LaunchPolicy& launch_policy(Backend& backend) {
  return dynamic_cast<CudaBackend&>(backend).queue().policy;
}

const Queue& queue_of(Backend& backend) { return dynamic_cast<CudaBackend&>(backend).queue(); }

}  // namespace advgpu::kernels::cuda

namespace advgpu::kernels {

std::unique_ptr<Backend> make_cuda_backend(int device, std::optional<void*> stream,
                                           MemoryHook hook) {
  return std::make_unique<cuda::CudaBackend>(device, stream, std::move(hook));
}

}  // namespace advgpu::kernels
