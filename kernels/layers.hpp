// The operations that an autoencoder is written against. Dense matrices are row-major, with rows
// padded by zeros as a TableShape's are. Every sum has a fixed order.
#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "kernels/math/adjacency.hpp"
#include "kernels/math/decoder.hpp"
#include "kernels/math/epoch_ops.hpp"
#include "kernels/math/layer_rows.hpp"

namespace advgpu::kernels {

/// The workspace that NVIDIA recommends for cuBLAS on Hopper. A GPU's sparse products share it.
inline constexpr std::uint64_t kVendorWorkspaceBytes = std::uint64_t{32} << 20;

/// A prepared operation, which owns its workspace. Calls may be recorded; preparing may not.
using Work = std::function<void()>;

/// out = matrix * in
struct SparseProduct {
  SparseRef matrix;
  const float* in = nullptr;
  float* out = nullptr;
  std::uint32_t dim = 0;
};

enum class Transposed { neither, left, right };

/// out = left * right, or with `accumulate` that is added. The sizes are those after transposing.
struct DenseProduct {
  const float* left = nullptr;
  const float* right = nullptr;
  float* out = nullptr;
  TableShape shape;  ///< Of `out`, whose padding is zero beforehand.
  std::uint32_t depth = 0;
  Transposed transposed = Transposed::neither;
  bool accumulate = false;

  std::uint32_t left_pitch() const {
    return round_up(transposed == Transposed::left ? shape.nodes : depth, kRowAlignment);
  }
  std::uint32_t right_pitch() const {
    return round_up(transposed == Transposed::right ? depth : shape.dim, kRowAlignment);
  }
};

/// An operation takes either an index, or the lanes that share a row and that row's index.
using LayerOp = std::variant<  //
    AdamRows,                  //
    BeginEpoch,                //
    CheckHeldOut,              //
    DrawNodePairs,             //
    DrawWindowPairs,           //
    FillAdjacency,             //
    FindListOffsets,           //
    NormalizeGradient,         //
    NormalizeRows,             //
    PlaceAdjacencyRows,        //
    RankEdges,                 //
    RecordEpoch,               //
    Rectify,                   //
    RectifyGradient,           //
    SampleGradient,            //
    SampleRows,                //
    ScorePairs>;

class LayerKernels {
 public:
  virtual ~LayerKernels() = default;

  /// Preparing may overwrite the output.
  virtual Work prepare(const SparseProduct& job) = 0;
  virtual Work prepare(const DenseProduct& job) = 0;
  virtual Work prepare(const AllPairsJob& job) = 0;

  virtual void pair_lists(const PairListsJob& job) = 0;
  virtual void for_each(std::uint64_t count, const LayerOp& op) = 0;
};

}  // namespace advgpu::kernels
