#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/train.hpp"

namespace advgpu {

/// One of the directions that make up a node's iAdvT perturbation.
struct Influence {
  NodeId neighbor = 0;
  /// Positive if the adversary moves the node towards the neighbour, and negative if away. A
  /// node's weights have norm epsilon.
  float weight = 0;
  float distance = 0;  ///< When the directions were frozen.
};

struct Explanation {
  std::vector<Influence> as_target;  ///< The strongest first. Empty for a node with no edge.
  std::vector<Influence> as_context;
};

/// A skip-gram model file, as TrainControl::checkpoint writes it, held in host memory.
class ADVGPU_API Checkpoint {
 public:
  /// Throws InputError if the file is damaged, or of another kind or a later format.
  explicit Checkpoint(const std::filesystem::path& path);
  Checkpoint(Checkpoint&&) noexcept;
  Checkpoint& operator=(Checkpoint&&) noexcept;
  ~Checkpoint();

  const Names& names() const;
  const SkipGramOptions& options() const;
  /// One for each finished epoch.
  const std::vector<EpochReport>& history() const;
  bool finished() const { return history().size() == options().epochs; }
  /// As trained. The views last as long as this object.
  MatrixView<const float> targets() const;
  MatrixView<const float> contexts() const;
  /// What training returned. For an unfinished or raw run, or a file without them, the targets.
  MatrixView<const float> vectors() const;

  /// The mean of each end's target row times the other's context row. Training pairs nodes both
  /// ways, so a score says nothing of an edge's direction.
  std::vector<float> score(std::span<const Edge> pairs) const;

  /// The weights follow Eq. 16 of Dai et al., for the gradient summed over the adversarial epochs.
  /// Throws InputError unless the model has trained with Adversary::iadvt.
  Explanation explain(NodeId node) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace advgpu
