// The neighbour search on tensor cores. A warp keeps 64 queries in registers, and the table streams
// past in bf16 tiles of 32 rows. The few pairs that clear their query's bar wait in a queue, until
// the warp has enough to find their fp32 distances together.
#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/neighbor_queue.cuh"
#include "kernels/neighbor_search.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kScanWarps = 4;
constexpr int kScanThreads = kScanWarps * kWarpSize;
constexpr int kScanRows = 32;
constexpr int kPointLanes = 8;

struct ScanJob {
  NeighborSearch search;
  std::uint32_t width;  ///< Of `points`.
  Bf16* points;         ///< Centred. Like the next two, it has whole tiles of rows.
  float* shares;
  float* biases;  ///< Minus the share, or minus infinity for a row that cannot be a neighbour.
};

ADVGPU_KERNEL(kScanThreads, 1) void round_points_kernel(ADVGPU_ARGUMENT ScanJob job) {
  const NeighborSearch& search = job.search;
  const std::uint64_t row = grid_thread_index<kScanThreads>() / kPointLanes;
  const std::uint32_t part = simt::thread_index() % kPointLanes;
  const std::uint32_t stride = row < search.point_count() ? search.shape.stride() : 0;
  const float scale = stride != 0 ? search.scales[row] : 0;
  float squares = 0;
  float lost = 0;
  for (std::uint32_t column = 4 * part; column < job.width; column += 4 * kPointLanes) {
    Float4 point{};
    if (column < stride) {
      point = scale_point(simt::load<Float4>(search.values(row) + column), scale);
      add_scaled(point, -1, simt::load<Float4>(search.center + column));
    }
    const Bf16x4 rounded = narrow(point);
    simt::store(job.points + row * job.width + column, rounded);
    squares += dot(point, point);
    add_scaled(point, -1, widen(rounded[0], rounded[1]));
    lost += dot(point, point);
  }
  squares = lane_sum<kPointLanes>(squares);
  lost = lane_sum<kPointLanes>(lost);
  if (part != 0) return;
  // Rounding a by e and b by f moves a . b by at most 1.01 (|e| |b| + |a| |f|), and
  // 1.01 |e| |b| <= 260 |e|^2 + |b|^2 / 1000. So each row can pay for its own part.
  const float share = search.share(squares, scale) - 260 * lost - squares * 1e-3F;
  job.shares[row] = share;
  job.biases[row] = search.is_eligible(row) ? -share : -INFINITY;
}

template <int kColumns>
struct ScanShared {
  // Two rows of a fragment then fall on different halves of the banks.
  static constexpr int kPitch = kColumns | 32;

  alignas(16) Bf16 points[2][kScanRows][kPitch];
  alignas(16) float biases[2][kScanRows];
  NeighborQueue::Shared queues[kScanWarps];
};

/// A thread's part of a tile, on its way to shared memory while the last one is multiplied.
template <int kColumns>
struct TileInFlight {
  static constexpr int kRowThreads = kColumns / 8;
  static constexpr int kPassRows = kScanThreads / kRowThreads;

  Bf16x8 parts[kScanRows / kPassRows];
  float bias;

  ADVGPU_DEVICE void fetch(const ScanJob& job, std::uint32_t width, Node tile,
                           std::uint32_t column) {
    const std::uint32_t thread = simt::thread_index();
    const Bf16* from = job.points + std::uint64_t{tile + thread / kRowThreads} * width +
                       (column + thread % kRowThreads * 8);
    ADVGPU_UNROLL
    for (std::size_t i = 0; i < kScanRows / kPassRows; ++i) {
      parts[i] = simt::load<Bf16x8>(from + i * kPassRows * width);
    }
    bias = job.biases[tile + lane_index()];
  }

  ADVGPU_DEVICE void put(ScanShared<kColumns>& shared, int buffer) const {
    const std::uint32_t thread = simt::thread_index();
    ADVGPU_UNROLL
    for (int i = 0; i < kScanRows / kPassRows; ++i) {
      Bf16* row = shared.points[buffer][thread / kRowThreads + i * kPassRows];
      simt::store(row + thread % kRowThreads * 8UL, parts[i]);
    }
    if (thread < kScanRows) shared.biases[buffer][thread] = bias;
  }
};

/// A warp's products of 64 queries by 32 rows. A lane reads 8 adjacent columns of both at once, and
/// gives them to two mma steps: that permutes the columns alike, which leaves the sums as they are.
template <int kColumns>
class ScanProducts {
 public:
  ADVGPU_DEVICE void load_queries(const Bf16* points, std::uint32_t width,
                                  const NeighborQueue& queue) {
    ADVGPU_UNROLL
    for (int i = 0; i < 8; ++i) {
      const Node row = queue.row_of(8 * i + lane_index() / 4);
      const Bf16* from = points + std::uint64_t{row == kMasked ? 0 : row} * width + own_column();
      ADVGPU_UNROLL
      for (int step = 0; step < kSteps; step += 2) {
        const auto values = simt::load<Bf16x8>(from + step * 16L);
        ADVGPU_UNROLL
        for (int j = 0; j < 4; ++j) {
          queries_[i / 2][step + j / 2].quarters[i % 2 + j % 2 * 2] = values[j];
        }
      }
    }
  }

  ADVGPU_DEVICE void start(const float* biases) {
    ADVGPU_UNROLL
    for (int n = 0; n < 4; ++n) {
      const auto pair = simt::load<Packed<float, 2>>(&biases[8 * n + lane_index() % 4 * 2]);
      ADVGPU_UNROLL
      for (auto& block : sums_) block[n] = {{pair[0], pair[1], pair[0], pair[1]}};
    }
  }

  ADVGPU_DEVICE void multiply(const Bf16 (*points)[ScanShared<kColumns>::kPitch]) {
    ADVGPU_UNROLL
    for (int step = 0; step < kSteps; step += 2) {
      ADVGPU_UNROLL
      for (int n = 0; n < 4; ++n) {
        const auto b =
            simt::load<Bf16x8>(&points[8 * n + lane_index() / 4][16 * step + own_column()]);
        ADVGPU_UNROLL
        for (int i = 0; i < 8; ++i) {
          simt::multiply_add(sums_[i % 4][n], queries_[i % 4][step + i / 4], b[i / 4 * 2],
                             b[i / 4 * 2 + 1]);
        }
      }
    }
  }

  ADVGPU_DEVICE void select(NeighborQueue& queue, Node tile) const {
    const Float4 bars[2] = {queue.bars(0), queue.bars(1)};
    bool any = false;
    ADVGPU_UNROLL
    for (int query = 0; query < 8; ++query) {
      float best = sum(8 * query);
      ADVGPU_UNROLL
      for (int row = 1; row < 8; ++row) best = fmaxf(best, sum(8 * query + row));
      any |= best > bars[query / 4][query % 4];
    }
    if (simt::ballot(any) == 0) return;
    std::uint64_t hits = 0;
    ADVGPU_UNROLL
    for (int i = 0; i < 64; ++i) hits |= sum(i) > bars[i / 32][i / 8 % 4] ? 1ULL << i : 0;
    for (;; hits &= hits - 1) {
      const int i = lowest_bit(hits);
      const Node row = tile + i % 8 / 2 * 8 + lane_index() % 4 * 2 + i % 2;
      if (!queue.push(hits != 0, i / 8 * 8 + lane_index() / 4, row)) return;
    }
  }

 private:
  static constexpr int kSteps = kColumns / 16;

  static ADVGPU_DEVICE int own_column() { return lane_index() % 4 * 8; }

  /// For the lane's query i / 8, and its row i % 8.
  ADVGPU_DEVICE float sum(int i) const {
    return sums_[i / 16][i % 8 / 2].values[i / 8 % 2 * 2 + i % 2];
  }

  Fragment queries_[4][kSteps];
  Accumulator sums_[4][4];
};

/// With kWide, rows have several times kColumns, and each part of the queries is read when needed.
template <int kColumns, bool kWide>
ADVGPU_KERNEL(kScanThreads, 2)
void scan_neighbors_kernel(ADVGPU_ARGUMENT ScanJob job) {
  const NeighborSearch& search = job.search;
  auto& shared = simt::shared<ScanShared<kColumns>>();
  const std::uint32_t width = kWide ? job.width : kColumns;
  const std::uint32_t slice = simt::block_index() % search.slices;
  const std::uint32_t first_query =
      (simt::block_index() / search.slices * kScanWarps + warp_index()) * kWarpQueries;
  const bool has_queries = first_query < search.query_count;
  const Node begin = slice * search.slice_rows;
  const Node end = begin + lesser(search.slice_rows, search.shape.nodes - begin);

  NeighborQueue queue(search, job.shares, shared.queues[warp_index()], first_query, slice);
  ScanProducts<kColumns> products;
  TileInFlight<kColumns> next;
  next.fetch(job, width, begin, 0);
  next.put(shared, 0);
  simt::sync_block();
  if (!kWide) products.load_queries(job.points, width, queue);
  int buffer = 0;
  ADVGPU_NO_UNROLL
  for (Node tile = begin; tile < end; tile += kScanRows) {
    ADVGPU_NO_UNROLL
    for (std::uint32_t column = 0; column < width; column += kColumns, buffer ^= 1) {
      const bool moves_on = column + kColumns == width && tile + kScanRows < end;
      next.fetch(job, width, moves_on ? tile + kScanRows : tile,
                 column + kColumns == width ? 0 : column + kColumns);
      if (has_queries) {
        if (column == 0) products.start(shared.biases[buffer]);
        if (kWide) products.load_queries(job.points + column, width, queue);
        products.multiply(shared.points[buffer]);
      }
      next.put(shared, buffer ^ 1);
      simt::sync_block();
    }
    if (has_queries) products.select(queue, tile);
  }
  queue.settle();
}

struct ScanWorkspace {
  SearchWorkspace shared;
  Buffer<Bf16> points;
  Buffer<float> shares;
  Buffer<float> biases;
};

std::uint32_t query_blocks(std::uint32_t queries) {
  return ceil_div(greater(queries, 1U), kScanWarps * kWarpQueries);
}

template <int kColumns, bool kWide = false>
NeighborSearcher prepare_scan(Arena arena, const Queue& queue, const NeighborJob& largest) {
  const std::uint64_t rows = round_up(largest.point_count(), kScanRows);
  const std::uint32_t width = round_up(largest.shape.stride(), kColumns);
  const std::uint32_t slices = greater(
      1U, queue.policy.neighbor_blocks * queue.multiprocessors / query_blocks(largest.query_count));
  const auto workspace = std::make_shared<ScanWorkspace>(
      ScanWorkspace{{arena, largest, slices}, {arena, rows * width}, {arena, rows}, {arena, rows}});
  return [&queue, workspace, rows, width](const NeighborJob& asked) {
    const LaunchScope scope(queue, "neighbors");
    workspace->shared.search(asked, [&](const NeighborSearch& search) {
      const ScanJob job{search, width, workspace->points.data(), workspace->shares.data(),
                        workspace->biases.data()};
      const std::uint64_t blocks = std::uint64_t{query_blocks(search.query_count)} * search.slices;
      simt::launch(round_points_kernel, {rows * kPointLanes / kScanThreads, kScanThreads},
                   queue.stream, job);
      simt::launch(scan_neighbors_kernel<kColumns, kWide>,
                   {blocks, kScanThreads, sizeof(ScanShared<kColumns>)}, queue.stream, job);
    });
  };
}

}  // namespace

NeighborSearcher prepare_search(Arena arena, const Queue& queue, const NeighborJob& largest) {
  const auto prepare = largest.shape.dim <= 32    ? prepare_scan<32>
                       : largest.shape.dim <= 64  ? prepare_scan<64>
                       : largest.shape.dim <= 128 ? prepare_scan<128>
                                                  : prepare_scan<128, true>;
  return prepare(arena, queue, largest);
}

}  // namespace advgpu::kernels::cuda
