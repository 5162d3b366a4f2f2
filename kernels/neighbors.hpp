// The kernels of the exact search for nearest neighbours.
#pragma once

#include <functional>
#include <variant>

#include "kernels/arena.hpp"
#include "kernels/math/neighbors.hpp"

namespace advgpu::kernels {

/// A prepared search, which owns its workspace. It allocates nothing, and does not wait.
using NeighborSearcher = std::function<void(const NeighborJob&)>;

using NeighborOp = std::variant<FindPointCenter, FindPointScales, FinishNeighbors>;

class NeighborKernels : public Family<NeighborOp> {
 public:
  /// The search takes any job with the shape and k of `largest`, and at most its queries.
  virtual NeighborSearcher prepare(Arena arena, const NeighborJob& largest) = 0;
};

}  // namespace advgpu::kernels
