// The operations that an autoencoder is written against. Dense matrices are row-major, with rows
// padded by zeros as a TableShape's are. Every sum has a fixed order.
#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "kernels/buffer.hpp"
#include "kernels/math/adjacency.hpp"
#include "kernels/math/decoder.hpp"
#include "kernels/math/epoch_ops.hpp"
#include "kernels/math/layer_rows.hpp"
#include "kernels/math/row_layout.hpp"

namespace advgpu::kernels {

/// A prepared operation. Calls may be recorded; preparing may not.
using Work = std::function<void()>;

/// The same, for any two tables of the shape that it was prepared for. On a GPU, `out` must hold
/// finite values, since cuSPARSE may read it, and zero times NaN is NaN.
using SparseWork = std::function<void(const float* in, float* out)>;
/// The same, for any job of the shape that it was prepared for.
using AllPairsWork = std::function<void(const AllPairsJob&)>;

/// The scratch memory of products that run in turn. Prepare all of them before any one runs, since
/// growing moves it.
class ProductWorkspace {
 public:
  explicit ProductWorkspace(Arena arena) : arena_(arena) {}
  ProductWorkspace(const ProductWorkspace&) = delete;
  ProductWorkspace& operator=(const ProductWorkspace&) = delete;

  Arena arena() const { return arena_; }
  void* data() const { return bytes_.data(); }

  void reserve(std::size_t bytes) {
    if (bytes <= bytes_.size()) return;
    bytes_ = {};
    bytes_ = {arena_, bytes};
  }

 private:
  Arena arena_;
  Buffer<std::byte> bytes_;
};

/// out = matrix * in
struct SparseProduct {
  SparseRef matrix;
  const float* in = nullptr;
  float* out = nullptr;
  std::uint32_t dim = 0;
  RowLayout layout;

  std::uint32_t width() const { return layout.width({matrix.rows, dim}); }
};

enum class Transposed { neither, left, right };

/// out = left * right, or with `accumulate` that is added. The sizes are those after transposing.
struct DenseProduct {
  const float* left = nullptr;
  const float* right = nullptr;
  float* out = nullptr;
  TableShape shape;  ///< The shape of `out`, whose padding is zero beforehand.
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

class LayerKernels : public Family<LayerOp> {
 public:
  /// A product borrows its workspace. Preparing it may overwrite the output.
  virtual SparseWork prepare_sparse(const SparseProduct& job, ProductWorkspace& workspace) = 0;
  Work prepare(const SparseProduct& job, ProductWorkspace& workspace) {
    return [job, multiply = prepare_sparse(job, workspace)] { multiply(job.in, job.out); };
  }
  virtual Work prepare(const DenseProduct& job, ProductWorkspace& workspace) = 0;
  virtual AllPairsWork prepare_all_pairs(TableShape shape, Arena arena) = 0;

  virtual void pair_lists(const PairListsJob& job) = 0;
};

}  // namespace advgpu::kernels
