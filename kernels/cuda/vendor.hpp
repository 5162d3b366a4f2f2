// The only way to cuSPARSE and cuBLAS. Each is loaded when a handle is first borrowed, so a program
// starts without them.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/cuda/runtime.hpp"
#include "kernels/layers.hpp"

namespace advgpu::kernels::cuda::vendor {

/// The workspace that NVIDIA recommends for cuBLAS on Hopper.
inline constexpr std::uint64_t kVendorWorkspaceBytes = std::uint64_t{32} << 20;

using Handle = std::shared_ptr<void>;

/// These two are for the current device, and must not be called while recording. A handle goes back
/// to a list of spares and is never destroyed, since destroying one waits for the whole device.
Handle borrow_sparse_handle();
Handle borrow_blas_handle();

struct SparsePlan {
  std::shared_ptr<void> descriptors;
  std::size_t workspace_bytes = 0;
};

/// The matrix has from 1 to 2^31 - 1 entries.
SparsePlan plan_sparse_product(const Handle& handle, const SparseProduct& job, Stream stream);
void sparse_product(const SparsePlan& plan, const float* in, float* out, void* workspace,
                    Stream stream);

/// As in BLAS, so column-major: c = op(a) * op(b) + beta * c, which is m by n.
struct Gemm {
  bool transpose_a;
  bool transpose_b;
  int m;
  int n;
  int k;
  const float* a;
  int lda;
  const float* b;
  int ldb;
  float beta;
  float* c;
  int ldc;
};

/// The workspace has kVendorWorkspaceBytes, and is aligned to 256 bytes.
void gemm(const Handle& handle, const Gemm& job, void* workspace, Stream stream);

}  // namespace advgpu::kernels::cuda::vendor
