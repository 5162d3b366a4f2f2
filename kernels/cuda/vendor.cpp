#include "kernels/cuda/vendor.hpp"

#include <cublas_v2.h>
#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/shared_library.hpp"

namespace advgpu::kernels::cuda::vendor {
namespace {

struct SparseLibrary {
  SharedLibrary library{"cusparse", CUSPARSE_VER_MAJOR};
  ADVGPU_IMPORT(cusparseCreate);
  ADVGPU_IMPORT(cusparseCreateConstCoo);
  ADVGPU_IMPORT(cusparseCreateDnMat);
  ADVGPU_IMPORT(cusparseDestroyDnMat);
  ADVGPU_IMPORT(cusparseDestroySpMat);
  ADVGPU_IMPORT(cusparseDnMatSetValues);
  ADVGPU_IMPORT(cusparseGetErrorString);
  ADVGPU_IMPORT(cusparseSetStream);
  ADVGPU_IMPORT(cusparseSpMM);
  ADVGPU_IMPORT(cusparseSpMM_bufferSize);
  cusparseHandle_t handle = nullptr;

  void check(cusparseStatus_t status, const char* doing) const {
    if (status == CUSPARSE_STATUS_SUCCESS) return;
    const std::string cause =
        fmt::format("cuSPARSE failed {}: {}", doing, cusparseGetErrorString(status));
    if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw OutOfMemory(cause);
    throw DeviceError(cause);
  }

  void start() { check(cusparseCreate(&handle), "to start"); }
};

struct BlasLibrary {
  SharedLibrary library{"cublas", CUBLAS_VER_MAJOR};
  ADVGPU_IMPORT(cublasCreate_v2);
  ADVGPU_IMPORT(cublasGetStatusString);
  ADVGPU_IMPORT(cublasSetStream_v2);
  ADVGPU_IMPORT(cublasSetWorkspace_v2);
  ADVGPU_IMPORT(cublasSgemm_v2);
  cublasHandle_t handle = nullptr;

  void check(cublasStatus_t status, const char* doing) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    const std::string cause =
        fmt::format("cuBLAS failed {}: {}", doing, cublasGetStatusString(status));
    if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(cause);
    throw DeviceError(cause);
  }

  void start() { check(cublasCreate_v2(&handle), "to start"); }
};

/// The library's functions with a handle of the current context: a spare one, or else a new one.
template <typename Library>
Handle borrow() {
  struct Entry {
    std::uint64_t context;
    Library library;
    bool lent = false;
  };
  struct Spares {
    std::mutex mutex;
    std::list<Entry> entries;
  };
  // Each borrower shares the list, since a static Context may outlive this variable.
  static const auto spares = std::make_shared<Spares>();

  Entry wanted{runtime::context_id(), {}};
  std::unique_lock lock(spares->mutex);
  auto entry = std::ranges::find_if(spares->entries, [&](const Entry& spare) {
    return !spare.lent && spare.context == wanted.context;
  });
  if (entry == spares->entries.end()) {
    wanted.library.start();
    entry = spares->entries.insert(entry, wanted);
  }
  entry->lent = true;
  lock.unlock();
  return {&entry->library, [list = spares, entry](void* /*library*/) {
            const std::scoped_lock returning(list->mutex);
            entry->lent = false;
          }};
}

const SparseLibrary& sparse_of(const Handle& handle) {
  return *static_cast<const SparseLibrary*>(handle.get());
}

// Scalars are read from the host during the call, so a recorded graph holds their values.
constexpr float kOne = 1;
constexpr float kZero = 0;

struct SparseDescriptors {
  Handle library;
  cusparseConstSpMatDescr_t matrix = nullptr;
  cusparseDnMatDescr_t in = nullptr;
  cusparseDnMatDescr_t out = nullptr;

  ~SparseDescriptors() {
    if (matrix != nullptr) sparse_of(library).cusparseDestroySpMat(matrix);
    if (in != nullptr) sparse_of(library).cusparseDestroyDnMat(in);
    if (out != nullptr) sparse_of(library).cusparseDestroyDnMat(out);
  }

  // Only COO_ALG2 and CSR_ALG3 are documented to repeat bit for bit, and only untransposed.
  // CSR_ALG3 is reported not to in CUDA 13.0.
  template <typename Function, typename Last>
  cusparseStatus_t call(Function function, Stream stream, Last last) const {
    const SparseLibrary& sparse = sparse_of(library);
    sparse.check(sparse.cusparseSetStream(sparse.handle, native(stream)), "to take a stream");
    return function(sparse.handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                    CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix, in, &kZero, out, CUDA_R_32F,
                    CUSPARSE_SPMM_COO_ALG2, last);
  }
};

}  // namespace

Handle borrow_sparse_handle() { return borrow<SparseLibrary>(); }
Handle borrow_blas_handle() { return borrow<BlasLibrary>(); }

SparsePlan plan_sparse_product(const Handle& handle, const SparseProduct& job, Stream stream) {
  const SparseLibrary& sparse = sparse_of(handle);
  const SparseRef& matrix = job.matrix;
  const std::int64_t stride = job.width();
  const auto descriptors = std::make_shared<SparseDescriptors>();
  descriptors->library = handle;
  sparse.check(sparse.cusparseCreateConstCoo(
                   &descriptors->matrix, matrix.rows, matrix.columns,
                   static_cast<std::int64_t>(matrix.entries), matrix.sources, matrix.indices,
                   matrix.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F),
               "to describe a sparse matrix");
  sparse.check(
      sparse.cusparseCreateDnMat(&descriptors->in, matrix.columns, stride, stride,
                                 const_cast<float*>(job.in), CUDA_R_32F, CUSPARSE_ORDER_ROW),
      "to describe a product's input");
  sparse.check(sparse.cusparseCreateDnMat(&descriptors->out, matrix.rows, stride, stride, job.out,
                                          CUDA_R_32F, CUSPARSE_ORDER_ROW),
               "to describe a product's output");
  SparsePlan plan{descriptors};
  sparse.check(descriptors->call(sparse.cusparseSpMM_bufferSize, stream, &plan.workspace_bytes),
               "to size a workspace");
  return plan;
}

void sparse_product(const SparsePlan& plan, const float* in, float* out, void* workspace,
                    Stream stream) {
  const auto& descriptors = *static_cast<const SparseDescriptors*>(plan.descriptors.get());
  const SparseLibrary& sparse = sparse_of(descriptors.library);
  // Only a writable descriptor can be given other values, but the product does not write its input.
  sparse.check(sparse.cusparseDnMatSetValues(descriptors.in, const_cast<float*>(in)),
               "to take its input");
  sparse.check(sparse.cusparseDnMatSetValues(descriptors.out, out), "to take its output");
  sparse.check(descriptors.call(sparse.cusparseSpMM, stream, workspace), "to multiply");
}

// With its own workspace cuBLAS allocates nothing while it is recorded, and repeats bit for bit on
// one kind of card. Setting the stream forgets the workspace, so that comes second.
void gemm(const Handle& handle, const Gemm& job, void* workspace, Stream stream) {
  const auto& blas = *static_cast<const BlasLibrary*>(handle.get());
  blas.check(blas.cublasSetStream_v2(blas.handle, native(stream)), "to take a stream");
  blas.check(blas.cublasSetWorkspace_v2(blas.handle, workspace, kVendorWorkspaceBytes),
             "to take a workspace");
  blas.check(blas.cublasSgemm_v2(blas.handle, job.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                                 job.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, job.m, job.n, job.k,
                                 &kOne, job.a, job.lda, job.b, job.ldb, &job.beta, job.c, job.ldc),
             "to multiply");
}

}  // namespace advgpu::kernels::cuda::vendor
