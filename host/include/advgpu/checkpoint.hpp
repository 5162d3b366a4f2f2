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
  /// The weight is positive if the adversary moves the node towards the neighbour, and negative if
  /// it moves it away. Taken as a vector, a node's weights have the norm epsilon.
  float weight = 0;
  float distance = 0;  ///< The distance to the neighbour when the directions were frozen.
};

/// The directions of a node's two perturbations, strongest first. A node with no edge has none.
struct Explanation {
  std::vector<Influence> as_target;  ///< For the node's target row.
  /// For the node's context row. It is empty for Method::line1, which has no context table.
  std::vector<Influence> as_context;
};

/// A skip-gram model file, as TrainControl::checkpoint writes it, held in host memory.
class ADVGPU_API Checkpoint {
 public:
  /// Reads the file. Throws InputError if it is damaged, holds another kind of model, or has a
  /// later format than this release knows.
  explicit Checkpoint(const std::filesystem::path& path);
  Checkpoint(Checkpoint&&) noexcept;
  Checkpoint& operator=(Checkpoint&&) noexcept;
  ~Checkpoint();

  const Names& names() const;
  const SkipGramOptions& options() const;
  /// Returns a report for each finished epoch.
  const std::vector<EpochReport>& history() const;
  bool finished() const { return history().size() == options().epochs; }
  /// These return the N × dim target and context tables, exactly as they were trained. The views
  /// stay valid as long as this object does.
  MatrixView<const float> targets() const;
  MatrixView<const float> contexts() const;
  /// Returns the N × dim vectors that train() returned. If the file does not hold them, as for an
  /// unfinished or raw run, it returns the target table.
  MatrixView<const float> vectors() const;

  /// Returns a score for each pair (u, v), which is higher for a likelier link: the mean of
  /// target(u)·context(v) and target(v)·context(u), plus 0.75 times the log of each node's weighted
  /// degree over the largest. A file from an unfinished run or an earlier release has no degrees,
  /// and gives the mean alone. Training takes each pair both ways round, so a score says nothing
  /// about an edge's direction. LinkPredictor finds new links much better.
  std::vector<float> score(std::span<const Edge> pairs) const;

  /// Returns the directions in which the adversary moves a node. Their weights follow Eq. 16 of Dai
  /// et al., applied to the gradient summed over the adversarial epochs. Throws InputError unless
  /// the model has begun an adversarial epoch with Adversary::iadvt.
  Explanation explain(NodeId node) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace advgpu
