#include <cublas_v2.h>

#include "tests/simt/api/vendor.hpp"

using namespace advgpu::simulated;

struct cublasContext : VendorHandle {  // NOLINT(readability-identifier-naming): it is NVIDIA's.
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

namespace {

cublasStatus_t answer_blas(const std::function<void()>& body) {
  return answer(body) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// The matrix after its operation, which has these rows and columns.
DenseRef blas_operand(cublasOperation_t operation, const float* values, int rows, int columns,
                      int pitch) {
  if (operation == CUBLAS_OP_N) return DenseRef::column_major(values, rows, columns, pitch);
  // NOLINTNEXTLINE(readability-suspicious-call-argument)
  return DenseRef::column_major(values, columns, rows, pitch).transposed();
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return latest_cause(); }

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return answer_blas([&] { *handle = make_handle<cublasContext>(); });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return answer_blas([&] { synchronize_device(handle->device); });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return answer_blas([&] {
    handle->stream = stream;
    handle->workspace = nullptr;
  });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return answer_blas([&] {
    require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0, "a misaligned workspace");
    require_device_memory(workspace, bytes);
    handle->workspace = workspace;
    handle->workspace_bytes = bytes;
  });
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                              int m, int n, int k, const float* alpha, const float* a, int lda,
                              const float* b, int ldb, const float* beta, float* c, int ldc) {
  return answer_blas([&] {
    handle->require_current();
    // Without one, cuBLAS would allocate while it is recorded, and need not repeat its sums.
    require(handle->workspace != nullptr && handle->workspace_bytes >= 16384, "no workspace");
    require(c != a && c != b, "an output that is also an input");
    const DenseRef left = blas_operand(on_a, a, m, k, lda);
    const DenseRef right = blas_operand(on_b, b, k, n, ldb);
    const DenseRef out = DenseRef::column_major(c, m, n, ldc);
    enqueue(handle->stream, [=, state = *handle, alpha = *alpha, beta = *beta] {
      scribble(state.workspace, state.workspace_bytes);
      const int depth = has_fault("wrong-gemm") ? k - 1 : k;
      for (int column = 0; column < n; ++column) {
        for (int row = 0; row < m; ++row) {
          float sum = beta == 0 ? 0 : beta * out(row, column);
          for (int i = 0; i < depth; ++i) sum += alpha * left(row, i) * right(i, column);
          out(row, column) = sum;
        }
      }
    });
  });
}
