// The operations whose elements are independent. Each is written once, as a functor over an index,
// and every back end runs it with one generic loop.
#pragma once

#include <variant>

#include "kernels/math/cursor.hpp"
#include "kernels/math/graph_ops.hpp"
#include "kernels/math/neighbors.hpp"
#include "kernels/math/output_rows.hpp"
#include "kernels/math/pair_plan.hpp"
#include "kernels/math/pair_samplers.hpp"
#include "kernels/math/proximity.hpp"
#include "kernels/math/tables.hpp"
#include "kernels/math/tile.hpp"

namespace advgpu::kernels {

using ElementOp = std::variant<  //
    BoundShares,                 //
    BuildEdgeAlias,              //
    CheckEdges,                  //
    CheckMagnitudes,             //
    CheckNodes,                  //
    CheckOffsets,                //
    DivideRows,                  //
    DrawEdgePairs,               //
    DrawTileNegatives,           //
    DrawWalkPairs,               //
    FindEndRows,                 //
    FindOffsets,                 //
    FindPointCenter,             //
    FindPointScales,             //
    FinishNeighbors,             //
    GatherEnds,                  //
    HashEdges,                   //
    InitRows,                    //
    InvertStrengths,             //
    LargestShares,               //
    ListSources,                 //
    MeanScaledWeights,           //
    MultiplyRows,                //
    PartialSums,                 //
    ScalePairs,                  //
    ScaleWeights,                //
    SetCursor,                   //
    SmoothRows,                  //
    SumColumns,                  //
    SumDegrees,                  //
    WidenOffsets,                //
    WriteEndKeys>;

}  // namespace advgpu::kernels
