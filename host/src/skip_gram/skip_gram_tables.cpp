#include "host/src/skip_gram/skip_gram_tables.hpp"
#include "kernels/tables.hpp"

#include <cmath>
#include <numeric>

namespace advgpu {
namespace {

constexpr std::uint32_t kOutputBlockFloats = 1 << 22;

}  // namespace

SkipGramTables::SkipGramTables(ResidentGraph& graph, const Settings& settings)
    : backend_(graph.backend()),
      shape_{graph.nodes(), settings.resolved.dim},
      connected_(graph.degrees().connected),
      hub_degree_(std::max(3 * settings.mean_degree * settings.mean_degree,
                           static_cast<float>(connected_) / 50)),
      target_(graph.arena(), shape_.elements()),
      context_(graph.arena(), settings.one_table() ? 0 : shape_.elements()),
      norms_(graph.arena(), shape_.nodes),
      factors_(graph.arena(), shape_.nodes),
      partial_sums_(graph.arena(), kernels::ceil_div(shape_.nodes, 256)),
      block_lengths_(graph.arena(), std::min(shape_.nodes, kOutputBlockFloats / shape_.dim)),
      block_(graph.arena(), shape_.offset(static_cast<NodeId>(block_lengths_.size()))) {
  if (!graph.arena().allocates()) return;
  const auto init = [&](float* rows, kernels::Purpose purpose, float scale, bool normal) {
    const kernels::InitRows op{
        rows,  shape_, graph.degrees().relative.data(), {settings.resolved.seed, purpose},
        scale, normal};
    backend_.tables().for_each(op.count(), op);
  };
  const auto dim = static_cast<float>(shape_.dim);
  init(target_.data(), kernels::Purpose::target_init, 1 / dim, false);
  if (settings.on_tiles() || settings.one_table()) {
    context_.fill();
  } else {
    init(context_.data(), kernels::Purpose::context_init, 1 / std::sqrt(dim), true);
  }
}

float SkipGramTables::mean_norm() {
  backend_.tables().row_norms(target_.data(), shape_, norms_.data());
  backend_.tables().for_each(
      partial_sums_.size(), kernels::PartialSums{norms_.data(), norms_.size(), partial_sums_.data(),
                                                 partial_sums_.size()});
  const std::vector<double> sums = partial_sums_.to_host();
  return static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0.0) / connected_);
}

void SkipGramTables::write_vectors(ResidentGraph& graph, float smoothing, MatrixView<float> out) {
  const kernels::NamedPhase phase(backend_, "write the vectors");
  backend_.tables().row_norms(target_.data(), shape_, norms_.data());
  const kernels::BothWays edges{graph.forward(), graph.reverse()};
  backend_.tables().for_each(shape_.nodes,
                             kernels::DampHubs{edges, hub_degree_, norms_.data(), factors_.data()});
  kernels::TableShape block{static_cast<std::uint32_t>(block_lengths_.size()), shape_.dim};
  for (NodeId first = 0; first < shape_.nodes; first += block.nodes) {
    block.nodes = std::min(block.nodes, shape_.nodes - first);
    backend_.tables().blend({edges, target_.data(), shape_, 1 - smoothing, norms_.data(), smoothing,
                             factors_.data(), first, block.nodes, block_.data()});
    if (smoothing != 0) {
      const kernels::DivideRows to_unit_length{block_.data(), block, block_lengths_.data()};
      backend_.tables().row_norms(block_.data(), block, block_lengths_.data());
      backend_.tables().for_each(to_unit_length.count(), to_unit_length);
    }
    copy_out(backend_, block_.data(), block.stride(),
             {out.row(first).data(), block.nodes, out.columns, out.stride});
  }
}

}  // namespace advgpu
