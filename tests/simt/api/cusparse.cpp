#include <cusparse.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "tests/simt/api/vendor.hpp"

using namespace advgpu::simulated;

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
struct cusparseContext : VendorHandle {};

struct cusparseSpMatDescr {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
  const std::int32_t* row_indices;
  const std::int32_t* column_indices;
  const float* values;
};

struct cusparseDnMatDescr : DenseRef {};
// NOLINTEND(readability-identifier-naming)

namespace {

cusparseStatus_t answer_sparse(const std::function<void()>& body) {
  return answer(body) == cudaSuccess ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_EXECUTION_FAILED;
}

// NVIDIA gives no formula. This is a partial row for each 256 entries, so that it differs from one
// product to the next.
std::size_t sparse_workspace_bytes(const cusparseSpMatDescr& a, const DenseRef& b,
                                   const DenseRef& c) {
  require(a.columns == b.rows && a.rows == c.rows && b.columns == c.columns, "unequal sizes");
  require(b.values != c.values, "an output that is also an input");
  return (a.entries / 256 + 1) * c.columns * sizeof(float);
}

void multiply_sparse(float alpha, const cusparseSpMatDescr& a, const DenseRef& b, float beta,
                     const DenseRef& c) {
  // Unlike cuBLAS, cuSPARSE does not promise to leave the output unread when beta is 0.
  for (std::int64_t row = 0; row < c.rows; ++row) {
    for (std::int64_t i = 0; i < c.columns; ++i) c(row, i) *= beta;
  }
  std::pair<std::int32_t, std::int32_t> previous{0, -1};
  for (std::int64_t entry = 0; entry < a.entries; entry += has_fault("wrong-spmm") ? 2 : 1) {
    const std::pair at{a.row_indices[entry], a.column_indices[entry]};
    const auto [row, column] = at;
    require(row < a.rows && column >= 0 && column < a.columns, "an index out of range");
    require(std::exchange(previous, at) < at, "entries that are unsorted or repeated");
    for (std::int64_t i = 0; i < c.columns; ++i)
      c(row, i) += alpha * a.values[entry] * b(column, i);
  }
}

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t /*status*/) { return latest_cause(); }

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return answer_sparse([&] { *handle = make_handle<cusparseContext>(); });
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return answer_sparse([&] { handle->stream = stream; });
}

cusparseStatus_t cusparseCreateConstCoo(cusparseConstSpMatDescr_t* matrix, std::int64_t rows,
                                        std::int64_t columns, std::int64_t entries,
                                        const void* row_indices, const void* column_indices,
                                        const void* values, cusparseIndexType_t /*index_type*/,
                                        cusparseIndexBase_t /*base*/, cudaDataType /*type*/) {
  return answer_sparse([&] {
    require(std::max({rows, columns, entries}) <= 0x7FFFFFFF, "too large for 32-bit indices");
    require(entries > 0 && entries <= rows * columns, "an impossible number of entries");
    for (const void* words : {row_indices, column_indices, values}) {
      require_device_memory(words, entries * sizeof(float));
    }
    *matrix = new cusparseSpMatDescr{rows,
                                     columns,
                                     entries,
                                     static_cast<const std::int32_t*>(row_indices),
                                     static_cast<const std::int32_t*>(column_indices),
                                     static_cast<const float*>(values)};
  });
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, std::int64_t rows,
                                     std::int64_t columns, std::int64_t pitch, void* values,
                                     cudaDataType /*type*/, cusparseOrder_t order) {
  return answer_sparse([&] {
    const DenseRef dense = order == CUSPARSE_ORDER_COL
                               ? DenseRef::column_major(values, rows, columns, pitch)
                               : DenseRef::column_major(values, columns, rows, pitch).transposed();
    *matrix = new cusparseDnMatDescr{dense};
  });
}

cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values) {
  return answer_sparse([&] {
    require_device_memory(
        values,
        (&(*matrix)(matrix->rows - 1, matrix->columns - 1) + 1 - matrix->values) * sizeof(float));
    matrix->values = static_cast<float*>(values);
  });
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t handle, cusparseOperation_t /*on_a*/,
                                         cusparseOperation_t /*on_b*/, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                                         const void* /*beta*/, cusparseDnMatDescr_t c,
                                         cudaDataType /*type*/, cusparseSpMMAlg_t /*algorithm*/,
                                         std::size_t* bytes) {
  return answer_sparse([&] {
    handle->require_current();
    *bytes = sparse_workspace_bytes(*a, *b, *c);
  });
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t /*on_a*/,
                              cusparseOperation_t /*on_b*/, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType /*type*/,
                              cusparseSpMMAlg_t /*algorithm*/, void* workspace) {
  return answer_sparse([&] {
    handle->require_current();
    const std::size_t bytes = sparse_workspace_bytes(*a, *b, *c);
    require_device_memory(workspace, bytes);
    counts().sparse_workspaces.insert(workspace);
    enqueue(handle->stream, [=, alpha = *static_cast<const float*>(alpha), a = *a, b = *b,
                             beta = *static_cast<const float*>(beta), c = *c] {
      scribble(workspace, bytes);
      multiply_sparse(alpha, a, b, beta, c);
    });
  });
}
