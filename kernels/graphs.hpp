// The kernels that check a graph and prepare it for sampling.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/graph_ops.hpp"
#include "kernels/math/proximity.hpp"

namespace advgpu::kernels {

using GraphOp = std::variant<  //
    BoundShares,               //
    BuildEdgeAlias,            //
    CheckEdges,                //
    CheckNodes,                //
    CheckOffsets,              //
    FindOffsets,               //
    HashEdges,                 //
    InvertStrengths,           //
    LargestShares,             //
    ListSources,               //
    MeanScaledWeights,         //
    ScalePairs,                //
    ScaleWeights,              //
    SumColumns,                //
    SumDegrees,                //
    WidenOffsets>;

class GraphKernels : public Family<GraphOp> {};

}  // namespace advgpu::kernels
