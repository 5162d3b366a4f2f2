#pragma once

#include "advgpu/options.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

/// For the options of either family of models.
template <typename Options>
Weights weights_of(const Options& options) {
  return options.weights.value_or(options.preset == Preset::paper ? Weights::as_given
                                                                  : Weights::balanced);
}

/// A factor for each node. Once every weight is multiplied by those of its two ends, no node's mean
/// weight is far from the median node's. It is empty if that holds already. Waits.
kernels::Buffer<float> balancing_factors(ResidentGraph& graph);

}  // namespace advgpu
