#include "host/src/autoencoder/walk_loss.hpp"

#include "kernels/samples.hpp"

namespace advgpu {
namespace {

kernels::WalkJob restart_walks(const ResidentGraph& graph, const AutoencoderOptions& options,
                               EpochSeed seed) {
  kernels::WalkJob job =
      graph.walk_job({.restart = options.restart.value_or(0)}, seed.seed, seed.round_state);
  job.count = options.walks.value_or(graph.nodes());
  job.epoch_walks = graph.nodes();
  job.shuffled = options.walks.has_value();
  job.out = {nullptr, options.length.value_or(0)};
  return job;
}

}  // namespace

// With a window every position is a center. Without one, the start alone is paired with the rest.
WalkLoss::WalkLoss(const ResidentGraph& graph, const AutoencoderOptions& options, EpochSeed seed)
    : backend_(graph.backend()),
      walk_job_(restart_walks(graph, options, seed)),
      walks_(graph.arena(), walk_job_.count * walk_job_.out.length),
      draw_{.walks = walks_.data(),
            .length = walk_job_.out.length,
            .window = options.window.value_or(walk_job_.out.length - 1),
            .centers = options.window ? walk_job_.out.length : 1},
      pairs_(graph.arena(), graph.nodes(),
             2 * walk_job_.count * draw_.centers * draw_.center_slots(), seed) {
  walk_job_.out.nodes = walks_.data();
  draw_.draw = pairs_.draw();
  const double window = draw_.window;
  const double walk_pairs = options.window ? window * (2.0 * draw_.length - window - 1) : window;
  weight_ = static_cast<float>(options.lambda.value_or(1) / walk_pairs /
                               static_cast<double>(walk_job_.count));
}

void WalkLoss::add(const Tensor& vectors, const Tensor& contexts, float* losses) const {
  backend_.samples().walk(walk_job_);
  backend_.layers().for_each(pairs_.size() / 2, draw_);
  pairs_.add(vectors, contexts, draw_.centers == 1 && !walk_job_.shuffled, weight_, losses);
}

}  // namespace advgpu
