// The kernels of Algorithm 1 of Dai et al., for a training loop of your own.
//
// A pair is one row of 2 + K nodes: a target, its context, and then K negatives. Any of them may be
// kNoNode, which is skipped. Below, B is the number of pairs, N the number of nodes, and d the
// dimension. Any view may be of host or device memory. The examples share these variables:
//
//     const advgpu::PreparedGraph prepared(context, graph);
//     advgpu::Matrix<advgpu::NodeId> pairs(1024, 2 + 1);
#pragma once

#include <cstddef>
#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/prepared_graph.hpp"
#include "advgpu/tables.hpp"
#include "advgpu/walks.hpp"

namespace advgpu {

struct PairSampleOptions {
  WalkLaw law;
  std::uint32_t length = 40;
  std::uint32_t window = 5;  ///< It must be less than the length.
  bool edges = false;        ///< Draws edges by weight, as LINE does, instead of pairs from walks.
  std::uint64_t seed = 1;
  std::uint32_t epoch = 0;
  std::uint64_t first_pair = 0;  ///< The position in the epoch of the first pair to draw.
};

/// Draws the B pairs of an epoch that start at `options.first_pair`, as training does. A row is all
/// kNoNode if its walk met a dead end first, or if it lies past the epoch's end. Returns the number
/// of rows in a whole epoch. Waits.
///
///   pairs  out  B × (2 + K)  Its width sets K, the number of negatives.
///
///     auto in_epoch = advgpu::sample_pairs(context, {.epoch = 0}, prepared, pairs.view());
ADVGPU_API std::uint64_t sample_pairs(Context& context, const PairSampleOptions& options,
                                      const PreparedGraph& graph, MatrixView<NodeId> pairs);

/// Computes each pair's adaptive scale, the Φ of Dai et al. It is 0 for the nodes that are closest
/// in the graph, and 1 for those that are no closer than chance. Waits.
///
///   pairs   in   B × (2 + K)
///   scales  out  B × 1        For PairLossOptions::scales.
///
///     advgpu::Matrix<float> scales(pairs.rows(), 1);
///     advgpu::adaptive_scales(context, prepared, pairs.view(), scales.view());
ADVGPU_API void adaptive_scales(Context& context, const PreparedGraph& graph,
                                MatrixView<const NodeId> pairs, MatrixView<float> scales);

inline constexpr std::size_t kBasisSize = 5;

/// The directions in which iAdvT may move each row of a table: towards its kBasisSize nearest rows.
/// The directions are computed from `rows` at each use, so pass a copy of the table that you do not
/// change for as long as they should stay frozen.
struct DirectionBasis {
  MatrixView<const float> rows;
  MatrixView<NodeId> neighbors;
  MatrixView<float> distances;
};

/// Finds each row's nearest rows by Euclidean distance. Waits.
///
///   basis.rows       in   N × d
///   basis.neighbors  out  N × kBasisSize
///   basis.distances  out  N × kBasisSize
///
///     const advgpu::DirectionBasis basis{frozen.view(), nearest.view(), distances.view()};
///     advgpu::find_direction_basis(context, basis);
ADVGPU_API void find_direction_basis(Context& context, const DirectionBasis& basis);

struct PairLossOptions {
  Adversary adversary = Adversary::advt;
  /// The perturbation's norm. For iAdvT, it is the norm of the weights of the directions.
  float epsilon = 0.5F;
  float lambda = 1;  ///< The adversarial loss's weight.
  /// A B × 1 input: the factor on each positive pair's perturbations. By default it is 1.
  MatrixView<const float> scales;
  DirectionBasis target_basis;  ///< Only Adversary::iadvt reads the two bases.
  DirectionBasis context_basis;
  /// Whether a node's context row is its target row, as in first-order LINE. The calls then ignore
  /// `context_basis`, and the `context` member of every Tables.
  bool one_table = false;
  std::uint64_t seed = 1;  ///< Only Adversary::random uses the seed.
  /// The number of steps taken so far, which Adam and Adversary::random depend on.
  std::uint64_t step = 0;
  /// Optional inputs of N × d each: perturbations of your own, which take the place of the
  /// adversary's. `scales` multiplies them, but `epsilon` does not. With Adversary::none, or in
  /// pair_perturbations(), they are an OptionError.
  Tables<const float> perturbations;
};

/// Computes the adversary's perturbation of each row that the pairs touch. Waits.
///
///   pairs          in   B × (2 + K)
///   tables         in   N × d each
///   perturbations  out  N × d each   The rows that no pair touches are left as they are.
///
///     advgpu::pair_perturbations(context, {.epsilon = 0.9F}, pairs.view(),
///                                {targets.view(), contexts.view()},
///                                {target_moves.view(), context_moves.view()});
ADVGPU_API void pair_perturbations(Context& context, const PairLossOptions& options,
                                   MatrixView<const NodeId> pairs, Tables<const float> tables,
                                   Tables<float> perturbations);

/// Returns the pairs' loss, and adds its gradients to `gradients`. The perturbations count as
/// constants in the gradients. Waits.
///
///   pairs      in       B × (2 + K)
///   tables     in       N × d each
///   gradients  in, out  N × d each
///
///     auto loss = advgpu::pair_gradients(context, {}, pairs.view(),
///                                        {targets.view(), contexts.view()},
///                                        {target_gradients.view(), context_gradients.view()});
ADVGPU_API Loss pair_gradients(Context& context, const PairLossOptions& options,
                               MatrixView<const NodeId> pairs, Tables<const float> tables,
                               Tables<float> gradients);

/// Takes one Adam step on the rows that the pairs touch, and returns the loss before it. Raise
/// `options.step` by one after each call. Waits.
///
///   pairs           in       B × (2 + K)
///   tables          in, out  N × d each
///   first_moments   in, out  N × d each   Adam's running mean of the gradient; zeros at first.
///   second_moments  in, out  N × d each   The same for the gradient's square.
///
///     advgpu::pair_step(context, {.step = step++}, 0.001F, pairs.view(), tables, first, second);
ADVGPU_API Loss pair_step(Context& context, const PairLossOptions& options, float rate,
                          MatrixView<const NodeId> pairs, Tables<float> tables,
                          Tables<float> first_moments, Tables<float> second_moments);

/// The plan of sample_pairs(). Each run goes on with the pair after its last.
///
/// The pairs of a large graph come from several blocks of walks. As in training, a run stays within
/// one: its rows past the block's end are all kNoNode, and the next run begins the next block.
///
///     advgpu::SamplePairsPlan sampler(context, {}, prepared);
///     const std::uint64_t runs = sampler.epoch_runs(pairs.rows());
///     for (std::uint64_t i = 0; i < runs; ++i) sampler.run(pairs.view());
class ADVGPU_API SamplePairsPlan : public Plan {
 public:
  SamplePairsPlan(Context& context, const PairSampleOptions& options, const PreparedGraph& graph);

  /// Returns how many runs of this many rows make an epoch.
  std::uint64_t epoch_runs(std::size_t rows) const;
  void seek(std::uint32_t epoch, std::uint64_t first_pair = 0);
  void run(MatrixView<NodeId> pairs);
};

/// The plan of adaptive_scales().
class ADVGPU_API AdaptiveScalesPlan : public Plan {
 public:
  AdaptiveScalesPlan(Context& context, const PreparedGraph& graph);

  void run(MatrixView<const NodeId> pairs, MatrixView<float> scales);
};

/// The plan of find_direction_basis(), for a table of exactly this size. A value that is not finite
/// is reported as a bad node id is.
class ADVGPU_API DirectionBasisPlan : public Plan {
 public:
  DirectionBasisPlan(Context& context, std::size_t nodes, std::size_t dim);

  void run(const DirectionBasis& basis);
};

/// The views of PairLossOptions. The plans below take them with each run, and throw OptionError if
/// their options have any. A basis's neighbour that is not a node counts as none.
struct PairInputs {
  MatrixView<const float> scales;
  DirectionBasis target_basis;
  DirectionBasis context_basis;
  Tables<const float> perturbations;
};

/// The plan of pair_perturbations(). It takes one batch in a run, and its loss is zero. Unless you
/// call seek(), Adversary::random draws for each run what the same run of a PairStepPlan draws.
class ADVGPU_API PairPerturbationsPlan : public SkipGramPlan {
 public:
  PairPerturbationsPlan(Context& context, const PairLossOptions& options, const BatchSize& size);

  void run(MatrixView<const NodeId> pairs, Tables<const float> tables, Tables<float> perturbations,
           const PairInputs& inputs = {});
};

/// The plan of pair_gradients().
///
///     advgpu::PairGradientsPlan plan(context, {}, {.nodes = N, .dim = d, .batch = pairs.rows()});
///     plan.run(pairs.view(), tables, gradients, {.perturbations = own_perturbations});
class ADVGPU_API PairGradientsPlan : public SkipGramPlan {
 public:
  PairGradientsPlan(Context& context, const PairLossOptions& options, const BatchSize& size);

  void run(MatrixView<const NodeId> pairs, Tables<const float> tables, Tables<float> gradients,
           const PairInputs& inputs = {});
};

/// The plan of pair_step(). It counts Adam's steps itself, from `options.step` on.
class ADVGPU_API PairStepPlan : public SkipGramPlan {
 public:
  PairStepPlan(Context& context, const PairLossOptions& options, float rate, const BatchSize& size);

  void run(MatrixView<const NodeId> pairs, Tables<float> tables, Tables<float> first_moments,
           Tables<float> second_moments, const PairInputs& inputs = {});
};

}  // namespace advgpu
