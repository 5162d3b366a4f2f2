// A processor's memory, copies, recording and sort. Pointers are to the back end's own memory. Work
// runs in the order of the calls, and may still be running when a call returns.
// Each family of kernels has a header of its own beside this one, so that this one has no formula.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>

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
  void* scratch = nullptr;  ///< It has Backend::sort_scratch_bytes(count, key_bits) bytes.
  /// A hint: if set, the key bits above `segment_bits` just number the runs of this many keys.
  std::uint64_t segment = 0;
  int segment_bits = 0;
};

/// The part that all families share. `Op` lists a family's operations whose elements are
/// independent. Each is written once, as a functor over an index, and every back end runs it with
/// one generic loop.
template <typename Operations>
class Family {
 public:
  using Op = Operations;

  virtual ~Family() = default;
  virtual void for_each(std::uint64_t count, const Op& op) = 0;
};

class GraphKernels;
class LayerKernels;
class NeighborKernels;
class PairKernels;
class SampleKernels;
class TableKernels;
class TileKernels;

/// One back end's kernels. A shared pointer can free a class that is only declared here.
struct Families {
  std::shared_ptr<GraphKernels> graphs;
  std::shared_ptr<SampleKernels> samples;
  std::shared_ptr<TableKernels> tables;
  std::shared_ptr<TileKernels> tiles;
  std::shared_ptr<PairKernels> pairs;
  std::shared_ptr<NeighborKernels> neighbors;
  std::shared_ptr<LayerKernels> layers;
};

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
  /// Returns the bytes that a GPU can still allocate. Waits.
  virtual std::uint64_t free_device_bytes() { return 0; }
  virtual void copy(const CopyJob& job) = 0;
  virtual void fill(void* pointer, unsigned char byte, std::size_t bytes) = 0;
  virtual void wait() = 0;
  /// Sends later work to another stream, which it borrows. Returns the earlier one.
  virtual void* use_stream(void* /*stream*/) { return nullptr; }
  /// Whether the address lies in a GPU's memory. It is false if the GPU no longer answers.
  virtual bool is_device_address(const void* /*address*/) const { return false; }
  /// A CPU that has taken work over from a GPU has that GPU copy any views of device memory.
  void copy_through(Backend* gpu) { copier_ = gpu; }
  Backend* copier() const { return copier_; }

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

  virtual std::size_t sort_scratch_bytes(std::uint64_t count, int key_bits) const = 0;
  virtual void sort(const SortJob& job) = 0;

  GraphKernels& graphs() const { return *families().graphs; }
  SampleKernels& samples() const { return *families().samples; }
  TableKernels& tables() const { return *families().tables; }
  TileKernels& tiles() const { return *families().tiles; }
  PairKernels& pairs() const { return *families().pairs; }
  NeighborKernels& neighbors() const { return *families().neighbors; }
  LayerKernels& layers() const { return *families().layers; }

 private:
  virtual const Families& families() const = 0;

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
  int devices = 0;       ///< The number that the driver shows.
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
