#pragma once

#include "advgpu/evaluate.hpp"
#include "host/src/plans/decoder.hpp"

namespace advgpu {

/// The link AUC on held-out pairs, found where the vectors lie.
class Validation {
 public:
  Validation(kernels::Arena arena, std::size_t edges, std::size_t non_edges);

  /// Throws InputError for a pair that is not two nodes, or is an edge of the graph.
  void load(const ResidentGraph& graph, const LinkExamples& pairs);
  /// Leaves the AUC in shares(), to be added up. It may be recorded.
  void score(const Tensor& vectors) const;
  const kernels::Buffer<float>& shares() const { return shares_; }

 private:
  kernels::Backend& backend_;
  std::uint64_t non_edges_;
  kernels::Buffer<NodeId> ends_;
  kernels::Buffer<std::uint32_t> scores_;
  kernels::Buffer<std::uint32_t> sorted_;
  kernels::Buffer<std::byte> scratch_;
  kernels::Buffer<float> shares_;
};

}  // namespace advgpu
