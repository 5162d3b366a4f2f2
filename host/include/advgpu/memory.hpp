// The memory that training will take, asked beforehand. train() asks too, and throws OutOfMemory at
// once for a job that cannot fit.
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

struct FeatureSize {
  std::size_t columns = 0;               ///< 0 without features.
  std::optional<std::uint64_t> entries;  ///< Set for sparse features.
};

/// Upper bounds in bytes, for inputs and results in host memory. The inputs themselves are not
/// counted, but their copies on a GPU are.
struct MemoryNeed {
  std::uint64_t working = 0;  ///< In the context's memory, all of it through its allocator.
  std::uint64_t host = 0;     ///< Beside that: the vectors, and arrays for setting up.
};

/// Each throws OptionError as train() would.
ADVGPU_API MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                                    const SkipGramOptions& options = {});
ADVGPU_API MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                                    const AutoencoderOptions& options, const FeatureSize& features);

}  // namespace advgpu
