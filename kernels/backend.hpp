// The operations that training is written against. Pointers are to the back end's own memory.
// Work runs in the order of the calls, and may still be running when a call returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kernels/element_ops.hpp"
#include "kernels/math/pair_step.hpp"
#include "kernels/math/tile.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels {

/// Replaces a back end's own allocation if both functions are set.
struct MemoryHook {
  std::function<void*(std::size_t bytes, void* stream)> allocate;
  std::function<void(void* pointer, std::size_t bytes, void* stream)> release;
};

/// Either end may be host memory, which is free to use again when the copy's call returns.
struct CopyJob {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t to_pitch = row_bytes;
  std::size_t from_pitch = row_bytes;
};

inline void copy_on_host(const CopyJob& job) {
  for (std::size_t row = 0; row < job.rows; ++row) {
    std::memcpy(static_cast<char*>(job.to) + row * job.to_pitch,
                static_cast<const char*>(job.from) + row * job.from_pitch, job.row_bytes);
  }
}

/// A stable sort by the low `key_bits` of the keys. It leaves its inputs as they are.
struct SortJob {
  const std::uint32_t* keys = nullptr;
  const std::uint32_t* values = nullptr;
  std::uint32_t* sorted_keys = nullptr;
  std::uint32_t* sorted_values = nullptr;
  std::uint64_t count = 0;
  int key_bits = 32;
  void* scratch = nullptr;  ///< Of Backend::sort_scratch_bytes(count, key_bits).
  /// A hint: if set, the key bits above `segment_bits` just number the runs of this many keys.
  std::uint64_t segment = 0;
  int segment_bits = 0;
};

/// A round is several steps whose samples are drawn and sorted together.
struct TileRound {
  TableShape shape;
  std::uint32_t step_tiles = 0;
  std::uint32_t steps = 0;  ///< steps * (nodes + 1) is at most 2^32, so a sort key fits.

  std::uint64_t step_slots() const { return std::uint64_t{step_tiles} * kTileSlots; }
  std::uint64_t tiles() const { return std::uint64_t{step_tiles} * steps; }
  std::uint64_t slots() const { return step_slots() * steps; }
};

/// Runs the steps of a round, and owns their workspace.
class TileEngine {
 public:
  virtual ~TileEngine() = default;

  /// Fixes the order in which each row's gradients will be summed. Borrows `tiles`.
  virtual void plan(const Node* tiles) = 0;
  /// Takes all the steps, setting `step.index` for each.
  virtual void run(TileStep step) = 0;
};

class LayerKernels;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual bool is_device() const = 0;
  virtual std::string name() const = 0;
  /// The number of CPU threads; 1 on a GPU.
  virtual std::uint64_t threads() const { return 1; }
  /// About how many walks a round should have to keep this processor busy. No result depends on it.
  virtual std::uint64_t round_walks() const = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* pointer, std::size_t bytes) noexcept = 0;
  virtual bool has_memory_hook() const = 0;
  /// What a device can still allocate. Waits.
  virtual std::uint64_t free_device_bytes() { return 0; }
  virtual void copy(const CopyJob& job) = 0;
  virtual void fill(void* pointer, unsigned char byte, std::size_t bytes) = 0;
  virtual void wait() = 0;
  /// Whether the address lies in a GPU's memory. It is false if the GPU no longer answers.
  virtual bool is_device_address(const void* /*address*/) const { return false; }
  /// A CPU that has taken work over from a GPU has that GPU copy any views of device memory.
  void copy_through(Backend* gpu) { copier_ = gpu; }
  Backend* copier() const { return copier_; }
  /// The operations of kernels/layers.hpp.
  virtual LayerKernels& layers() = 0;

  /// These name a stretch of the host's time for a profiler. They nest.
  virtual void begin_phase(const char* /*name*/) {}
  virtual void end_phase() {}

  /// Returns a function that does what `work` does, with less launch overhead. `work` must not
  /// allocate, copy or wait, and must make the same calls each time.
  virtual std::function<void()> record(std::function<void()> work) = 0;

  /// Whether a round's samples should be drawn during the round before, at twice their memory.
  virtual bool overlaps_rounds() const { return false; }
  /// Queues both, and lets them run at once. Neither may write what the other uses.
  virtual void overlap(const std::function<void()>& first, const std::function<void()>& second) {
    first();
    second();
  }

  virtual void for_each(std::uint64_t count, const ElementOp& op) = 0;
  virtual std::size_t sort_scratch_bytes(std::uint64_t count, int key_bits) const = 0;
  virtual void sort(const SortJob& job) = 0;
  /// Allocates its workspace, so it cannot be recorded.
  virtual void nearest_neighbors(const NeighborJob& job) = 0;
  virtual void walk(const WalkJob& job) = 0;
  virtual void row_norms(const float* rows, TableShape shape, float* norms) = 0;
  /// Takes all the steps of the plan, setting `step.index` for each.
  virtual void pair_steps(const PairStep& step) = 0;
  virtual std::unique_ptr<TileEngine> tile_engine(const TileRound& round) = 0;

 private:
  Backend* copier_ = nullptr;
};

class NamedPhase {
 public:
  NamedPhase(Backend& backend, const char* name) : backend_(backend) { backend.begin_phase(name); }
  NamedPhase(const NamedPhase&) = delete;
  NamedPhase& operator=(const NamedPhase&) = delete;
  ~NamedPhase() { backend_.end_phase(); }

 private:
  Backend& backend_;
};

std::unique_ptr<Backend> make_cpu_backend(int threads, MemoryHook hook);

struct CudaSupport {
  std::string build;     ///< The toolkit that this build used; empty if it has no CUDA.
  std::string driver;    ///< Empty if there is none.
  int devices = 0;       ///< That the driver shows.
  std::string problem;   ///< Why the device asked about cannot be used; empty if it can.
  bool has_gpu = false;  ///< False if the build has no CUDA, or the machine no driver or card.
};

CudaSupport cuda_support(int device);

/// Without a `stream`, it makes its own. Null is the legacy default stream.
std::unique_ptr<Backend> make_cuda_backend(int device, std::optional<void*> stream,
                                           MemoryHook hook);

/// Device memory that belongs to no stream. Releasing it waits for the whole device.
std::shared_ptr<void> allocate_unowned(int device, std::size_t bytes);
/// Copies on the legacy default stream, and waits.
void copy_unowned(int device, const CopyJob& job);

}  // namespace advgpu::kernels
