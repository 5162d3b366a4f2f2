// The kernels that build a graph, check it and prepare it for sampling.
#pragma once

#include <variant>

#include "kernels/arena.hpp"
#include "kernels/math/edge_list.hpp"
#include "kernels/math/graph_ops.hpp"
#include "kernels/math/node_weights.hpp"
#include "kernels/math/proximity.hpp"

namespace advgpu::kernels {

using GraphOp = std::variant<  //
    AdjustFactors,             //
    BoundShares,               //
    BuildEdgeAlias,            //
    CheckEdges,                //
    CheckNodes,                //
    CheckOffsets,              //
    CompareWithMean,           //
    FindAlias,                 //
    FindOffsets,               //
    HashEdges,                 //
    ImplyNodes,                //
    InvertStrengths,           //
    KeepMarkedArcs,            //
    KeyByDegree,               //
    LargestShares,             //
    ListSources,               //
    MarkPositive,              //
    MeanScaledWeights,         //
    MeansWithoutHubs,          //
    MergeRepeats,              //
    RankNodes,                 //
    ReadEdges,                 //
    RelateDegrees,             //
    SampleMarked,              //
    ScalePairs,                //
    ScaleWeights,              //
    SumColumns,                //
    SumDegrees,                //
    WidenOffsets>;

/// The two algorithms take a little scratch from the arena, so they cannot be recorded.
class GraphKernels : public Family<GraphOp> {
 public:
  /// Replaces each value by the sum of it and all before it, modulo 2^64.
  virtual void running_sums(Arena arena, std::uint64_t* values, std::uint64_t count) = 0;
  /// Returns the largest value, or 0 if none is positive. Waits.
  virtual double largest(Arena arena, const double* values, std::uint64_t count) = 0;
};

}  // namespace advgpu::kernels
