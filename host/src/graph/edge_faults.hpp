// What is wrong with a list of edges, in the same words wherever its graph is built.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "advgpu/errors.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

inline void require_buildable(std::size_t nodes, const GraphOptions& options) {
  if (nodes > kMaxNodes) {
    throw InputError(fmt::format("{} nodes are more than the limit of {}", nodes, kMaxNodes));
  }
  if (!(options.min_weight >= 0)) throw OptionError("the minimum weight must be 0 or more");
}

template <typename Id>
[[noreturn]] void reject_ends(std::uint64_t edge, const Id& source, const Id& target,
                              std::size_t nodes) {
  throw InputError(fmt::format("edge {} joins nodes {} and {}, but there are {} nodes", edge,
                               source, target, nodes));
}

[[noreturn]] inline void reject_weight(std::uint64_t edge, float weight) {
  throw InputError(
      fmt::format("edge {} has the weight {}; weights are finite and not negative", edge, weight));
}

template <typename Name>
[[noreturn]] void reject_sum(const Name& source, const Name& target) {
  throw InputError(fmt::format("the weights between '{}' and '{}' add up to more than {}", source,
                               target, std::numeric_limits<float>::max()));
}

}  // namespace advgpu
