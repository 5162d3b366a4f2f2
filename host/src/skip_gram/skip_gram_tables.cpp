#include "host/src/skip_gram/skip_gram_tables.hpp"

#include <cmath>
#include <numeric>

#include "host/src/shard/shared_steps.hpp"
#include "host/src/skip_gram/trainer.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

SkipGramTables::SkipGramTables(ResidentGraph& graph, const Settings& settings, WorkerGroup& group)
    : backend_(graph.backend()),
      shares_(graph.arena(), group, {graph.nodes(), settings.resolved.dim}),
      connected_(graph.degrees().connected),
      hub_degree_(std::max(3 * settings.mean_degree * settings.mean_degree,
                           static_cast<float>(connected_) / 50)),
      target_(graph.arena(), shares_.room(most_fetched_rows(
                                 backend_, group, tiles_in_step(settings, graph.nodes())))),
      context_(graph.arena(), settings.one_table() ? 0 : target_.size()),
      norms_(graph.arena(), graph.nodes()),
      factors_(graph.arena(), graph.nodes()),
      partial_sums_(graph.arena(), kernels::ceil_div(graph.nodes(), 256)) {
  if (!graph.arena().allocates()) return;
  const auto init = [&](float* rows, kernels::Purpose purpose, float scale, bool normal) {
    const kernels::InitRows op{rows,
                               shares_.own_rows(),
                               graph.degrees().relative.data(),
                               {settings.resolved.seed, purpose},
                               scale,
                               normal,
                               shares_.rows().first()};
    backend_.tables().for_each(op.count(), op);
  };
  const auto dim = static_cast<float>(shape().dim);
  init(target_.data(), kernels::Purpose::target_init, 1 / dim, false);
  if (settings.on_tiles() || settings.one_table()) {
    context_.fill();
  } else {
    init(context_.data(), kernels::Purpose::context_init, 1 / std::sqrt(dim), true);
  }
}

void SkipGramTables::list_state(StateList& state) const {
  state.add_share("target", target_.data(), shares_.rows(), shape().dim, shape().stride());
  if (context_.size() == 0) return;
  state.add_share("context", context_.data(), shares_.rows(), shape().dim, shape().stride());
}

void SkipGramTables::measure_norms() {
  backend_.tables().row_norms(target_.data(), shares_.own_rows(),
                              norms_.data() + shares_.rows().first());
  shares_.group().all_gather(shares_.memory(), norms_.data(), sizeof(float), shares_.rows());
}

float SkipGramTables::mean_norm() {
  measure_norms();
  backend_.tables().for_each(
      partial_sums_.size(), kernels::PartialSums{norms_.data(), norms_.size(), partial_sums_.data(),
                                                 partial_sums_.size()});
  const std::vector<double> sums = partial_sums_.to_host();
  return static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0.0) / connected_);
}

void SkipGramTables::make_vectors(ResidentGraph& graph, std::optional<float> smoothing) {
  kernels::Buffer<float> room = std::move(context_);
  if (!smoothing) return;
  const kernels::NamedPhase phase(backend_, "smooth the vectors");
  if (room.size() == 0) room = {graph.arena(), target_.size()};
  measure_norms();
  const kernels::BothWays edges{graph.forward(), graph.reverse()};
  backend_.tables().for_each(graph.nodes(),
                             kernels::DampHubs{edges, hub_degree_, norms_.data(), factors_.data()});
  float* rows = target_.data();
  float* spare = room.data();
  shares_.to_columns(rows, spare);
  backend_.tables().blend({edges, rows, shares_.own_columns(), 1 - *smoothing, norms_.data(),
                           *smoothing, factors_.data(), spare});
  std::swap(rows, spare);
  shares_.to_rows(rows, spare);
  if (rows != target_.data()) target_ = std::move(room);
  if (*smoothing == 0) return;
  const kernels::DivideRows to_unit_length{rows, shares_.own_rows(), norms_.data()};
  backend_.tables().row_norms(rows, shares_.own_rows(), norms_.data());
  backend_.tables().for_each(to_unit_length.count(), to_unit_length);
}

}  // namespace advgpu
