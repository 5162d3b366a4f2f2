// Element-wise operations that turn a caller's list of edges into a graph. Graph's constructor
// states the rules.
#pragma once

#include <cfloat>
#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/fault_report.hpp"

namespace advgpu::kernels {

/// A caller's node ids. A negative one reads as a number beyond any node.
struct IdColumn {
  const void* data = nullptr;
  std::int64_t stride = 1;
  bool wide = false;
  bool is_signed = false;

  ADVGPU_INLINE std::uint64_t operator[](std::uint64_t edge) const {
    const std::int64_t at = static_cast<std::int64_t>(edge) * stride;
    if (wide) return static_cast<const std::uint64_t*>(data)[at];
    if (!is_signed) return static_cast<const std::uint32_t*>(data)[at];
    return static_cast<std::uint64_t>(std::int64_t{static_cast<const std::int32_t*>(data)[at]});
  }
};

/// A caller's weights, as floats or doubles. Without any, each edge weighs 1.
struct WeightColumn {
  const void* data = nullptr;
  std::int64_t stride = 1;
  bool wide = false;

  ADVGPU_INLINE double operator[](std::uint64_t edge) const {
    if (data == nullptr) return 1;
    const std::int64_t at = static_cast<std::int64_t>(edge) * stride;
    return wide ? static_cast<const double*>(data)[at] : static_cast<const float*>(data)[at];
  }
};

struct ArcsRef {
  Node* sources = nullptr;
  Node* targets = nullptr;
  float* weights = nullptr;  ///< Null for an unweighted graph.
};

/// Marks the target of an undirected edge whose ends were swapped. No node's number has this bit,
/// so the sorts ignore it.
inline constexpr Node kSwapped = Node{1} << 31;

/// For each edge: the number of nodes that its ends imply. A negative id implies none.
struct ImplyNodes {
  IdColumn sources;
  IdColumn targets;
  double* counts;

  ADVGPU_INLINE void operator()(std::uint64_t edge) const {
    const std::int64_t larger =
        greater(static_cast<std::int64_t>(sources[edge]), static_cast<std::int64_t>(targets[edge]));
    counts[edge] = static_cast<double>(larger) + 1;
  }
};

/// For each edge: checks it and copies it, an undirected one with its lower end as the source.
struct ReadEdges {
  IdColumn sources;
  IdColumn targets;
  WeightColumn weights;
  std::uint32_t nodes;
  bool directed;
  ArcsRef out;
  FaultReport bad_edge;

  ADVGPU_INLINE void operator()(std::uint64_t edge) const {
    const std::uint64_t source = sources[edge];
    const std::uint64_t target = targets[edge];
    const double exact = weights[edge];
    const auto weight = static_cast<float>(exact);
    const bool usable = exact == 0 || (weight > 0 && weight <= FLT_MAX);
    if (greater(source, target) >= nodes || !usable) return bad_edge.keep_lowest(edge);
    const bool swapped = !directed && target < source;
    out.sources[edge] = static_cast<Node>(swapped ? target : source);
    out.targets[edge] = swapped ? static_cast<Node>(source) | kSwapped : static_cast<Node>(target);
    if (out.weights != nullptr) out.weights[edge] = weight;
  }
};

/// For each arc, once they are sorted stably by source and target. The first of a run of repeats
/// takes the run's weight, and is marked with 1 if it becomes an edge.
struct MergeRepeats {
  /// Normalising a symmetric matrix can round its two halves differently.
  static constexpr float kSymmetryTolerance = 1e-5F;

  ArcsRef arcs;
  std::uint64_t count;
  float min_weight;
  std::uint64_t* marks;
  std::uint64_t* self_loops;
  FaultReport overflow;
  FaultReport one_way;

  ADVGPU_INLINE void operator()(std::uint64_t first) const {
    marks[first] = 0;
    if (first > 0 && same_ends(first - 1, first)) return;
    // These add in the list's order, as the host does.
    double as_listed = 0;
    double swapped = 0;
    for (std::uint64_t arc = first; arc < count && same_ends(first, arc); ++arc) {
      const double weight = arcs.weights != nullptr ? arcs.weights[arc] : 1;
      const bool is_swapped = (arcs.targets[arc] & kSwapped) != 0;
      as_listed += is_swapped ? 0 : weight;
      swapped += is_swapped ? weight : 0;
    }
    const float heavier = merged(greater(as_listed, swapped));
    const float lighter = merged(lesser(as_listed, swapped));
    if (heavier == 0 || heavier < min_weight) return;
    if (arcs.sources[first] == arcs.targets[first]) return count_one(self_loops);
    if (heavier > FLT_MAX) return overflow.keep_lowest(first);
    if (heavier - lighter > kSymmetryTolerance * heavier) one_way.keep_lowest(first);
    if (arcs.weights != nullptr) arcs.weights[first] = heavier;
    marks[first] = 1;
  }

 private:
  ADVGPU_INLINE bool same_ends(std::uint64_t a, std::uint64_t b) const {
    return arcs.sources[a] == arcs.sources[b] &&
           ((arcs.targets[a] ^ arcs.targets[b]) & ~kSwapped) == 0;
  }

  /// An unweighted edge counts once however often it is listed.
  ADVGPU_INLINE float merged(double sum) const {
    return static_cast<float>(arcs.weights != nullptr ? sum : lesser(sum, 1.0));
  }

  ADVGPU_INLINE static void count_one(std::uint64_t* counter) {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long*>(counter), 1ULL);
#else
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
  }
};

/// For each arc: moves it to its place among the marked ones.
struct KeepMarkedArcs {
  ArcsRef arcs;
  const std::uint64_t* ranks;  ///< The running sums of the marks.
  ArcsRef out;
  std::uint64_t mirror;  ///< Unless this is 0, each also goes this much further on, reversed.

  ADVGPU_INLINE void operator()(std::uint64_t arc) const {
    const std::uint64_t place = sum_before(ranks, arc);
    if (ranks[arc] == place) return;
    const Node source = arcs.sources[arc];
    const Node target = arcs.targets[arc] & ~kSwapped;
    put(arc, place, source, target);
    if (mirror != 0) put(arc, place + mirror, target, source);
  }

 private:
  ADVGPU_INLINE void put(std::uint64_t arc, std::uint64_t place, Node from, Node to) const {
    out.sources[place] = from;
    out.targets[place] = to;
    if (out.weights != nullptr) out.weights[place] = arcs.weights[arc];
  }
};

}  // namespace advgpu::kernels
