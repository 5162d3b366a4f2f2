#include <limits>
#include <memory>

#include "advgpu/errors.hpp"
#include "kernels/cuda/layer_launchers.hpp"
#include "kernels/cuda/vendor.hpp"

namespace advgpu::kernels::cuda {
namespace {

class CudaLayers final : public LayerKernels {
 public:
  explicit CudaLayers(const Queue& queue) : queue_(queue) {}

  SparseWork prepare_sparse(const SparseProduct& job, ProductWorkspace& workspace) override {
    if (!workspace.arena().allocates()) {
      // cuSPARSE tells its size only for a real matrix, so a count allows a generous one.
      workspace.reserve(vendor::kVendorWorkspaceBytes + 8 * job.matrix.entries);
      return {};
    }
    if (job.matrix.entries > std::numeric_limits<std::int32_t>::max()) {
      throw DeviceError("on a GPU, a graph or its features must have under 2^31 entries");
    }
    const runtime::DeviceScope scope(queue_.device);
    if (!sparse_) sparse_ = vendor::borrow_sparse_handle();
    runtime::fill(job.out, 0, std::size_t{job.matrix.rows} * job.width() * sizeof(float),
                  queue_.stream);
    const vendor::SparsePlan plan = vendor::plan_sparse_product(sparse_, job, queue_.stream);
    workspace.reserve(plan.workspace_bytes);
    return [this, plan, &workspace](const float* in, float* out) {
      const runtime::DeviceScope run_scope(queue_.device);
      vendor::sparse_product(plan, in, out, workspace.data(), queue_.stream);
    };
  }

  Work prepare(const DenseProduct& job, ProductWorkspace& workspace) override {
    workspace.reserve(vendor::kVendorWorkspaceBytes);
    if (!workspace.arena().allocates()) return {};
    const runtime::DeviceScope scope(queue_.device);
    if (!blas_) blas_ = vendor::borrow_blas_handle();
    // To BLAS a row-major matrix is its own transpose, so the two sides change places.
    const vendor::Gemm gemm{.transpose_a = job.transposed == Transposed::right,
                            .transpose_b = job.transposed == Transposed::left,
                            .m = static_cast<int>(job.shape.dim),
                            .n = static_cast<int>(job.shape.nodes),
                            .k = static_cast<int>(job.depth),
                            .a = job.right,
                            .lda = static_cast<int>(job.right_pitch()),
                            .b = job.left,
                            .ldb = static_cast<int>(job.left_pitch()),
                            .beta = job.accumulate ? 1.0F : 0.0F,
                            .c = job.out,
                            .ldc = static_cast<int>(job.shape.stride())};
    return [this, gemm, &workspace] {
      const runtime::DeviceScope run_scope(queue_.device);
      vendor::gemm(blas_, gemm, workspace.data(), queue_.stream);
    };
  }

  AllPairsWork prepare_all_pairs(TableShape shape, Arena arena) override {
    return cuda::prepare_all_pairs(arena, queue_, shape);
  }

  void pair_lists(const PairListsJob& job) override {
    const runtime::DeviceScope scope(queue_.device);
    launch_pair_lists(job, queue_.stream);
  }

  void for_each(std::uint64_t count, const LayerOp& op) override {
    const runtime::DeviceScope scope(queue_.device);
    launch_layer_op(count, op, queue_.stream);
  }

 private:
  const Queue& queue_;
  vendor::Handle sparse_;
  vendor::Handle blas_;
};

}  // namespace

std::shared_ptr<LayerKernels> make_layer_kernels(const Queue& queue) {
  return std::make_shared<CudaLayers>(queue);
}

}  // namespace advgpu::kernels::cuda
