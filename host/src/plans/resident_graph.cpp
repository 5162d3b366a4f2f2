#include "host/src/plans/resident_graph.hpp"

#include <algorithm>
#include <cmath>

#include "advgpu/memory.hpp"
#include "host/src/plans/adjacency.hpp"
#include "host/src/plans/arcs.hpp"
#include "host/src/plans/reductions.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/plans/weight_balance.hpp"
#include "kernels/graphs.hpp"

namespace advgpu {
namespace {

using kernels::Buffer;

/// A reduction has this many threads, which fill a GPU. Their results are then combined.
constexpr std::uint64_t kPartialResults = 1 << 18;

/// The proximity keeps the entries among this many nodes of at least this degree.
constexpr std::uint64_t kMostHubs = 4096;
constexpr std::uint64_t kLeastHubDegree = 24;

/// Returns the caller's array if the back end can read it, or else a copy that `owner` holds.
template <typename T>
const T* borrow_or_copy(kernels::Arena arena, const T* values, std::uint64_t count, Memory memory,
                        Buffer<T>& owner) {
  if ((memory == Memory::device) == arena.backend().is_device()) return values;
  owner = Buffer<T>::copy_of(arena, {values, count});
  return owner.data();
}

void require_offsets(const kernels::Backend& backend, const CsrView& view) {
  require_reachable(backend, view.memory);
  require_range("the number of nodes", view.nodes, 1, kMaxNodes);
  if (std::visit([](auto* offsets) { return offsets == nullptr; }, view.offsets)) {
    throw InputError("the CSR graph has no offsets array");
  }
}

/// The view has 32-bit offsets, which take the most memory because they are copied to 64 bits.
CsrView placeholder_view(const GraphSize& size, Memory memory) {
  // This is more than any machine holds, and few enough that no count of bytes overflows.
  constexpr std::uint64_t kMostEdges = std::uint64_t{1} << 48;
  require_range("the number of edges", size.edges, 0, kMostEdges);
  const void* const array = kernels::Arena::placeholder();
  return {.nodes = size.nodes,
          .offsets = static_cast<const std::uint32_t*>(array),
          .neighbors = static_cast<const NodeId*>(array),
          .weights = size.weighted ? static_cast<const float*>(array) : nullptr,
          .directed = size.directed,
          .memory = memory};
}

}  // namespace

GraphSize size_of(kernels::Backend& backend, const CsrView& view) {
  require_offsets(backend, view);
  const std::uint64_t arcs = std::visit(
      [&](auto* offsets) -> std::uint64_t { return read_value(backend, offsets + view.nodes); },
      view.offsets);
  return {view.nodes, view.directed ? arcs : arcs / 2, view.directed, view.weights != nullptr};
}

template <typename Op>
void ResidentGraph::for_each(std::uint64_t count, const Op& op) const {
  if (arena_.allocates()) backend().graphs().for_each(count, op);
}

ResidentGraph::ResidentGraph(kernels::Backend& backend, const CsrView& view, Trust trust)
    : ResidentGraph(backend, view, trust, 0) {}

ResidentGraph::ResidentGraph(kernels::Arena counting, const GraphSize& size, Memory memory)
    : ResidentGraph(counting, placeholder_view(size, memory), Trust::already_checked,
                    std::max<std::uint64_t>(size.edges, 1) * (size.directed ? 1 : 2)) {}

ResidentGraph::ResidentGraph(kernels::Arena arena, const CsrView& view, Trust trust,
                             std::uint64_t arcs)
    : arena_(arena), arcs_(arcs) {
  const kernels::NamedPhase phase(backend(), "prepare the graph");
  require_offsets(backend(), view);
  kernels::GraphRef& ref = forward_.ref;
  ref.nodes = static_cast<std::uint32_t>(view.nodes);
  ref.directed = view.directed;
  take_offsets(view);
  if (trust == Trust::check) validate_offsets(backend(), ref);
  if (arena.allocates()) arcs_ = read_value(backend(), ref.offsets + ref.nodes);
  if (arcs_ == 0) throw InputError("the graph has no edges");
  if (view.neighbors == nullptr) throw InputError("the CSR graph has no neighbors array");

  ref.neighbors = borrow_or_copy(arena, view.neighbors, arcs_, view.memory, forward_.neighbors);
  if (view.weights != nullptr) {
    ref.weights = borrow_or_copy(arena, view.weights, arcs_, view.memory, forward_.weights);
  }
  if (trust == Trust::check) validate_edges(backend(), ref, arcs_);
  build_alias(forward_);
  if (arena.allocates()) backend().wait();
}

void ResidentGraph::take_offsets(const CsrView& view) {
  const std::uint64_t count = view.nodes + 1;
  if (const auto* wide = std::get_if<const std::uint64_t*>(&view.offsets)) {
    forward_.ref.offsets = borrow_or_copy(arena_, *wide, count, view.memory, forward_.offsets);
    return;
  }
  Buffer<std::uint32_t> copy;
  const std::uint32_t* narrow = borrow_or_copy(arena_, std::get<const std::uint32_t*>(view.offsets),
                                               count, view.memory, copy);
  forward_.offsets = {arena_, count};
  for_each(count, kernels::WidenOffsets{narrow, forward_.offsets.data()});
  forward_.ref.offsets = forward_.offsets.data();
}

void ResidentGraph::build_alias(Direction& direction) {
  if (direction.ref.weights == nullptr) return;
  if (direction.alias.size() == 0) {
    direction.alias = {arena_, arcs_};
    direction.mean_weights = {arena_, nodes()};
  }
  for_each(nodes(), kernels::BuildEdgeAlias{direction.ref, direction.alias.data(),
                                            direction.mean_weights.data()});
  direction.ref.alias = direction.alias.data();
  direction.ref.mean_weights = direction.mean_weights.data();
}

CsrView ResidentGraph::view() const {
  return {.nodes = nodes(),
          .offsets = forward().offsets,
          .neighbors = forward().neighbors,
          .weights = forward().weights,
          .directed = forward().directed,
          .memory = backend().is_device() ? Memory::device : Memory::host};
}

const kernels::GraphRef& ResidentGraph::reverse() {
  if (!forward().directed) return forward();
  if (reverse_) return reverse_->ref;

  Direction reverse;
  {
    const Buffer<NodeId> sources(arena_, arcs_);
    for_each(arcs_, kernels::ListSources{forward(), sources.data()});
    Arcs arcs = reversed_arcs(arena_, nodes(), arcs_, sources.data(), forward().neighbors,
                              forward().weights);
    reverse.offsets = row_offsets(arena_, nodes(), arcs);
    reverse.neighbors = std::move(arcs.targets);
    reverse.weights = std::move(arcs.weights);
  }
  reverse.ref = {.nodes = nodes(),
                 .offsets = reverse.offsets.data(),
                 .neighbors = reverse.neighbors.data(),
                 .weights = reverse.weights.data(),
                 .directed = true};
  build_alias(reverse);
  return reverse_.emplace(std::move(reverse)).ref;
}

Degrees ResidentGraph::weigh_nodes(const kernels::GraphRef& incoming, bool flattened) const {
  // A graph that is only counted stands for one in which every node has an edge.
  Degrees made{{arena_, nodes()}, {arena_, nodes()}, nodes()};
  const Buffer<std::uint64_t> deficits(arena_, nodes());
  {
    const Buffer<double> sums(arena_, nodes());
    if (!arena_.allocates()) return made;
    for_each(nodes(), kernels::SumDegrees{forward(), incoming, sums.data()});
    for_each(nodes(), kernels::RelateDegrees{sums.data(), largest_of(backend(), sums), flattened,
                                             made.relative.data()});
    made.connected = static_cast<std::uint32_t>(count_positive(backend(), sums, deficits));
  }
  const Buffer<std::uint64_t> surpluses(arena_, nodes());
  const double mean = sum_on_host(backend(), made.relative.data(), nodes()) / nodes();
  for_each(nodes(),
           kernels::CompareWithMean{made.relative.data(), mean, deficits.data(), surpluses.data()});
  for (std::uint64_t* values : {deficits.data(), surpluses.data()}) {
    backend().graphs().running_sums(arena_, values, nodes());
  }
  for_each(nodes(),
           kernels::FindAlias{deficits.data(), surpluses.data(), nodes(), made.negatives.data()});
  backend().wait();
  return made;
}

const Degrees& ResidentGraph::degrees() {
  if (!degrees_) degrees_ = weigh_nodes(reverse(), true);
  return *degrees_;
}

const NodeSampler& ResidentGraph::edge_sources() {
  if (!edge_sources_) edge_sources_ = weigh_nodes({}, false).negatives;
  return *edge_sources_;
}

const Adjacency& ResidentGraph::adjacency() {
  if (!adjacency_) adjacency_ = std::make_shared<const Adjacency>(*this);
  return *adjacency_;
}

void ResidentGraph::rank_hubs(Proximity& proximity) const {
  const Buffer<std::uint32_t> keys(arena_, nodes());
  const Buffer<std::uint32_t> sorted_keys(arena_, nodes());
  const Buffer<NodeId> order(arena_, nodes());
  const Buffer<std::byte> scratch(arena_, backend().sort_scratch_bytes(nodes(), 32));
  const std::uint64_t ends = arcs_ * (forward().directed ? 2 : 1);
  std::uint64_t kept = std::min({kMostHubs, std::uint64_t{nodes()}, ends / kLeastHubDegree});
  if (arena_.allocates()) {
    std::uint32_t* const ranks = proximity.hub_ranks.data();  // It first holds the nodes to sort.
    for_each(nodes(), kernels::KeyByDegree{forward(), proximity.ref.reverse, keys.data(), ranks});
    backend().sort(
        {keys.data(), ranks, sorted_keys.data(), order.data(), nodes(), 32, scratch.data()});
    for_each(nodes(), kernels::RankNodes{order.data(), ranks});
    std::vector<std::uint32_t> first_keys(std::max<std::uint64_t>(kept, 1));
    backend().copy({first_keys.data(), sorted_keys.data(), std::span(first_keys).size_bytes()});
    kept = std::ranges::count_if(first_keys, [](auto key) { return ~key >= kLeastHubDegree; });
  }
  proximity.hub_entries = Buffer<float>::filled(arena_, kept * kept, 0xFF);
  proximity.ref.hub_ranks = proximity.hub_ranks.data();
  proximity.ref.hubs = static_cast<std::uint32_t>(kept);
  proximity.ref.hub_entries = proximity.hub_entries.data();
}

const kernels::ProximityRef& ResidentGraph::proximity() {
  if (proximity_) return proximity_->ref;
  const kernels::NamedPhase phase(backend(), "find the adaptive scale");
  Proximity made{{forward(), reverse()}, {arena_, nodes()}, {arena_, nodes()}, {arena_, nodes()}};
  rank_hubs(made);
  const Buffer<double> one_step(arena_, nodes());
  const Buffer<double> maxima(arena_, std::min<std::uint64_t>(arcs_, kPartialResults));
  if (!arena_.allocates()) return proximity_.emplace(std::move(made)).ref;
  kernels::ProximityRef& ref = made.ref;
  for_each(nodes(), kernels::InvertStrengths{forward(), made.inverse_strengths.data()});
  ref.inverse_strengths = made.inverse_strengths.data();
  for_each(nodes(), kernels::SumColumns{ref, nullptr, one_step.data()});
  for_each(nodes(), kernels::SumColumns{ref, one_step.data(), made.column_sums.data()});
  ref.column_sums = made.column_sums.data();

  const Buffer<double>& bounds = one_step;  // Its first use is over.
  for_each(nodes(), kernels::BoundShares{ref, bounds.data()});
  const double least = 0.499 * largest_of(backend(), bounds);
  for_each(maxima.size(),
           kernels::LargestShares{ref, bounds.data(), least, arcs_, maxima.data(), maxima.size()});
  ref.largest_log = std::log(largest_of(backend(), maxima) * nodes());
  // Where no pair is closer than chance, as in a star, only rounding keeps that from 0.
  if (ref.largest_log < 1e-5) ref.largest_log = 0;
  return proximity_.emplace(std::move(made)).ref;
}

std::uint64_t ResidentGraph::fingerprint() const {
  const Buffer<std::uint64_t> sums(arena_, std::min<std::uint64_t>(nodes(), kPartialResults));
  for_each(sums.size(), kernels::HashEdges{forward(), sums.data(), sums.size()});
  return accumulate_in_place(backend(), sums) + (forward().directed ? 1 : 0);
}

void ResidentGraph::scale_weights(const Buffer<float>& factors) {
  const auto scale = [&](Direction& direction) {
    if (direction.weights.size() == 0) direction.weights = {arena_, arcs_};
    for_each(nodes(),
             kernels::ScaleWeights{direction.ref, factors.data(), direction.weights.data()});
    direction.ref.weights = direction.weights.data();
    build_alias(direction);
  };
  scale(forward_);
  if (reverse_) scale(*reverse_);
}

void ResidentGraph::balance_weights() {
  if (const Buffer<float> factors = balancing_factors(*this); factors.size() != 0) {
    scale_weights(factors);
  }
}

ResidentGraph& ResidentGraph::with_weights(Weights weights) {
  if (weights == Weights::as_given) return *this;
  if (!balanced_) {
    std::unique_ptr<ResidentGraph> balanced;
    if (const Buffer<float> factors = balancing_factors(*this); factors.size() != 0) {
      balanced = std::make_unique<ResidentGraph>(
          ResidentGraph(arena_, view(), Trust::already_checked, arcs_));
      balanced->scale_weights(factors);
    }
    balanced_ = std::move(balanced);
  }
  return *balanced_ ? **balanced_ : *this;
}

void ResidentGraph::drop_weights() {
  reverse();
  for (Direction* direction : {&forward_, reverse_ ? &*reverse_ : &forward_}) {
    direction->weights = {};
    direction->ref.weights = nullptr;
  }
}

kernels::WalkJob ResidentGraph::walk_job(const WalkLaw& law, std::uint64_t seed,
                                         const kernels::RoundState* round_state) const {
  return {.graph = forward(),
          .node2vec = {1 / law.p, 1 / law.q, law.plus},
          .restart = law.restart,
          .seed = seed,
          .round_state = round_state,
          .epoch_walks = ~std::uint64_t{0}};
}

kernels::WalkJob ResidentGraph::epoch_walk_job(const WalkLaw& law, std::uint64_t seed,
                                               const kernels::RoundState* round_state) {
  kernels::WalkJob job = walk_job(law, seed, round_state);
  if (forward().directed) job.reverse = reverse();
  job.epoch_walks = nodes();
  job.shuffled = true;
  return job;
}

}  // namespace advgpu
