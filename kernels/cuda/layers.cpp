#include <limits>
#include <memory>

#include "kernels/buffer.hpp"
#include "kernels/cuda/layer_launchers.hpp"
#include "kernels/cuda/vendor.hpp"
#include "kernels/faults.hpp"

namespace advgpu::kernels::cuda {
namespace {

class CudaLayers final : public LayerKernels {
 public:
  CudaLayers(Backend& backend, const Queue& queue) : backend_(backend), queue_(queue) {}

  Work prepare(const SparseProduct& job) override {
    if (job.matrix.entries > std::numeric_limits<std::int32_t>::max()) {
      raise_device_error("on a GPU, a graph or its features must have under 2^31 entries");
    }
    const runtime::DeviceScope scope(queue_.device);
    if (!sparse_) sparse_ = vendor::borrow_sparse_handle();
    // cuSPARSE does not promise to leave the old output unread, and zero times NaN is NaN.
    backend_.fill(job.out, 0, TableShape{job.matrix.rows, job.dim}.elements() * sizeof(float));
    const vendor::SparsePlan plan = vendor::plan_sparse_product(sparse_, job, queue_.stream);
    return [this, plan, workspace = reserve(plan.workspace_bytes)] {
      const runtime::DeviceScope run_scope(queue_.device);
      vendor::sparse_product(plan, workspace->use(), queue_.stream);
    };
  }

  Work prepare(const DenseProduct& job) override {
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
    return [this, gemm, workspace = reserve(kVendorWorkspaceBytes)] {
      const runtime::DeviceScope run_scope(queue_.device);
      vendor::gemm(blas_, gemm, workspace->use(), queue_.stream);
    };
  }

  Work prepare(const AllPairsJob& job) override { return prepare_all_pairs(backend_, queue_, job); }

  void pair_lists(const PairListsJob& job) override {
    const runtime::DeviceScope scope(queue_.device);
    launch_pair_lists(job, queue_.stream);
  }

  void for_each(std::uint64_t count, const LayerOp& op) override {
    const runtime::DeviceScope scope(queue_.device);
    launch_layer_op(count, op, queue_.stream);
  }

 private:
  /// The products run in turn, so they share one workspace, and the last of them frees it.
  struct Workspace {
    Buffer<std::byte> bytes;
    bool used = false;

    void* use() {
      used = true;
      return bytes.data();
    }
  };

  /// A workspace grows only until its first use, since a recording may then hold its address.
  std::shared_ptr<Workspace> reserve(std::size_t bytes) {
    std::shared_ptr<Workspace> workspace = workspace_.lock();
    if (!workspace || (workspace->used && workspace->bytes.size() < bytes)) {
      workspace_ = workspace = std::make_shared<Workspace>();
    }
    if (workspace->bytes.size() < bytes) workspace->bytes = {backend_, bytes};
    return workspace;
  }

  Backend& backend_;
  const Queue& queue_;
  vendor::Handle sparse_;
  vendor::Handle blas_;
  std::weak_ptr<Workspace> workspace_;
};

}  // namespace

std::unique_ptr<LayerKernels> make_layer_kernels(Backend& backend, const Queue& queue) {
  return std::make_unique<CudaLayers>(backend, queue);
}

}  // namespace advgpu::kernels::cuda
