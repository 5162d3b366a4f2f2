// kernels/cuda/runtime.hpp, simulated.
#include "kernels/cuda/runtime.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/faults.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/executor.hpp"

namespace advgpu::simulated {
namespace {

using Work = std::deque<std::function<void()>>;

struct StreamState {
  Work pending;
  Work* recording = nullptr;
  std::vector<void*> released;

  ~StreamState() {
    for (void* pointer : released) release_device(pointer);
  }
};

StreamState& state_of(kernels::cuda::Stream stream) {
  static StreamState default_stream;
  return stream.handle != nullptr ? *static_cast<StreamState*>(stream.handle) : default_stream;
}

void fail_if_due() {
  if (calls_before_fault() < 0) return;
  if (calls_before_fault()-- == 0) kernels::raise_device_error("an injected fault");
}

StreamState& unrecorded(kernels::cuda::Stream stream) {
  if (state_of(stream).recording != nullptr) {
    kernels::raise_device_error("an allocation, copy or wait while recording");
  }
  return state_of(stream);
}

void require_device(const void* address, std::size_t bytes) {
  if (!is_device_memory(address, bytes)) {
    kernels::raise_device_error("an address outside device memory");
  }
}

}  // namespace

long& calls_before_fault() {
  thread_local long calls = -1;
  return calls;
}

void enqueue(kernels::cuda::Stream stream, std::function<void()> work) {
  fail_if_due();
  StreamState& state = state_of(stream);
  (state.recording != nullptr ? *state.recording : state.pending).push_back(std::move(work));
}

}  // namespace advgpu::simulated

namespace advgpu::kernels {

CudaSupport cuda_support(int device) {
  return {"simulated", "simulated", 1, device == 0 ? "" : "there is no such device"};
}

namespace cuda::runtime {

using simulated::enqueue;

DeviceFacts device_facts(int /*device*/) { return {"simulated", 1}; }

DeviceScope::DeviceScope(int device) noexcept : previous_(device) {}
DeviceScope::~DeviceScope() { previous_ = -1; }

std::shared_ptr<void> make_stream() {
  simulated::fail_if_due();
  return std::make_shared<simulated::StreamState>();
}

void* allocate(std::size_t bytes, Stream stream) {
  simulated::unrecorded(stream);
  simulated::fail_if_due();
  return simulated::allocate_device(bytes);
}

void release(void* pointer, Stream stream) noexcept {
  auto& state = simulated::state_of(stream);
  state.released.push_back(pointer);
  state.pending.emplace_back([&state, pointer] {
    std::erase(state.released, pointer);
    simulated::release_device(pointer);
  });
}

std::size_t free_bytes() { return simulated::free_device_bytes(); }

void copy(const CopyJob& job, Stream stream) {
  simulated::unrecorded(stream);
  enqueue(stream, [job] { copy_on_host(job); });
}

void fill(void* pointer, unsigned char byte, std::size_t bytes, Stream stream) {
  simulated::require_device(pointer, bytes);
  enqueue(stream, [=] { std::memset(pointer, byte, bytes); });
}

void wait(Stream stream) {
  const simulated::DeviceAccess access;
  for (const auto& work : std::exchange(simulated::unrecorded(stream).pending, {})) work();
  simulated::fail_if_due();  // As on a card, nothing is still running when a wait fails.
}

std::shared_ptr<void> capture(Stream stream, const std::function<void()>& work) {
  if (stream.handle == nullptr) raise_device_error("the default stream cannot be captured");
  simulated::fail_if_due();
  auto graph = std::make_shared<simulated::Work>();
  simulated::StreamState& state = simulated::unrecorded(stream);
  state.recording = graph.get();
  try {
    work();
  } catch (...) {
    state.recording = nullptr;
    throw;
  }
  state.recording = nullptr;
  return graph;
}

void launch_graph(const std::shared_ptr<void>& graph, Stream stream) {
  for (const auto& work : *static_cast<simulated::Work*>(graph.get())) enqueue(stream, work);
}

void begin_range(const char* /*name*/) noexcept {}
void end_range() noexcept {}

std::size_t sort_scratch_bytes(std::uint64_t count, int /*key_bits*/) { return 8 * count + 256; }

void sort(const SortJob& job, std::size_t scratch_bytes, Stream stream) {
  simulated::require_device(job.scratch, scratch_bytes);
  for (const void* words : std::initializer_list<const void*>{job.keys, job.values, job.sorted_keys,
                                                              job.sorted_values}) {
    simulated::require_device(words, job.count * sizeof(std::uint32_t));
  }
  enqueue(stream, [=] {
    const std::uint64_t mask = (std::uint64_t{1} << job.key_bits) - 1;
    std::vector<std::uint64_t> order(job.count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint64_t i) { return job.keys[i] & mask; });
    for (std::uint64_t i = 0; i < job.count; ++i) {
      job.sorted_keys[i] = job.keys[order[i]];
      std::memcpy(job.sorted_values + i, job.values + order[i], sizeof(std::uint32_t));
    }
    std::memset(job.scratch, 0xFF, scratch_bytes);
  });
}

}  // namespace cuda::runtime
}  // namespace advgpu::kernels
