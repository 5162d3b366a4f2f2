#include "host/src/plans/decoder.hpp"

#include <bit>

namespace advgpu {

DrawnPairs::DrawnPairs(kernels::Arena arena, std::uint32_t nodes, std::uint64_t count,
                       EpochSeed seed)
    : backend_(arena.backend()),
      key_bits_(static_cast<int>(std::bit_width(nodes))),
      sources_(arena, count),
      targets_(arena, count),
      sorted_ends_(arena, count),
      sorted_partners_(arena, count),
      offsets_(arena, nodes + std::size_t{1}),
      scratch_(arena, backend_.sort_scratch_bytes(count, key_bits_)),
      draw_{sources_.data(), targets_.data(), nodes, seed.seed, seed.round_state} {}

void DrawnPairs::add(const Tensor& sources, const Tensor& targets, bool sources_ascend,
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
    : layers_(adjacency.arena.backend().layers()),
      vectors_(vectors),
      edges_{.shape = vectors.shape,
             .offsets = adjacency.normalized.offsets.data(),
             .partners = adjacency.normalized.indices.data(),
             .weights = adjacency.weights.data(),
             .losses = losses} {
  // An edge's one place in a list stands for both of its directions, so its weights are doubled.
  const auto entries = static_cast<double>(adjacency.normalized.indices.size());
  if (decoder == Decoder::sampled) {
    edges_.positive = {.attract = static_cast<float>(1 / entries)};
    negatives_.emplace(adjacency.arena, adjacency.nodes(),
                       std::uint64_t{kernels::DrawNodePairs::kPerNode} * adjacency.nodes(), seed);
    return;
  }
  // Every pair repels, and the edges then take their repulsion back.
  const double nodes = adjacency.nodes();
  const double arcs = entries - nodes;
  repulsion_ = static_cast<float>(1 / (2 * (nodes * nodes - arcs)));
  edges_.positive = {.attract = static_cast<float>(1 / arcs), .repel = -2 * repulsion_};
  all_pairs_ = layers_.prepare_all_pairs(vectors.shape, adjacency.arena);
}

void ReconstructionLoss::add(const Tensor& vectors) const {
  if (negatives_) {
    layers_.for_each(negatives_->size(), kernels::DrawNodePairs{negatives_->draw()});
    negatives_->add(vectors, vectors, true, 0.5F / static_cast<float>(negatives_->size()),
                    edges_.losses);
  } else {
    all_pairs_({vectors.values, vectors.shape, repulsion_, vectors.gradient, edges_.losses});
  }
  kernels::PairListsJob edges = edges_;
  edges.own = edges.others = vectors.values;
  edges.gradient = vectors.gradient;
  layers_.pair_lists(edges);
}

}  // namespace advgpu
