// Builds the CSR arrays by sorting in two levels: arcs go to buckets of consecutive rows, within
// the final arrays, and each bucket is then sorted and merged in cache. There are no atomics, and
// the only large scratch is two bytes an arc.
#include "advgpu/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <type_traits>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/graph/edge_faults.hpp"
#include "host/src/graph/footprint.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/graph/sort_row.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {
namespace {

/// An unweighted arc is just its neighbour. A weighted one is its neighbour, then a bit for whether
/// it mirrors a record, then its weight's bits. kMaxNodes leaves room for that bit.
using WeightedArc = std::uint64_t;

float weight_of(WeightedArc arc) { return std::bit_cast<float>(static_cast<std::uint32_t>(arc)); }

float heavier_direction(std::span<const WeightedArc> arcs) {
  std::array<double, 2> sums{};
  for (const WeightedArc arc : arcs) sums[arc >> 32 & 1] += weight_of(arc);
  return static_cast<float>(std::max(sums[0], sums[1]));
}

class CsrBuilder {
 public:
  CsrBuilder(const Names& names, const GraphOptions& options)
      : offsets(names.size() + 1),
        names_(names),
        options_(options),
        threads_(resolve_threads(options.threads)),
        row_bits_(std::clamp(static_cast<int>(std::bit_width(names.size())) - kBucketBits,
                             kLeastRowBits, 16)),
        buckets_((names.size() >> row_bits_) + 1) {}

  void build(std::span<const Edge> edges, std::span<const float> record_weights) {
    scatter(edges, record_weights);
    weights.empty() ? sort_buckets<NodeId>() : sort_buckets<WeightedArc>();
    rows_.reset();
    if (options_.unweighted) weights = std::vector<float>();
    close_gaps(neighbors);
    if (!weights.empty()) close_gaps(weights);
    std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
    for (const Bucket& bucket : buckets_) self_loops += bucket.self_loops;
  }

  std::vector<std::uint64_t> offsets;
  std::vector<NodeId> neighbors;
  std::vector<float> weights;
  std::uint64_t self_loops = 0;

 private:
  static constexpr int kBucketBits = 9;
  static constexpr int kLeastRowBits = 8;
  static constexpr std::size_t kLeastEdgesAThread = 1 << 14;

  struct Bucket {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t self_loops = 0;
  };

  [[noreturn]] void reject(std::size_t index, Edge edge, float weight) const {
    if (std::max(edge.source, edge.target) >= names_.size()) {
      reject_ends(index, edge.source, edge.target, names_.size());
    }
    reject_weight(index, weight);
  }

  void scatter(std::span<const Edge> edges, std::span<const float> record_weights) {
    const std::size_t parts =
        std::min<std::size_t>(threads_, edges.size() / kLeastEdgesAThread + 1);
    std::vector next(parts, std::vector<std::size_t>(buckets_.size()));
    const bool weighted = !record_weights.empty();
    const auto for_each_arc = [&](auto visit) {
      parallel_tasks(parts, threads_, [&](std::size_t part) {
        std::size_t* const places = next[part].data();
        const std::size_t end = edges.size() * (part + 1) / parts;
        const int shift = row_bits_;
        for (std::size_t index = edges.size() * part / parts; index < end; ++index) {
          const auto [source, target] = edges[index];
          const float weight = weighted ? record_weights[index] : 1;
          if (std::max(source, target) >= names_.size() || !(weight >= 0) || std::isinf(weight)) {
            reject(index, edges[index], weight);
          }
          if (weight == 0) continue;
          visit(places[source >> shift]++, source, weighted ? target * 2 : target, weight);
          if (!options_.directed) {
            visit(places[target >> shift]++, target, weighted ? source * 2 + 1 : source, weight);
          }
        }
      });
    };
    for_each_arc([](std::size_t, NodeId, NodeId, float) {});
    std::size_t arcs = 0;
    for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
      buckets_[bucket].begin = arcs;
      for (auto& places : next) arcs += std::exchange(places[bucket], arcs);
      buckets_[bucket].end = arcs;
    }
    resize_huge(neighbors, arcs, threads_);
    resize_huge(weights, weighted ? arcs : 0, threads_);
    rows_ = std::make_unique_for_overwrite<std::uint16_t[]>(arcs);
    prefer_huge_pages(rows_.get(), arcs * sizeof(std::uint16_t));
    const NodeId row_mask = (1U << row_bits_) - 1;
    for_each_arc([=, rows = rows_.get(), ends = neighbors.data(), values = weights.data()](
                     std::size_t place, NodeId row, NodeId neighbor, float weight) {
      // The processor cannot predict writes to so many buckets, so they are prefetched.
      const std::size_t ahead = std::min(place + 16, arcs);
      __builtin_prefetch(rows + ahead, 1);
      __builtin_prefetch(ends + ahead, 1);
      rows[place] = static_cast<std::uint16_t>(row & row_mask);
      ends[place] = neighbor;
      if (!weighted) return;
      __builtin_prefetch(values + ahead, 1);
      values[place] = weight;
    });
  }

  template <typename Arc>
  void sort_buckets() {
    std::vector<std::vector<Arc>> scratch(threads_);
    const auto largest_key = static_cast<std::uint32_t>(names_.size() * (weights.empty() ? 1 : 2));
    const auto sort_bucket = [&](std::size_t index, std::size_t /*end*/, std::size_t member) {
      Bucket& bucket = buckets_[index];
      std::vector<Arc>& arcs = scratch[member];
      const std::vector<std::size_t> ends = group_by_row(bucket, arcs);
      RowSorter<Arc> sorter(largest_key);
      bucket.end = bucket.begin;
      for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++]) {
        const std::span<Arc> listed(arcs.data() + begin, ends[row] - begin);
        if (listed.empty()) continue;
        const auto node = static_cast<NodeId>((index << row_bits_) + row);
        offsets[node + 1] = merge(node, sorter.sort(listed), bucket);
        bucket.end += offsets[node + 1];
      }
    };
    kernels::cpu::share_ranges(buckets_.size(), 1, threads_, sort_bucket);
  }

  /// Copies a bucket's arcs out, row after row, and returns where each row ends.
  template <typename Arc>
  std::vector<std::size_t> group_by_row(const Bucket bucket, std::vector<Arc>& arcs) const {
    std::vector<std::size_t> next(std::size_t{1} << row_bits_);
    for (std::size_t place = bucket.begin; place < bucket.end; ++place) ++next[rows_[place]];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    arcs.resize(std::max(arcs.size(), bucket.end - bucket.begin));
    // Finding places and filling them in separate loops keeps loads from waiting on the stores.
    std::array<std::size_t, 128> places;
    for (std::size_t first = bucket.begin; first < bucket.end; first += places.size()) {
      const std::size_t count = std::min(places.size(), bucket.end - first);
      for (std::size_t at = 0; at < count; ++at) places[at] = next[rows_[first + at]]++;
      for (std::size_t at = 0; at < count; ++at) {
        Arc arc = neighbors[first + at];
        if constexpr (std::is_same_v<Arc, WeightedArc>) {
          arc = arc << 32 | std::bit_cast<std::uint32_t>(weights[first + at]);
        }
        arcs[places[at]] = arc;
      }
    }
    return next;
  }

  /// Each merge writes a row at the bucket's end, and returns its length.
  std::size_t merge(NodeId node, std::span<NodeId> arcs, Bucket& bucket) {
    if (options_.min_weight > 1) return 0;
    NodeId* const out = neighbors.data() + bucket.end;
    std::size_t size = 0;
    bool looped = false;
    NodeId previous = kNoNode;
    for (const NodeId neighbor : arcs) {
      if (neighbor == node) {
        looped = true;
      } else if (neighbor != previous) {
        out[size++] = previous = neighbor;
      }
    }
    bucket.self_loops += looped ? 1 : 0;
    return size;
  }

  /// The sorts are stable, so both ends of an edge add its records in one order and agree on the
  /// sum.
  std::size_t merge(NodeId node, std::span<WeightedArc> arcs, Bucket& bucket) {
    std::size_t place = bucket.end;
    for (auto arc = arcs.begin(); arc != arcs.end();) {
      const auto neighbor = static_cast<NodeId>(*arc >> 33);
      const auto first = arc++;
      while (arc != arcs.end() && *arc >> 33 == neighbor) ++arc;
      const float weight = arc == first + 1 ? weight_of(*first) : heavier_direction({first, arc});
      if (weight < options_.min_weight) continue;
      if (neighbor == node) {
        ++bucket.self_loops;
        continue;
      }
      if (std::isinf(weight)) reject_sum(names_[node], names_[neighbor]);
      weights[place] = weight;
      neighbors[place++] = neighbor;
    }
    return place - bucket.end;
  }

  template <typename T>
  void close_gaps(std::vector<T>& values) const {
    std::size_t size = 0;
    for (const Bucket& bucket : buckets_) {
      T* const data = values.data();
      if (size != bucket.begin) std::copy(data + bucket.begin, data + bucket.end, data + size);
      size += bucket.end - bucket.begin;
    }
    values.resize(size);
    if (size < values.capacity() / 4 * 3) values.shrink_to_fit();
  }

  const Names& names_;
  GraphOptions options_;
  int threads_;
  int row_bits_;
  std::vector<Bucket> buckets_;
  std::unique_ptr<std::uint16_t[]> rows_;
};

}  // namespace

Graph::Graph(Names names, std::span<const Edge> edges, std::span<const float> weights,
             const GraphOptions& options)
    : Graph(options.directed, std::move(names)) {
  require_buildable(names_.size(), options);
  if (!weights.empty() && weights.size() != edges.size()) {
    throw InputError(
        fmt::format("there are {} weights for {} edges", weights.size(), edges.size()));
  }
  require_host_memory(
      graph_building_bytes(names_.size(), edges.size(), !weights.empty(), options.directed),
      fmt::format("a graph of {} edges", edges.size()));
  CsrBuilder builder(names_, options);
  builder.build(edges, weights);
  offsets_ = std::move(builder.offsets);
  neighbors_ = std::move(builder.neighbors);
  weights_ = std::move(builder.weights);
  self_loops_ = builder.self_loops;
}

double Graph::total_weight() const {
  if (!weighted()) return static_cast<double>(edge_count());
  return std::transform_reduce(weights_.begin(), weights_.end(), 0.0, std::plus(),
                               [](float weight) { return double{weight}; }) /
         (directed_ ? 1 : 2);
}

}  // namespace advgpu
