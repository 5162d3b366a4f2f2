// Stands in for the header of cuSPARSE.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
inline constexpr int CUSPARSE_VER_MAJOR = 0;

enum cusparseStatus_t {
  CUSPARSE_STATUS_SUCCESS,
  CUSPARSE_STATUS_ALLOC_FAILED,
  CUSPARSE_STATUS_EXECUTION_FAILED,
};
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO };
enum cusparseIndexType_t { CUSPARSE_INDEX_32I };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE };
enum cusparseOrder_t { CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW };
enum cusparseSpMMAlg_t { CUSPARSE_SPMM_COO_ALG2 };

using cusparseHandle_t = struct cusparseContext*;
using cusparseConstSpMatDescr_t = const struct cusparseSpMatDescr*;
using cusparseDnMatDescr_t = struct cusparseDnMatDescr*;
using cusparseConstDnMatDescr_t = const cusparseDnMatDescr*;
// NOLINTEND(readability-identifier-naming)

const char* cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);

cusparseStatus_t cusparseCreateConstCoo(cusparseConstSpMatDescr_t* matrix, std::int64_t rows,
                                        std::int64_t columns, std::int64_t entries,
                                        const void* row_indices, const void* column_indices,
                                        const void* values, cusparseIndexType_t index_type,
                                        cusparseIndexBase_t base, cudaDataType type);
cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, std::int64_t rows,
                                     std::int64_t columns, std::int64_t pitch, void* values,
                                     cudaDataType type, cusparseOrder_t order);
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values);
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix);
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix);

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t handle, cusparseOperation_t on_a,
                                         cusparseOperation_t on_b, const void* alpha,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                                         const void* beta, cusparseDnMatDescr_t c,
                                         cudaDataType type, cusparseSpMMAlg_t algorithm,
                                         std::size_t* bytes);
cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t on_a,
                              cusparseOperation_t on_b, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType type,
                              cusparseSpMMAlg_t algorithm, void* workspace);
