// The all-pairs loss and its gradient 2 sigmoid(Z Z^T) Z, fused as attention is.
//
// A block owns 64 rows, 16 a warp, and streams the other rows through shared memory as bf16. The
// scores come off the tensor cores in the layout that the second product takes, so they never leave
// registers. A small graph's other rows are cut into parts, a block each, to fill the device; a
// last kernel adds the parts in order. Rows wider than 128 take a block for each slice of the
// gradient, which finds the scores again.
#include <memory>
#include <numbers>

#include "kernels/buffer.hpp"
#include "kernels/cuda/for_each.cuh"
#include "kernels/cuda/layer_launchers.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kTeamThreads = 128;
constexpr int kPairRows = 64;
constexpr int kWidestSlice = 128;
constexpr std::uint32_t kWantedBlocks = 1024;

/// It follows from the shape alone, so the order of the sums does too.
struct PairTiling {
  AllPairsJob job;
  std::uint32_t width;  ///< Of a slice: 16, 32, 64 or 128.
  std::uint32_t slices;
  std::uint32_t tiles;       ///< Of kPairRows, the last padded with zero rows.
  std::uint32_t part_tiles;  ///< That one block streams.
  std::uint32_t parts;
  Bf16* narrow_rows;
  float* part_gradients;  ///< By part, row and column.
  float* part_losses;     ///< By part and row.

  ADVGPU_INLINE std::uint64_t rows() const { return std::uint64_t{tiles} * kPairRows; }
  ADVGPU_INLINE std::uint64_t pitch() const { return std::uint64_t{width} * slices; }
};

/// For each four columns of the padded rows.
ADVGPU_KERNEL(kTeamThreads, 1) void narrow_rows_kernel(ADVGPU_ARGUMENT PairTiling tiling) {
  const TableShape shape = tiling.job.shape;
  const std::uint64_t first = 4 * grid_thread_index<kTeamThreads>();
  const std::uint64_t row = first / tiling.pitch();
  const std::uint64_t column = first % tiling.pitch();
  const Float4 values = row < shape.nodes && column < shape.stride()
                            ? simt::load<Float4>(tiling.job.rows + row * shape.stride() + column)
                            : Float4{};
  simt::store(tiling.narrow_rows + first, narrow(values));
}

template <int kWidth>
struct PairShared {
  // An odd number of 16-byte units keeps ldmatrix clear of bank conflicts.
  static constexpr int kPitch = kWidth + 8;

  alignas(16) Bf16 others[kPairRows][kPitch];
};

template <int kWidth, bool kSliced>
class PairBlock {
 public:
  ADVGPU_DEVICE explicit PairBlock(const PairTiling& tiling)
      : tiling_(tiling),
        shared_(simt::shared<Shared>()),
        slices_(kSliced ? tiling.slices : 1),
        slice_(simt::block_index() % slices_),
        part_(simt::block_index() / slices_ / tiling.tiles),
        row_(simt::block_index() / slices_ % tiling.tiles * kPairRows + 16 * warp_index() +
             lane_index() / 4) {}

  ADVGPU_DEVICE void run() {
    if constexpr (!kSliced) load_own(0);
    const std::uint32_t end = lesser((part_ + 1) * tiling_.part_tiles, tiling_.tiles);
    for (std::uint32_t tile = part_ * tiling_.part_tiles; tile < end; ++tile) {
      Accumulator scores[kPairRows / 8];
      // This block's own slice comes last, and so is still there for the gradient.
      for (std::uint32_t turn = 1; turn <= slices_; ++turn) {
        const std::uint32_t column = (slice_ + turn) % slices_ * kWidth;
        if constexpr (kSliced) load_own(column);
        load_others(tile, column);
        add_scores(scores);
      }
      add_gradient(scores);
    }
    store();
  }

 private:
  using Shared = PairShared<kWidth>;

  ADVGPU_DEVICE std::uint64_t pitch() const { return std::uint64_t{slices_} * kWidth; }

  ADVGPU_DEVICE void load_own(std::uint32_t column) {
    const Bf16* corner = tiling_.narrow_rows + row_ * pitch() + column + 2 * (lane_index() % 4);
    ADVGPU_UNROLL
    for (int i = 0; i < kWidth / 4; ++i) {
      own_[i / 4].quarters[i % 4] = simt::load<Bf16x2>(corner + i % 2 * 8 * pitch() + i / 2 * 8);
    }
  }

  ADVGPU_DEVICE void load_others(std::uint32_t tile, std::uint32_t column) {
    constexpr int kRowUnits = kWidth / 8;
    constexpr int kStep = kTeamThreads / kRowUnits;
    // Eight lanes store together. They miss each other's banks along a row, or down eight rows.
    constexpr int kDown = kRowUnits < 8 ? 8 : 1;
    const int thread = simt::thread_index();
    const int row = thread / (kDown * kRowUnits) * kDown + thread % kDown;
    const int unit = thread / kDown % kRowUnits * 8;
    const Bf16* from = tiling_.narrow_rows + (tile * kPairRows + row) * pitch() + column + unit;
    Bf16x8 units[kPairRows / kStep];
    ADVGPU_UNROLL
    for (int i = 0; i < kPairRows / kStep; ++i) {
      units[i] = simt::load<Bf16x8>(from + pitch() * kStep * i);
    }
    simt::sync_block();
    ADVGPU_UNROLL
    for (int i = 0; i < kPairRows / kStep; ++i) {
      simt::store(&shared_.others[row + kStep * i][unit], units[i]);
    }
    simt::sync_block();
  }

  ADVGPU_DEVICE void add_scores(Accumulator (&scores)[kPairRows / 8]) const {
    ADVGPU_UNROLL
    for (int column = 0; column < kWidth; column += 16) {
      ADVGPU_UNROLL
      for (int other = 0; other < kPairRows; other += 16) {
        const Fragment rows = load_block<Shared::kPitch>(&shared_.others[other][column]);
        multiply_by_rows(scores[other / 8], own_[column / 16], rows, 0);
        multiply_by_rows(scores[other / 8 + 1], own_[column / 16], rows, 1);
      }
    }
  }

  ADVGPU_DEVICE void add_gradient(const Accumulator (&scores)[kPairRows / 8]) {
    float products[2] = {1, 1};
    float linear[2] = {};
    ADVGPU_UNROLL
    for (int other = 0; other < kPairRows; other += 16) {
      Fragment slopes;
      ADVGPU_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int half = quarter % 2;
        const Accumulator& sums = scores[other / 8 + quarter / 2];
        const auto take = [&](float score) {
          return take_score(score, small_exp(score), linear[half], products[half]);
        };
        const float first = take(sums.values[std::ptrdiff_t{2} * half]);
        slopes.quarters[quarter] = simt::pack(first, take(sums.values[2 * half + 1]));
      }
      ADVGPU_UNROLL
      for (int column = 0; column < kWidth; column += 16) {
        const Fragment columns =
            load_block_transposed<Shared::kPitch>(&shared_.others[other][column]);
        multiply_by_rows(gradient_[column / 8], slopes, columns, 0);
        multiply_by_rows(gradient_[column / 8 + 1], slopes, columns, 1);
      }
    }
    ADVGPU_UNROLL
    for (int half = 0; half < 2; ++half) losses_[half] += linear[half] + logf(products[half]);
  }

  ADVGPU_DEVICE void store() const {
    ADVGPU_UNROLL
    for (int half = 0; half < 2; ++half) {
      const std::uint64_t row = part_ * tiling_.rows() + (row_ + 8 * half);
      float* const out =
          tiling_.part_gradients + row * pitch() + (slice_ * kWidth + 2 * (lane_index() % 4));
      ADVGPU_UNROLL
      for (int column = 0; column < kWidth; column += 8) {
        const Accumulator& sums = gradient_[column / 8];
        simt::store(out + column, Packed<float, 2>{{sums.values[std::ptrdiff_t{2} * half],
                                                    sums.values[2 * half + 1]}});
      }
      const float loss = lane_sum<4>(losses_[half]);
      if (slice_ == 0 && lane_index() % 4 == 0) tiling_.part_losses[row] = loss;
    }
  }

  const PairTiling& tiling_;
  Shared& shared_;
  std::uint32_t slices_;
  std::uint32_t slice_;
  std::uint32_t part_;
  std::uint32_t row_;  // This lane's upper one. Its lower one is 8 further down.
  Fragment own_[kWidth / 16];
  Accumulator gradient_[kWidth / 8];
  float losses_[2] = {};
};

template <int kWidth, bool kSliced>
ADVGPU_KERNEL(kTeamThreads, kWidth < 64 ? 4 : (kWidth == 64 ? 3 : 2))
void all_pairs_kernel(ADVGPU_ARGUMENT PairTiling tiling) {
  PairBlock<kWidth, kSliced>(tiling).run();
}

/// For each element of the gradient.
struct AddPairParts {
  PairTiling tiling;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const AllPairsJob& job = tiling.job;
    const std::uint64_t node = index / job.shape.stride();
    const std::uint64_t column = index % job.shape.stride();
    float sum = 0;
    // Each padded row scored 0 against this one.
    float loss = -std::numbers::ln2_v<float> * static_cast<float>(tiling.rows() - job.shape.nodes);
    for (std::uint64_t row = node; row < tiling.parts * tiling.rows(); row += tiling.rows()) {
      sum += tiling.part_gradients[row * tiling.pitch() + column];
      if (column == 0) loss += tiling.part_losses[row];
    }
    job.gradient[index] += 2 * job.weight * sum;
    if (column == 0) job.losses[node] += job.weight * loss;
  }
};

template <int kWidth, bool kSliced = false>
void launch_pair_blocks(const PairTiling& tiling, Stream stream) {
  simt::launch(all_pairs_kernel<kWidth, kSliced>,
               {std::uint64_t{tiling.tiles} * tiling.parts * tiling.slices, kTeamThreads,
                sizeof(PairShared<kWidth>)},
               stream, tiling);
}

struct PairWorkspace {
  Buffer<Bf16> narrow_rows;
  Buffer<float> part_gradients;
  Buffer<float> part_losses;
};

}  // namespace

AllPairsWork prepare_all_pairs(Arena arena, const Queue& queue, TableShape shape) {
  PairTiling tiling{.job = {.shape = shape}, .width = 16};
  while (tiling.width < lesser<std::uint32_t>(shape.dim, kWidestSlice)) tiling.width *= 2;
  tiling.slices = ceil_div(shape.dim, tiling.width);
  tiling.tiles = ceil_div(shape.nodes, kPairRows);
  tiling.part_tiles =
      greater(2U, ceil_div(tiling.tiles, ceil_div(kWantedBlocks, tiling.tiles * tiling.slices)));
  tiling.parts = ceil_div(tiling.tiles, tiling.part_tiles);
  const std::uint64_t elements = tiling.rows() * tiling.pitch();
  const auto workspace = std::make_shared<PairWorkspace>(PairWorkspace{
      {arena, elements}, {arena, tiling.parts * elements}, {arena, tiling.parts * tiling.rows()}});
  tiling.narrow_rows = workspace->narrow_rows.data();
  tiling.part_gradients = workspace->part_gradients.data();
  tiling.part_losses = workspace->part_losses.data();

  const auto launch_blocks = tiling.width == 16   ? launch_pair_blocks<16>
                             : tiling.width == 32 ? launch_pair_blocks<32>
                             : tiling.width == 64 ? launch_pair_blocks<64>
                             : tiling.slices == 1 ? launch_pair_blocks<kWidestSlice>
                                                  : launch_pair_blocks<kWidestSlice, true>;
  return [&queue, tiling, elements, workspace, launch_blocks](const AllPairsJob& job) mutable {
    tiling.job = job;
    const runtime::DeviceScope scope(queue.device);
    simt::launch(narrow_rows_kernel, {elements / 4 / kTeamThreads, kTeamThreads}, queue.stream,
                 tiling);
    launch_blocks(tiling, queue.stream);
    launch_elements(job.shape.elements(), AddPairParts{tiling}, queue.stream);
  };
}

}  // namespace advgpu::kernels::cuda
