// The kernels that fill, measure and transform the rows of a table.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/blend.hpp"
#include "kernels/math/table_rows.hpp"

namespace advgpu::kernels {

/// out = rows * matrix. The matrix is square, and its rows are padded as the table's are.
struct TransformJob {
  const float* rows = nullptr;
  TableShape shape;
  const float* matrix = nullptr;
  float* out = nullptr;
};

/// The upper triangle of transpose(rows) * rows. The table is summed in `parts` runs of rows, and
/// those sums are added in order, so no result depends on the threads.
struct GramJob {
  const float* rows = nullptr;
  TableShape shape;
  std::uint32_t parts = 0;
  float* part_sums = nullptr;  ///< It has room for `parts` matrices.
  double* out = nullptr;       ///< A matrix has stride() rows and columns.
  /// A worker of a sharded run sums only these parts, and `rows` holds only their rows.
  std::uint32_t first_part = 0;
  std::uint32_t own_parts = parts;

  ADVGPU_INLINE std::uint32_t matrix_size() const { return shape.stride() * shape.stride(); }
  // These two count the parts from `first_part`.
  ADVGPU_INLINE Node first_row(std::uint64_t part) const {
    return static_cast<Node>(shape.nodes * (first_part + part) / parts -
                             std::uint64_t{shape.nodes} * first_part / parts);
  }
  ADVGPU_INLINE float* sums_of(std::uint64_t part) const {
    return part_sums + (first_part + part) * matrix_size();
  }
};

/// For each entry of a Gram matrix: adds up its parts.
struct AddGramParts {
  GramJob job;

  ADVGPU_INLINE void operator()(std::uint64_t entry) const {
    double sum = 0;
    const bool is_upper = entry / job.shape.stride() <= entry % job.shape.stride();
    for (std::uint64_t part = 0; is_upper && part < job.parts; ++part)
      sum += job.part_sums[part * job.matrix_size() + entry];
    job.out[entry] = sum;
  }
};

using TableOp =
    std::variant<AddGramParts, CheckMagnitudes, CopyRows, DampHubs, DampSparseNodes, DivideRows,
                 DrainRows<double>, DrainRows<float>, FillValues, InitRows, PartialSums>;

/// No job's output may overlap its input.
class TableKernels : public Family<TableOp> {
 public:
  virtual void row_norms(const float* rows, TableShape shape, float* norms) = 0;
  virtual void blend(const BlendJob& job) = 0;
  virtual void transform(const TransformJob& job) = 0;

  /// Returns enough parts to keep this kind of processor busy, but their sums take at most 32 MiB.
  /// Workers own whole parts, so a large table of wide rows still gets 64, whose sums take at most
  /// a sixteenth of its memory.
  std::uint32_t gram_parts(TableShape shape) const {
    constexpr std::uint32_t kLeastRows = 512;
    constexpr std::uint32_t kMostFloats = 8 << 20;
    const std::uint32_t affordable = greater(kMostFloats / shape.stride() / shape.stride(),
                                             lesser(shape.nodes / shape.stride() / 16, 64U));
    return lesser(lesser(ceil_div(shape.nodes, kLeastRows), most_gram_parts()), affordable);
  }
  virtual void sum_gram_parts(const GramJob& job) = 0;
  void gram(const GramJob& job) {
    sum_gram_parts(job);
    for_each(job.matrix_size(), AddGramParts{job});
  }

 private:
  virtual std::uint32_t most_gram_parts() const = 0;
};

}  // namespace advgpu::kernels
