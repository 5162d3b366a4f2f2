#include "host/src/plans/resident_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "advgpu/memory.hpp"
#include "host/src/plans/adjacency.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/plans/weight_balance.hpp"
#include "kernels/graphs.hpp"

namespace advgpu {
namespace {

using kernels::Buffer;

/// A reduction has this many threads, which fill a GPU. The host combines their results.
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
      [&]<typename Offset>(const Offset* offsets) {
        Offset last = 0;
        backend.copy({&last, offsets + view.nodes, sizeof(last)});
        return std::uint64_t{last};
      },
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
  if (arena.allocates()) backend().copy({&arcs_, ref.offsets + ref.nodes, sizeof(arcs_)});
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

  Direction reverse{.offsets = {arena_, nodes() + std::size_t{1}}, .neighbors = {arena_, arcs_}};
  {
    // A stable sort by target leaves each reversed row ascending.
    const int key_bits = static_cast<int>(std::bit_width(nodes()));
    const Buffer<NodeId> targets(arena_, arcs_);
    const Buffer<std::byte> scratch(arena_, backend().sort_scratch_bytes(arcs_, key_bits));
    const auto sort_by_target = [&](const void* values, void* sorted) {
      if (!arena_.allocates()) return;
      backend().sort({forward().neighbors, static_cast<const std::uint32_t*>(values),
                      targets.data(), static_cast<std::uint32_t*>(sorted), arcs_, key_bits,
                      scratch.data()});
    };
    {
      const Buffer<NodeId> sources(arena_, arcs_);
      for_each(arcs_, kernels::ListSources{forward(), sources.data()});
      sort_by_target(sources.data(), reverse.neighbors.data());
    }
    if (forward().weights != nullptr) {
      reverse.weights = {arena_, arcs_};
      sort_by_target(forward().weights, reverse.weights.data());
    }
    for_each(reverse.offsets.size(),
             kernels::FindOffsets{targets.data(), arcs_, reverse.offsets.data()});
  }
  reverse.ref = {.nodes = nodes(),
                 .offsets = reverse.offsets.data(),
                 .neighbors = reverse.neighbors.data(),
                 .weights = reverse.weights.data(),
                 .directed = true};
  build_alias(reverse);
  return reverse_.emplace(std::move(reverse)).ref;
}

// The host builds the alias table, since it is one sequential sweep and both back ends must agree.
std::vector<float> ResidentGraph::weigh_nodes(const kernels::GraphRef& incoming, bool flattened,
                                              NodeSampler& sampler) const {
  sampler = {arena_, nodes()};
  const Buffer<double> sums(arena_, nodes());
  arena_.declare_host(nodes() * (sizeof(double) + sizeof(float) + sizeof(kernels::AliasEntry)));
  if (!arena_.allocates()) return {};

  for_each(nodes(), kernels::SumDegrees{forward(), incoming, sums.data()});
  const std::vector<double> degrees = sums.to_host();
  const double largest = *std::ranges::max_element(degrees);
  std::vector<float> relative(nodes());
  for (NodeId node = 0; node < nodes(); ++node) {
    if (degrees[node] == 0) continue;
    const double share = degrees[node] / largest;
    const double value = flattened ? std::sqrt(share * std::sqrt(share)) : share;
    relative[node] = std::max(static_cast<float>(value), 1e-30F);
  }
  std::vector<kernels::AliasEntry> table(nodes());
  kernels::build_alias(relative.data(), nodes(), table.data());
  sampler.assign(table);
  return relative;
}

const Degrees& ResidentGraph::degrees() {
  if (degrees_) return *degrees_;
  const kernels::GraphRef& incoming = reverse();
  Degrees made{.relative = {arena_, nodes()}};
  const std::vector<float> relative = weigh_nodes(incoming, true, made.negatives);
  made.relative.assign(relative);
  made.connected = nodes() - static_cast<std::uint32_t>(std::ranges::count(relative, 0.0F));
  return degrees_.emplace(std::move(made));
}

const NodeSampler& ResidentGraph::edge_sources() {
  if (edge_sources_) return *edge_sources_;
  NodeSampler made;
  weigh_nodes({}, false, made);
  return edge_sources_.emplace(std::move(made));
}

const Adjacency& ResidentGraph::adjacency() {
  if (!adjacency_) adjacency_ = std::make_shared<const Adjacency>(*this);
  return *adjacency_;
}

void ResidentGraph::rank_hubs(Proximity& proximity) const {
  kernels::SumDegrees count{proximity.ref.graph, proximity.ref.reverse,
                            proximity.column_sums.data()};
  count.graph.mean_weights = count.reverse.mean_weights = nullptr;
  for_each(nodes(), count);
  const std::vector<double> degrees = proximity.column_sums.to_host();
  std::vector<NodeId> hubs;
  for (NodeId node = 0; node < nodes(); ++node) {
    if (degrees[node] >= kLeastHubDegree) hubs.push_back(node);
  }
  const std::size_t kept = std::min<std::size_t>(hubs.size(), kMostHubs);
  proximity.hub_entries = Buffer<float>::filled(arena_, kept * kept, 0xFF);
  std::ranges::partial_sort(hubs, hubs.begin() + static_cast<std::ptrdiff_t>(kept), std::greater(),
                            [&](NodeId node) { return degrees[node]; });
  std::vector<std::uint32_t> ranks(nodes(), kNoNode);
  for (std::uint32_t rank = 0; rank < kept; ++rank) ranks[hubs[rank]] = rank;

  proximity.hub_ranks.assign(ranks);
  proximity.ref.hub_ranks = proximity.hub_ranks.data();
  proximity.ref.hubs = static_cast<std::uint32_t>(kept);
  proximity.ref.hub_entries = proximity.hub_entries.data();
}

const kernels::ProximityRef& ResidentGraph::proximity() {
  if (proximity_) return proximity_->ref;
  const kernels::NamedPhase phase(backend(), "find the adaptive scale");
  Proximity made{{forward(), reverse()}, {arena_, nodes()}, {arena_, nodes()}, {arena_, nodes()}};
  const Buffer<double> one_step(arena_, nodes());
  const Buffer<double> maxima(arena_, std::min<std::uint64_t>(arcs_, kPartialResults));
  if (!arena_.allocates()) {
    const std::uint64_t ends = arcs_ * (forward().directed ? 2 : 1);
    const std::uint64_t hubs =
        std::min({kMostHubs, std::uint64_t{nodes()}, ends / kLeastHubDegree});
    made.hub_entries = {arena_, hubs * hubs};
    return proximity_.emplace(std::move(made)).ref;
  }
  rank_hubs(made);
  kernels::ProximityRef& ref = made.ref;
  for_each(nodes(), kernels::InvertStrengths{forward(), made.inverse_strengths.data()});
  ref.inverse_strengths = made.inverse_strengths.data();
  for_each(nodes(), kernels::SumColumns{ref, nullptr, one_step.data()});
  for_each(nodes(), kernels::SumColumns{ref, one_step.data(), made.column_sums.data()});
  ref.column_sums = made.column_sums.data();

  const Buffer<double>& bounds = one_step;  // Its first use is over.
  for_each(nodes(), kernels::BoundShares{ref, bounds.data()});
  const double least = 0.499 * std::ranges::max(bounds.to_host());
  for_each(maxima.size(),
           kernels::LargestShares{ref, bounds.data(), least, arcs_, maxima.data(), maxima.size()});
  ref.largest_log = std::log(std::ranges::max(maxima.to_host()) * nodes());
  // Where no pair is closer than chance, as in a star, only rounding keeps that from 0.
  if (ref.largest_log < 1e-5) ref.largest_log = 0;
  return proximity_.emplace(std::move(made)).ref;
}

std::uint64_t ResidentGraph::fingerprint() const {
  const Buffer<std::uint64_t> sums(arena_, std::min<std::uint64_t>(nodes(), kPartialResults));
  for_each(sums.size(), kernels::HashEdges{forward(), sums.data(), sums.size()});
  const std::vector<std::uint64_t> parts = sums.to_host();
  return std::accumulate(parts.begin(), parts.end(), std::uint64_t{forward().directed ? 1U : 0U});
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
