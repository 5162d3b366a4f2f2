#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"

namespace advgpu {

namespace kernels {
class Backend;
}
class InputFaults;

enum class Device { automatic, cpu, cuda };

/// The groups of kernels that a context checks together. `samples` are the walks and negatives.
enum class KernelFamily { samples, tiles, pairs, neighbors, autoencoders };

/// The enumerators' names, in order.
inline constexpr std::array<std::string_view, 5> kKernelFamilyNames{"samples", "tiles", "pairs",
                                                                    "neighbors", "autoencoders"};

/// Supplies all the memory that the kernels work in: device memory for a GPU context, and host
/// memory for a CPU context. Set both functions or neither. `stream` is a cudaStream_t, or null on
/// the CPU. Work that falls back from a GPU to the CPU does not use the allocator.
struct Allocator {
  /// Returns memory that is aligned to 256 bytes and usable in the stream's order. On failure it
  /// returns null or throws.
  std::function<void*(std::size_t bytes, void* stream)> allocate;
  /// Frees memory, which work already queued on the stream may still be using. It must not throw.
  std::function<void(void* pointer, std::size_t bytes, void* stream)> deallocate;
};

struct ContextOptions {
  /// `automatic` uses the GPU for whatever it can do correctly, and the CPU for the rest.
  Device device = Device::automatic;
  int device_index = 0;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  /// The cudaStream_t to work on, which the context borrows. Null means CUDA's legacy default
  /// stream. If this is unset, the context makes a stream of its own, and you must finish writing
  /// device memory before a call reads it.
  std::optional<void*> stream;
  Allocator allocator;
  /// Under Device::automatic, this is called with the reason whenever a GPU is present but the CPU
  /// has to do its work.
  std::function<void(const std::string& line)> on_fallback;
  /// Whether each family of kernels must pass Context::check() before its first use on a GPU. Turn
  /// this off only to test or time the kernels.
  bool self_check = true;
};

/// A context chooses where work runs: the device, the stream, the allocator and the CPU threads.
/// Only one thread may use it at a time, and it must outlive the objects that are made with it.
///
/// A call that is said to "wait" returns only when its work on the context's stream is complete.
///
///     advgpu::Context context({.device = advgpu::Device::cpu, .threads = 4});
class ADVGPU_API Context {
 public:
  /// Under Device::cuda, throws OptionError if there is no such GPU, and DeviceError if it is busy.
  explicit Context(const ContextOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// Says whether the kernels work in host or device memory. A GPU context copies the host views
  /// that it is given. The answer stays Memory::device even if a family of kernels falls back to
  /// the CPU, because that family then copies device views.
  Memory memory() const;
  /// Describes the processor that ran the latest call, for people to read.
  std::string name() const;
  unsigned threads() const { return threads_; }
  /// Returns the reason for the latest fallback to the CPU, as ContextOptions::on_fallback receives
  /// it. It is empty if there has been none.
  const std::string& fallback() const;
  /// Waits for the work on this context's stream. Then it throws InputError if a plan has met a bad
  /// id or value since the last such report.
  void wait();
  /// Queues all later work on another cudaStream_t of the same device, such as one that is being
  /// captured, and returns the earlier one. It neither waits nor orders the two streams.
  ///
  /// Waits and the freeing of memory use the current stream too, so move the context back before
  /// you destroy that stream. On the CPU this does nothing, and returns null.
  void* use_stream(void* stream);

  /// Runs a family of kernels on a tiny input with rows of about `dim` columns, and compares the
  /// results with one CPU thread's. Returns a description of what is wrong, or an empty string if
  /// they agree. Waits.
  std::string check(KernelFamily family, std::size_t dim = 128);

  // The rest is for the library's own use.

  /// Chooses the back end on which a family of kernels may run. Each public call starts with this.
  kernels::Backend& backend_for(KernelFamily family, std::size_t dim = 0);
  /// Returns the back end that backend_for() chose last.
  kernels::Backend& backend() const;
  /// Returns the back end that the context was opened with, even after a fallback to the CPU.
  kernels::Backend& own_backend() const;
  /// Returns the place where the plans on backend() report their faults to wait().
  std::shared_ptr<InputFaults> input_faults();

 private:
  class Processors;

  unsigned threads_;
  std::unique_ptr<Processors> processors_;
};

struct CudaInfo {
  std::string build;    ///< The CUDA version of this build; empty if it is CPU-only.
  std::string driver;   ///< The newest CUDA version that the driver supports; empty without one.
  int devices = 0;      ///< The number of devices that the driver shows.
  std::string problem;  ///< Why the device asked about cannot be used; empty if it can.
};

/// Describes the build, the driver and one device. It does not open the device, so it cannot tell
/// whether the device is busy.
ADVGPU_API CudaInfo cuda_info(int device_index = 0);

}  // namespace advgpu
