#include "host/src/autoencoder/losses.hpp"

#include <algorithm>
#include <bit>

namespace advgpu {
namespace {

kernels::WalkJob restart_walks(const ResidentGraph& graph, const AutoencoderOptions& options,
                               EpochSeed seed) {
  kernels::WalkJob job =
      graph.walk_job({.restart = options.restart.value_or(0)}, seed.seed, seed.cursor);
  job.count = options.walks.value_or(graph.nodes());
  job.epoch_walks = graph.nodes();
  job.shuffled = options.walks.has_value();
  job.out = {nullptr, options.length.value_or(0)};
  return job;
}

}  // namespace

PairSample::PairSample(kernels::Backend& backend, std::uint32_t nodes, std::uint64_t count,
                       EpochSeed seed)
    : backend_(backend),
      key_bits_(static_cast<int>(std::bit_width(nodes))),
      sources_(backend, count),
      targets_(backend, count),
      sorted_ends_(backend, count),
      sorted_partners_(backend, count),
      offsets_(backend, nodes + std::size_t{1}),
      scratch_(backend, backend.sort_scratch_bytes(count, key_bits_)),
      draw_{sources_.data(), targets_.data(), nodes, seed.seed, seed.cursor} {}

void PairSample::add(const Tensor& sources, const Tensor& targets, bool sources_ascend,
                     float weight, float* losses) const {
  const auto add_side = [&](const Tensor& own, const Tensor& others, const NodeId* ends,
                            const NodeId* partners, bool sorted) {
    if (!sorted) {
      backend_.sort({ends, partners, sorted_ends_.data(), sorted_partners_.data(), size(),
                     key_bits_, scratch_.data()});
      ends = sorted_ends_.data();
      partners = sorted_partners_.data();
    }
    backend_.layers().for_each(offsets_.size(),
                               kernels::FindListOffsets{ends, size(), offsets_.data()});
    backend_.layers().pair_lists({.shape = own.shape,
                                  .own = own.values,
                                  .others = others.values,
                                  .offsets = offsets_.data(),
                                  .partners = partners,
                                  .positive = {.attract = weight},
                                  .negative = weight,
                                  .gradient = own.gradient,
                                  .losses = losses});
  };
  add_side(sources, targets, draw_.sources, draw_.targets, sources_ascend);
  add_side(targets, sources, draw_.targets, draw_.sources, false);
}

ReconstructionLoss::ReconstructionLoss(const Adjacency& adjacency, Decoder decoder, EpochSeed seed,
                                       const Tensor& vectors, float* losses)
    : layers_(adjacency.backend.layers()),
      vectors_(vectors),
      edges_{.shape = vectors.shape,
             .own = vectors.values,
             .others = vectors.values,
             .offsets = adjacency.normalized.offsets.data(),
             .partners = adjacency.normalized.indices.data(),
             .weights = adjacency.weights.data(),
             .gradient = vectors.gradient,
             .losses = losses} {
  // An edge's one place in a list stands for both of its directions, so its weights are doubled.
  const auto entries = static_cast<double>(adjacency.normalized.indices.size());
  if (decoder == Decoder::sampled) {
    edges_.positive = {.attract = static_cast<float>(1 / entries)};
    negatives_.emplace(adjacency.backend, adjacency.nodes(),
                       std::uint64_t{kernels::DrawNodePairs::kPerNode} * adjacency.nodes(), seed);
    return;
  }
  // Every pair repels, and the edges then take their repulsion back.
  const double nodes = adjacency.nodes();
  const double arcs = entries - nodes;
  const auto repel = static_cast<float>(1 / (2 * (nodes * nodes - arcs)));
  edges_.positive = {.attract = static_cast<float>(1 / arcs), .repel = -2 * repel};
  all_pairs_ = layers_.prepare(
      kernels::AllPairsJob{vectors.values, vectors.shape, repel, vectors.gradient, losses});
}

void ReconstructionLoss::add() const {
  if (negatives_) {
    layers_.for_each(negatives_->size(), kernels::DrawNodePairs{negatives_->draw()});
    negatives_->add(vectors_, vectors_, true, 0.5F / static_cast<float>(negatives_->size()),
                    edges_.losses);
  } else {
    all_pairs_();
  }
  layers_.pair_lists(edges_);
}

// With a window every position is a center. Without one, the start alone is paired with the rest.
WalkLoss::WalkLoss(const ResidentGraph& graph, const AutoencoderOptions& options, EpochSeed seed)
    : backend_(graph.backend()),
      walk_job_(restart_walks(graph, options, seed)),
      walks_(backend_, walk_job_.count * walk_job_.out.length),
      draw_{.walks = walks_.data(),
            .length = walk_job_.out.length,
            .window = options.window.value_or(walk_job_.out.length - 1),
            .centers = options.window ? walk_job_.out.length : 1},
      pairs_(backend_, graph.nodes(), 2 * walk_job_.count * draw_.centers * draw_.center_slots(),
             seed) {
  walk_job_.out.nodes = walks_.data();
  draw_.draw = pairs_.draw();
  const double window = draw_.window;
  const double walk_pairs = options.window ? window * (2.0 * draw_.length - window - 1) : window;
  weight_ = static_cast<float>(options.lambda.value_or(1) / walk_pairs /
                               static_cast<double>(walk_job_.count));
}

void WalkLoss::add(const Tensor& vectors, const Tensor& contexts, float* losses) const {
  backend_.walk(walk_job_);
  backend_.layers().for_each(pairs_.size() / 2, draw_);
  pairs_.add(vectors, contexts, draw_.centers == 1 && !walk_job_.shuffled, weight_, losses);
}

}  // namespace advgpu
