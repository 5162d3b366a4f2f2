// An autoencoder's products, pair lists and row-wise layers on the CPU. A thread takes whole rows
// of the output, so the thread count changes no sum.
#include <algorithm>
#include <memory>
#include <numeric>
#include <variant>

#include "kernels/buffer.hpp"
#include "kernels/cpu/layer_operations.hpp"
#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/layers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/blocks-inl.hpp"
#include "kernels/cpu/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

void sparse_rows(const SparseProduct& job, std::size_t begin, std::size_t end) {
  const SparseRef matrix = job.matrix;
  const Narrow d;
  const std::size_t width = job.width();
  const std::size_t whole = width - width % hn::Lanes(d);
  for (std::size_t row = begin; row < end; ++row) {
    const std::uint64_t first = matrix.offsets[row];
    const std::uint64_t last = matrix.offsets[row + 1];
    float* const out = job.out + row * width;
    combine_rows(d, matrix.values + first, matrix.indices + first, last - first, job.in, width, out,
                 false);
    if (whole == width) continue;
    // A row without padding can end within a vector.
    auto sum = hn::Zero(d);
    for (std::uint64_t entry = first; entry < last; ++entry) {
      sum = hn::MulAdd(hn::Set(d, matrix.values[entry]),
                       load_within(d, job.in + matrix.indices[entry] * width, whole, width), sum);
    }
    store_within(d, sum, out, whole, width);
  }
}

/// The right side is not transposed.
void dense_rows(const DenseProduct& job, std::size_t begin, std::size_t end) {
  constexpr std::size_t kDepth = 128;  // So many of the right side's rows stay in the cache.
  const std::size_t stride = job.shape.stride();
  const std::size_t row_step = job.transposed == Transposed::left ? 1 : job.left_pitch();
  const std::size_t depth_step = job.transposed == Transposed::left ? job.left_pitch() : 1;
  for (std::size_t k = 0; k < job.depth; k += kDepth) {
    const BlockProduct block{.left = job.left + begin * row_step + k * depth_step,
                             .row_step = row_step,
                             .depth_step = depth_step,
                             .right = job.right + k * stride,
                             .right_pitch = stride,
                             .out = job.out + begin * stride,
                             .out_pitch = stride,
                             .depth = std::min(kDepth, job.depth - k),
                             .accumulate = job.accumulate || k > 0};
    multiply_block(block, end - begin, stride);
  }
}

void pair_list_rows(const PairListsJob& shared_job, std::size_t begin, std::size_t end) {
  constexpr std::size_t kChunk = 32;
  constexpr std::size_t kGroup = 8;
  const PairListsJob job = shared_job;
  const std::size_t stride = job.shape.stride();
  Node partners[kChunk];
  const float* rows[kChunk];
  alignas(64) float attract[kChunk];
  alignas(64) float repel[kChunk];
  alignas(64) float scores[kChunk] = {};
  for (std::size_t node = begin; node < end; ++node) {
    const float* const own = job.own + node * stride;
    alignas(32) float losses[kGroup] = {};
    for (std::uint64_t first = job.offsets[node]; first < job.offsets[node + 1]; first += kChunk) {
      const std::size_t count = std::min(kChunk, job.offsets[node + 1] - first);
      for (std::size_t i = 0; i < round_up(count, kGroup); ++i) {
        partners[i] = static_cast<Node>(node);
        const PairWeights weights = i < count ? job.read(first + i, partners[i]) : PairWeights();
        attract[i] = weights.attract;
        repel[i] = weights.repel;
        rows[i] = job.others + partners[i] * stride;
      }
      for (std::size_t i = 0; i < count; i += 4) {
        float* const out = scores + i;
        dot_four_rows<1>(Narrow(), rows + i, &own, &out, stride);
      }
      for (std::size_t group = 0; group < count; group += kGroup) {
#pragma omp simd
        for (std::size_t i = 0; i < kGroup; ++i) {
          const PairWeights weights{attract[group + i], repel[group + i]};
          losses[i] += weights.loss(scores[group + i]);
          scores[group + i] = weights.slope(scores[group + i]);
        }
      }
      combine_rows(Narrow(), scores, partners, count, job.others, stride,
                   job.gradient + node * stride, true);
    }
    job.losses[node] += std::accumulate(losses, losses + kGroup, 0.0F) / 2;
  }
}

template <typename Op>
HWY_FLATTEN void run_layer_op(const Op op, std::size_t begin, std::size_t end) {
  for (std::size_t index = begin; index < end; ++index) {
    if constexpr (RowOp<Op>) {
      op(SimdLanes(), index);
    } else {
      op(index);
    }
  }
}

void layer_op_range(const LayerOp& op, std::size_t begin, std::size_t end) {
  std::visit([=](const auto& chosen) { run_layer_op(chosen, begin, end); }, op);
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(sparse_rows);
HWY_EXPORT(dense_rows);
HWY_EXPORT(pair_list_rows);
HWY_EXPORT(layer_op_range);

namespace {

class CpuLayers final : public LayerKernels {
 public:
  explicit CpuLayers(int threads) : threads_(threads) {}

  SparseWork prepare_sparse(const SparseProduct& job, ProductWorkspace& /*workspace*/) override {
    return [this, job](const float* in, float* out) {
      share(SparseProduct{job.matrix, in, out, job.dim, job.layout}, job.matrix.rows, 32,
            HWY_DYNAMIC_DISPATCH(sparse_rows));
    };
  }

  Work prepare(const DenseProduct& job, ProductWorkspace& workspace) override {
    if (job.transposed == Transposed::right) return prepare_transposing(job, workspace);
    // A weight's gradient has few rows, so it takes smaller tasks.
    const std::size_t grain = job.shape.nodes < 1024 ? 12 : 48;
    return [this, job, grain] {
      share(job, job.shape.nodes, grain, HWY_DYNAMIC_DISPATCH(dense_rows));
    };
  }

  AllPairsWork prepare_all_pairs(TableShape shape, Arena arena) override {
    return cpu::prepare_all_pairs(arena, shape, threads_);
  }

  void pair_lists(const PairListsJob& job) override {
    share(job, job.shape.nodes, 64, HWY_DYNAMIC_DISPATCH(pair_list_rows));
  }

  void for_each(std::uint64_t count, const LayerOp& op) override {
    share(op, count, 512, HWY_DYNAMIC_DISPATCH(layer_op_range));
  }

 private:
  template <typename Job, typename Range>
  void share(const Job& job, std::size_t count, std::size_t grain, Range range) const {
    share_ranges(count, grain, threads_,
                 [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                   range(job, begin, end);
                 });
  }

  /// The right side is a layer's weights, which are few.
  Work prepare_transposing(const DenseProduct& job, ProductWorkspace& workspace) {
    const std::size_t stride = job.shape.stride();
    const auto copy = std::make_shared<Buffer<float>>(
        Buffer<float>::filled(workspace.arena(), job.depth * stride));
    DenseProduct plain = job;
    plain.right = copy->data();
    plain.transposed = Transposed::neither;
    return [job, stride, copy, product = prepare(plain, workspace)] {
      for (std::size_t column = 0; column < job.shape.dim; ++column) {
        for (std::size_t k = 0; k < job.depth; ++k) {
          copy->data()[k * stride + column] = job.right[column * job.right_pitch() + k];
        }
      }
      product();
    };
  }

  int threads_;
};

}  // namespace

std::shared_ptr<LayerKernels> make_layer_kernels(int threads) {
  return std::make_shared<CpuLayers>(threads);
}

}  // namespace advgpu::kernels::cpu
#endif
