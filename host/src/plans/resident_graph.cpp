#include "host/src/plans/resident_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <list>
#include <numeric>

#include "advgpu/prepared_graph.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/plans/weight_balance.hpp"

namespace advgpu {
namespace {

using kernels::Buffer;

/// A reduction leaves this many for the host: enough threads to fill a GPU.
constexpr std::uint64_t kPartialResults = 1 << 18;

/// The caller's array if the back end can read it, or else a copy that `owner` holds.
template <typename T>
const T* borrow_or_copy(kernels::Backend& backend, const T* values, std::uint64_t count,
                        Memory memory, Buffer<T>& owner) {
  if ((memory == Memory::device) == backend.is_device()) return values;
  owner = Buffer<T>::copy_of(backend, {values, count});
  return owner.data();
}

}  // namespace

ResidentGraph::ResidentGraph(kernels::Backend& backend, const CsrView& view, Trust trust)
    : backend_(&backend) {
  const kernels::NamedPhase phase(backend, "prepare the graph");
  require_offsets(backend, view);
  kernels::GraphRef& ref = forward_.ref;
  ref.nodes = static_cast<std::uint32_t>(view.nodes);
  ref.directed = view.directed;
  take_offsets(view);
  if (trust == Trust::check) validate_offsets(backend, ref);
  backend.copy({&arcs_, ref.offsets + ref.nodes, sizeof(arcs_)});
  if (arcs_ == 0) throw InputError("the graph has no edges");
  if (view.neighbors == nullptr) throw InputError("the CSR graph has no neighbors array");

  ref.neighbors = borrow_or_copy(backend, view.neighbors, arcs_, view.memory, forward_.neighbors);
  if (view.weights != nullptr) {
    ref.weights = borrow_or_copy(backend, view.weights, arcs_, view.memory, forward_.weights);
  }
  if (trust == Trust::check) validate_edges(backend, ref, arcs_);
  build_alias(forward_);
  backend.wait();
}

void ResidentGraph::take_offsets(const CsrView& view) {
  const std::uint64_t count = view.nodes + 1;
  if (const auto* wide = std::get_if<const std::uint64_t*>(&view.offsets)) {
    forward_.ref.offsets = borrow_or_copy(*backend_, *wide, count, view.memory, forward_.offsets);
    return;
  }
  Buffer<std::uint32_t> copy;
  const std::uint32_t* narrow = borrow_or_copy(
      *backend_, std::get<const std::uint32_t*>(view.offsets), count, view.memory, copy);
  forward_.offsets = {*backend_, count};
  backend_->for_each(count, kernels::WidenOffsets{narrow, forward_.offsets.data()});
  forward_.ref.offsets = forward_.offsets.data();
}

void ResidentGraph::build_alias(Direction& direction) {
  if (direction.ref.weights == nullptr) return;
  if (direction.alias.size() == 0) {
    direction.alias = {*backend_, arcs_};
    direction.mean_weights = {*backend_, nodes()};
  }
  backend_->for_each(nodes(), kernels::BuildEdgeAlias{direction.ref, direction.alias.data(),
                                                      direction.mean_weights.data()});
  direction.ref.alias = direction.alias.data();
  direction.ref.mean_weights = direction.mean_weights.data();
}

const kernels::GraphRef& ResidentGraph::reverse() {
  if (!forward().directed) return forward();
  if (reverse_) return reverse_->ref;

  Direction reverse{.offsets = {*backend_, nodes() + std::size_t{1}},
                    .neighbors = {*backend_, arcs_}};
  {
    // A stable sort by target leaves each reversed row ascending.
    const int key_bits = static_cast<int>(std::bit_width(nodes()));
    const Buffer<NodeId> targets(*backend_, arcs_);
    const Buffer<std::byte> scratch(*backend_, backend_->sort_scratch_bytes(arcs_, key_bits));
    const auto sort_by_target = [&](const void* values, void* sorted) {
      backend_->sort({forward().neighbors, static_cast<const std::uint32_t*>(values),
                      targets.data(), static_cast<std::uint32_t*>(sorted), arcs_, key_bits,
                      scratch.data()});
    };
    {
      const Buffer<NodeId> sources(*backend_, arcs_);
      backend_->for_each(arcs_, kernels::ListSources{forward(), sources.data()});
      sort_by_target(sources.data(), reverse.neighbors.data());
    }
    if (forward().weights != nullptr) {
      reverse.weights = {*backend_, arcs_};
      sort_by_target(forward().weights, reverse.weights.data());
    }
    backend_->for_each(reverse.offsets.size(),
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

std::vector<float> ResidentGraph::relative_degrees(const kernels::GraphRef& incoming,
                                                   bool flattened) const {
  const Buffer<double> sums(*backend_, nodes());
  backend_->for_each(nodes(), kernels::SumDegrees{forward(), incoming, sums.data()});
  const std::vector<double> degrees = sums.to_host();
  const double largest = *std::ranges::max_element(degrees);
  std::vector<float> relative(nodes());
  for (NodeId node = 0; node < nodes(); ++node) {
    if (degrees[node] == 0) continue;
    const double share = degrees[node] / largest;
    const double value = flattened ? std::sqrt(share * std::sqrt(share)) : share;
    relative[node] = std::max(static_cast<float>(value), 1e-30F);
  }
  return relative;
}

// The host builds this table, since it is one sequential sweep and both back ends must agree.
NodeSampler ResidentGraph::node_sampler(const std::vector<float>& weights) const {
  std::vector<kernels::AliasEntry> table(nodes());
  kernels::build_alias(weights.data(), nodes(), table.data());
  return NodeSampler::copy_of(*backend_, table);
}

const Degrees& ResidentGraph::degrees() {
  if (degrees_) return *degrees_;
  const std::vector<float> relative = relative_degrees(reverse(), true);
  return degrees_.emplace(
      Degrees{Buffer<float>::copy_of(*backend_, relative), node_sampler(relative),
              nodes() - static_cast<std::uint32_t>(std::ranges::count(relative, 0.0F))});
}

const NodeSampler& ResidentGraph::edge_sources() {
  if (edge_sources_.size() == 0) edge_sources_ = node_sampler(relative_degrees({}, false));
  return edge_sources_;
}

void ResidentGraph::rank_hubs(Proximity& proximity) const {
  kernels::SumDegrees count{proximity.ref.graph, proximity.ref.reverse,
                            proximity.column_sums.data()};
  count.graph.mean_weights = count.reverse.mean_weights = nullptr;
  backend_->for_each(nodes(), count);
  const std::vector<double> degrees = proximity.column_sums.to_host();
  std::vector<NodeId> hubs;
  for (NodeId node = 0; node < nodes(); ++node) {
    if (degrees[node] >= kLeastHubDegree) hubs.push_back(node);
  }
  const std::size_t kept = std::min<std::size_t>(hubs.size(), kMostHubs);
  std::ranges::partial_sort(hubs, hubs.begin() + static_cast<std::ptrdiff_t>(kept), std::greater(),
                            [&](NodeId node) { return degrees[node]; });
  std::vector<std::uint32_t> ranks(nodes(), kNoNode);
  for (std::uint32_t rank = 0; rank < kept; ++rank) ranks[hubs[rank]] = rank;

  proximity.hub_ranks = Buffer<std::uint32_t>::copy_of(*backend_, ranks);
  proximity.hub_entries = Buffer<float>::filled(*backend_, kept * kept, 0xFF);
  proximity.ref.hub_ranks = proximity.hub_ranks.data();
  proximity.ref.hubs = static_cast<std::uint32_t>(kept);
  proximity.ref.hub_entries = proximity.hub_entries.data();
}

const kernels::ProximityRef& ResidentGraph::proximity() {
  if (proximity_) return proximity_->ref;
  const kernels::NamedPhase phase(*backend_, "find the adaptive scale");
  Proximity made{{forward(), reverse()}, {*backend_, nodes()}, {*backend_, nodes()}};
  rank_hubs(made);
  kernels::ProximityRef& ref = made.ref;
  backend_->for_each(nodes(), kernels::InvertStrengths{forward(), made.inverse_strengths.data()});
  ref.inverse_strengths = made.inverse_strengths.data();
  const Buffer<double> one_step(*backend_, nodes());
  backend_->for_each(nodes(), kernels::SumColumns{ref, nullptr, one_step.data()});
  backend_->for_each(nodes(), kernels::SumColumns{ref, one_step.data(), made.column_sums.data()});
  ref.column_sums = made.column_sums.data();

  const Buffer<double>& bounds = one_step;  // Which has served its turn.
  backend_->for_each(nodes(), kernels::BoundShares{ref, bounds.data()});
  const double least = 0.499 * std::ranges::max(bounds.to_host());
  const Buffer<double> maxima(*backend_, std::min<std::uint64_t>(arcs_, kPartialResults));
  backend_->for_each(maxima.size(), kernels::LargestShares{ref, bounds.data(), least, arcs_,
                                                           maxima.data(), maxima.size()});
  ref.largest_log = std::log(std::ranges::max(maxima.to_host()) * nodes());
  // Where no pair is closer than chance, as in a star, only rounding keeps that from 0.
  if (ref.largest_log < 1e-5) ref.largest_log = 0;
  return proximity_.emplace(std::move(made)).ref;
}

std::uint64_t ResidentGraph::fingerprint() const {
  const Buffer<std::uint64_t> sums(*backend_, std::min<std::uint64_t>(nodes(), kPartialResults));
  backend_->for_each(sums.size(), kernels::HashEdges{forward(), sums.data(), sums.size()});
  const std::vector<std::uint64_t> parts = sums.to_host();
  return std::accumulate(parts.begin(), parts.end(), std::uint64_t{forward().directed ? 1U : 0U});
}

void ResidentGraph::scale_weights(const Buffer<float>& factors) {
  const auto scale = [&](Direction& direction) {
    if (direction.weights.size() == 0) direction.weights = {*backend_, arcs_};
    backend_->for_each(
        nodes(), kernels::ScaleWeights{direction.ref, factors.data(), direction.weights.data()});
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
      const CsrView borrowed{.nodes = nodes(),
                             .offsets = forward().offsets,
                             .neighbors = forward().neighbors,
                             .weights = forward().weights,
                             .directed = forward().directed,
                             .memory = backend_->is_device() ? Memory::device : Memory::host};
      balanced = std::make_unique<ResidentGraph>(*backend_, borrowed, Trust::already_checked);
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
                                         const kernels::Cursor* cursor) const {
  return {.graph = forward(),
          .node2vec = {1 / law.p, 1 / law.q, law.plus},
          .restart = law.restart,
          .seed = seed,
          .cursor = cursor,
          .epoch_walks = ~std::uint64_t{0}};
}

kernels::WalkJob ResidentGraph::epoch_walk_job(const WalkLaw& law, std::uint64_t seed,
                                               const kernels::Cursor* cursor) {
  kernels::WalkJob job = walk_job(law, seed, cursor);
  if (forward().directed) job.reverse = reverse();
  job.epoch_walks = nodes();
  job.shuffled = true;
  return job;
}

void require_valid(const WalkLaw& law) {
  require_range("p", law.p, 1e-9F, 1e9F);
  require_range("q", law.q, 1e-9F, 1e9F);
  require_range("restart", law.restart, 0, 0.99F);
}

/// The graph is prepared again for the CPU, if that takes a family of kernels over from the GPU.
struct PreparedGraph::Copies {
  CsrView view;
  ResidentGraph::Trust trust;
  const kernels::Backend* owner;
  std::list<ResidentGraph> graphs;
};

PreparedGraph::PreparedGraph(Context& context, const CsrView& graph)
    : copies_(new Copies{graph, ResidentGraph::Trust::check, &context.own_backend()}) {
  context.backend_for(KernelFamily::samples);
  resident(context);
}

PreparedGraph::PreparedGraph(Context& context, const Graph& graph)
    : copies_(
          new Copies{graph.view(), ResidentGraph::Trust::already_checked, &context.own_backend()}) {
  context.backend_for(KernelFamily::samples);
  resident(context);
}

PreparedGraph::PreparedGraph(PreparedGraph&&) noexcept = default;
PreparedGraph& PreparedGraph::operator=(PreparedGraph&&) noexcept = default;
PreparedGraph::~PreparedGraph() = default;

ResidentGraph& PreparedGraph::resident(const Context& context) const {
  if (copies_->owner != &context.own_backend()) {
    throw InputError("the graph was prepared with another context");
  }
  for (ResidentGraph& graph : copies_->graphs) {
    if (&graph.backend() == &context.backend()) return graph;
  }
  return copies_->graphs.emplace_back(context.backend(), copies_->view, copies_->trust);
}

}  // namespace advgpu
