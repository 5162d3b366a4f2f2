// The kernels of a graph autoencoder, for a training loop of your own.
//
// They take undirected graphs, and use the weights as given. Below, N is the number of nodes and d
// the dimension. The examples share these variables:
//
//     const advgpu::PreparedGraph prepared(context, graph);
//     advgpu::Matrix<float> rows(N, d), vectors(N, d), gradient(N, d);
#pragma once

#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/plan.hpp"
#include "advgpu/prepared_graph.hpp"

namespace advgpu {

/// out = D^-1/2 (A + I) D^-1/2 * rows, where A's weights are divided by their mean. The matrix is
/// symmetric, so the same call serves the backward pass. Waits.
///
///   rows  in   N × d
///   out   out  N × d  It must not overlap `rows`.
///
///     advgpu::propagate(context, prepared, rows.view(), vectors.view());
ADVGPU_API void propagate(Context& context, const PreparedGraph& graph,
                          MatrixView<const float> rows, MatrixView<float> out);

/// `exact` scores every pair of nodes, in time N^2 and memory N. `sampled` scores the edges, and
/// five random partners for each node.
enum class Decoder { exact, sampled };

struct DecoderOptions {
  Decoder decoder = Decoder::exact;
  std::uint64_t seed = 1;  ///< The seed and the epoch choose the sampled decoder's partners.
  std::uint32_t epoch = 0;
};

/// Returns the reconstruction loss, and adds its gradient to `gradient`. Waits.
///
///   vectors   in       N × d
///   gradient  in, out  N × d  It must not overlap `vectors`.
///
///     double loss = advgpu::decoder_loss(context, {}, prepared, vectors.view(), gradient.view());
ADVGPU_API double decoder_loss(Context& context, const DecoderOptions& options,
                               const PreparedGraph& graph, MatrixView<const float> vectors,
                               MatrixView<float> gradient);

/// The plan of propagate(), for rows of `dim` columns.
class ADVGPU_API PropagatePlan : public Plan {
 public:
  PropagatePlan(Context& context, const PreparedGraph& graph, std::size_t dim);

  void run(MatrixView<const float> rows, MatrixView<float> out);
};

/// The plan of decoder_loss(). Each run raises the epoch by one, and so draws new partners.
///
///     advgpu::DecoderLossPlan decoder(context, {}, prepared, d);
///     decoder.run(vectors.view(), gradient.view());
class ADVGPU_API DecoderLossPlan : public Plan {
 public:
  DecoderLossPlan(Context& context, const DecoderOptions& options, const PreparedGraph& graph,
                  std::size_t dim);

  void seek(std::uint32_t epoch);
  void run(MatrixView<const float> vectors, MatrixView<float> gradient);

  /// Returns the latest run's loss. Waits.
  double loss() const;
  /// Returns the place in memory() where each run leaves its loss: 1 × 1.
  MatrixView<const double> loss_view() const;
};

}  // namespace advgpu
