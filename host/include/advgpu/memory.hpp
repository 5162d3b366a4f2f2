// Says beforehand how much memory training will take. train() makes the same estimate, and throws
// OutOfMemory at once for a job that cannot fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "advgpu/autoencoder.hpp"
#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/options.hpp"

namespace advgpu {

struct GraphSize {
  std::size_t nodes = 0;
  std::uint64_t edges = 0;  ///< An undirected edge counts once.
  bool directed = false;
  bool weighted = false;
};

/// A category counts as a column for each of its levels, and as an entry for each node.
struct FeatureSize {
  std::size_t columns = 0;  ///< 0 without features.
  /// The number of stored values; set only if they are sparse.
  std::optional<std::uint64_t> entries;
};

/// Upper bounds in bytes, which assume that the inputs and results are in host memory. They do not
/// count the inputs themselves, but do count their copies on a GPU.
struct MemoryNeed {
  /// What the context takes through its allocator: GPU memory, or host memory on the CPU.
  std::uint64_t working = 0;
  /// The host memory needed as well, for the vectors and for setting up.
  std::uint64_t host = 0;
};

/// These return the memory that train() would need for a graph of this size. They throw OptionError
/// for options that train() would refuse.
///
///     auto need = advgpu::memory_needed(context, {.nodes = 1'000'000, .edges = 20'000'000});
ADVGPU_API MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                                    const SkipGramOptions& options = {});
ADVGPU_API MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                                    const AutoencoderOptions& options, const FeatureSize& features);

}  // namespace advgpu
