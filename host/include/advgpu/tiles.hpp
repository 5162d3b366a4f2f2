// The kernels of the default training method, for a training loop of your own.
//
// A tile is one row of kTileColumns nodes: a walk of kTileWalk nodes, and then the negatives that
// all of the walk's nodes share. Any of them may be kNoNode, which is skipped. Below, T is the
// number of tiles, N the number of nodes, and d the dimension. Any view may be of host or device
// memory. The examples share these variables:
//
//     const advgpu::PreparedGraph prepared(context, graph);
//     advgpu::Matrix<advgpu::NodeId> tiles(128, advgpu::kTileColumns);
//     advgpu::Matrix<float> targets(N, d), contexts(N, d);  // Fill `targets` at random.
#pragma once

#include <cstddef>
#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/tables.hpp"
#include "advgpu/walks.hpp"

namespace advgpu {

inline constexpr std::size_t kTileWalk = 40;
inline constexpr std::size_t kTileColumns = 64;

struct TileLossOptions {
  std::uint32_t window = 5;
  /// The shared negatives together weigh as much as this many negatives for each positive pair.
  std::uint32_t negatives = 1;
  float radius = 0.2F;  ///< The perturbation's norm, as a share of its row's norm.
  float lambda = 1;     ///< The adversarial loss's weight.
};

/// Draws the T tiles of an epoch that start at `options.first_walk`, as training does. An epoch has
/// one walk from each node, in a shuffled order, and rows past its end are all kNoNode. Negatives
/// are drawn in proportion to the weighted degree to the power 0.75. In a directed graph, half of
/// the walks go against the edges. Waits.
///
///   tiles  out  T × kTileColumns
///
///     advgpu::sample_tiles(context, {.epoch = 0, .first_walk = 0}, prepared, tiles.view());
ADVGPU_API void sample_tiles(Context& context, const WalkOptions& options,
                             const PreparedGraph& graph, MatrixView<NodeId> tiles);

/// Returns the tiles' loss, and adds its gradients to `gradients`. Waits.
///
///   tiles      in       T × kTileColumns
///   tables     in       N × d each
///   gradients  in, out  N × d each        They must not overlap `tables`.
///
///     advgpu::Matrix<float> target_gradients(N, d), context_gradients(N, d);
///     auto loss = advgpu::tile_gradients(context, {}, tiles.view(),
///                                        {targets.view(), contexts.view()},
///                                        {target_gradients.view(), context_gradients.view()});
ADVGPU_API Loss tile_gradients(Context& context, const TileLossOptions& options,
                               MatrixView<const NodeId> tiles, Tables<const float> tables,
                               Tables<float> gradients);

/// Sums the tiles' gradients by node, and takes one step of row-wise Adagrad. Returns the loss
/// before the step. Waits.
///
///   tiles    in       T × kTileColumns
///   tables   in, out  N × d each
///   squares  in, out  N × 1 each        Zeros at first. Each step adds the mean square of the
///                                       row's gradient.
///
///     advgpu::Matrix<float> target_squares(N, 1), context_squares(N, 1);
///     advgpu::tile_step(context, {}, 0.1F, tiles.view(), {targets.view(), contexts.view()},
///                       {target_squares.view(), context_squares.view()});
ADVGPU_API Loss tile_step(Context& context, const TileLossOptions& options, float rate,
                          MatrixView<const NodeId> tiles, Tables<float> tables,
                          Tables<float> squares);

/// The plan of sample_tiles(). Each run goes on with the tile after its last, or with the next
/// epoch if it reached the end of one.
///
///     advgpu::SampleTilesPlan sampler(context, {}, prepared);
///     sampler.run(tiles.view());
class ADVGPU_API SampleTilesPlan : public Plan {
 public:
  SampleTilesPlan(Context& context, const WalkOptions& options, const PreparedGraph& graph);

  void seek(std::uint32_t epoch, std::uint64_t first_walk = 0);
  void run(MatrixView<NodeId> tiles);
};

/// The plan of tile_gradients().
class ADVGPU_API TileGradientsPlan : public SkipGramPlan {
 public:
  TileGradientsPlan(Context& context, const TileLossOptions& options, const BatchSize& size);

  void run(MatrixView<const NodeId> tiles, Tables<const float> tables, Tables<float> gradients);
};

/// Adagrad's rate.
struct RateSchedule {
  float rate = 0.1F;
  /// If this is set, the rate falls in a straight line, and is zero from this step on.
  std::uint64_t steps = 0;
};

/// The plan of tile_step().
///
///     const advgpu::BatchSize size{.nodes = N, .dim = d, .batch = 128};
///     advgpu::TileStepPlan plan(context, {}, {.rate = 0.1F}, size);
///     plan.run(tiles.view(), {targets.view(), contexts.view()},
///              {target_squares.view(), context_squares.view()});
class ADVGPU_API TileStepPlan : public SkipGramPlan {
 public:
  TileStepPlan(Context& context, const TileLossOptions& options, const RateSchedule& schedule,
               const BatchSize& size);

  void run(MatrixView<const NodeId> tiles, Tables<float> tables, Tables<float> squares);
};

}  // namespace advgpu
