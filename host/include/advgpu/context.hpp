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

enum class Device { automatic, cpu, cuda };

/// The groups of kernels that a context checks together. `samples` are the walks and negatives.
enum class KernelFamily { samples, tiles, pairs, neighbors, autoencoders };

/// The enumerators' names, in order.
inline constexpr std::array<std::string_view, 5> kKernelFamilyNames{"samples", "tiles", "pairs",
                                                                    "neighbors", "autoencoders"};

/// Supplies all the memory that the kernels work in: device memory for a GPU context, host memory
/// for a CPU one. Set both functions or neither. `stream` is a cudaStream_t, or null on the CPU.
/// When the CPU takes over from a GPU that cannot be used, it does not call the allocator.
struct Allocator {
  /// Returns memory aligned to 256 bytes and usable in the stream's order, or null, or throws.
  std::function<void*(std::size_t bytes, void* stream)> allocate;
  /// Earlier work on the stream may still use the memory. It must not throw.
  std::function<void(void* pointer, std::size_t bytes, void* stream)> deallocate;
};

struct ContextOptions {
  /// `automatic` uses the GPU for whatever it can do correctly, and the CPU for the rest.
  Device device = Device::automatic;
  int device_index = 0;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  /// A borrowed cudaStream_t; null is CUDA's legacy default stream. If it is not set, the context
  /// makes its own, and device memory must be ready before a call that reads it.
  std::optional<void*> stream;
  Allocator allocator;
  /// Under Device::automatic, this is told why when the CPU takes over from a GPU that is present.
  std::function<void(const std::string& line)> on_fallback;
  /// Whether a GPU must pass Context::check() before each family's first use. Turn it off only to
  /// test or time the kernels.
  bool self_check = true;
};

/// Where work runs. It serves one thread at a time, and must outlive what is made with it.
class ADVGPU_API Context {
 public:
  /// Under Device::cuda, throws OptionError if there is no such GPU, and DeviceError if it is busy.
  explicit Context(const ContextOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// The memory that the kernels work in. Host views given to a GPU context are copied. It does not
  /// change when the CPU takes over a family of kernels, since device views are then copied.
  Memory memory() const;
  /// The processor that ran the latest call, for people to read.
  std::string name() const;
  unsigned threads() const { return threads_; }
  /// The latest line that ContextOptions::on_fallback was given, or would have been. It is empty if
  /// the CPU has taken nothing over.
  const std::string& fallback() const;
  /// Waits for the work on this context's stream.
  void wait();

  /// Runs a family of kernels on a tiny input with rows of about `dim` columns, and compares the
  /// results with one CPU thread's. Returns what is wrong, or nothing. Waits.
  std::string check(KernelFamily family, std::size_t dim = 128);

  // The rest is for the library's own use.

  /// Each call begins by asking where its family may run.
  kernels::Backend& backend_for(KernelFamily family, std::size_t dim = 0);
  /// What backend_for() last gave.
  kernels::Backend& backend() const;
  /// The context's own processor, even if the CPU has taken work over.
  kernels::Backend& own_backend() const;

 private:
  class Processors;

  unsigned threads_;
  std::unique_ptr<Processors> processors_;
};

struct CudaInfo {
  std::string build;    ///< The CUDA version of this build; empty if it is CPU-only.
  std::string driver;   ///< The newest CUDA version that the driver supports; empty without one.
  int devices = 0;      ///< That the driver shows.
  std::string problem;  ///< Why the device asked about cannot be used; empty if it can.
};

/// It opens no device, so it cannot tell that one is busy.
ADVGPU_API CudaInfo cuda_info(int device_index = 0);

}  // namespace advgpu
