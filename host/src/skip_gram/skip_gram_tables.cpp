#include "host/src/skip_gram/skip_gram_tables.hpp"

#include <cmath>
#include <numeric>

namespace advgpu {

SkipGramTables::SkipGramTables(ResidentGraph& graph, const Settings& settings)
    : backend_(graph.backend()),
      shape_{graph.nodes(), settings.resolved.dim},
      connected_(graph.degrees().connected),
      target_(backend_, shape_.elements()),
      context_(backend_, settings.one_table() ? 0 : shape_.elements()),
      norms_(backend_, shape_.nodes),
      partial_sums_(backend_, kernels::ceil_div(shape_.nodes, 256)) {
  const auto init = [&](float* rows, kernels::Purpose purpose, float scale, bool normal) {
    const kernels::InitRows op{
        rows,  shape_, graph.degrees().relative.data(), {settings.resolved.seed, purpose},
        scale, normal};
    backend_.for_each(op.count(), op);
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
  backend_.row_norms(target_.data(), shape_, norms_.data());
  backend_.for_each(partial_sums_.size(),
                    kernels::PartialSums{norms_.data(), norms_.size(), partial_sums_.data(),
                                         partial_sums_.size()});
  const std::vector<double> sums = partial_sums_.to_host();
  return static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0.0) / connected_);
}

void SkipGramTables::write_vectors(ResidentGraph& graph, float smoothing, MatrixView<float> out) {
  const kernels::NamedPhase phase(backend_, "write the vectors");
  backend_.row_norms(target_.data(), shape_, norms_.data());
  kernels::TableShape block{output_block_rows(shape_.nodes, shape_.dim), shape_.dim};
  const kernels::Buffer<float> rows(backend_, block.elements());
  const kernels::Buffer<float> lengths(backend_, block.nodes);
  for (NodeId first = 0; first < shape_.nodes; first += block.nodes) {
    block.nodes = std::min(block.nodes, shape_.nodes - first);
    const kernels::DivideRows to_unit_length{rows.data(), block, lengths.data()};
    backend_.for_each(to_unit_length.count(),
                      kernels::SmoothRows{graph.forward(), graph.reverse(), target_.data(), shape_,
                                          norms_.data(), smoothing, first, rows.data()});
    if (smoothing != 0) {
      backend_.row_norms(rows.data(), block, lengths.data());
      backend_.for_each(to_unit_length.count(), to_unit_length);
    }
    copy_out(backend_, rows.data(), block.stride(),
             {out.row(first).data(), block.nodes, out.columns, out.stride});
  }
}

}  // namespace advgpu
