// The neighbour search on the CPU. A block of queries is transposed once, so that a vector's lanes
// are queries and the table's rows stream past it as they lie.
#include <algorithm>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/neighbor_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/neighbors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/rows-inl.hpp"

#ifndef ADVGPU_CPU_NEIGHBORS_ONCE
#define ADVGPU_CPU_NEIGHBORS_ONCE
namespace advgpu::kernels::cpu {

constexpr std::size_t kBlockQueries = 256;  // They stay in L2.
constexpr std::size_t kChunkRows = 24;      // They stay in L1, beside a panel of the queries.

}  // namespace advgpu::kernels::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

/// Scans one slice for one block of queries.
class BlockScan {
 public:
  BlockScan(const NeighborSearch& search, std::size_t first_query, std::uint32_t slice,
            float* scratch)
      : search_(search),
        stride_(search.shape.stride()),
        first_query_(first_query),
        queries_(round_up(std::min(kBlockQueries, search.query_count - first_query), panel_size())),
        slice_(slice),
        panels_(scratch),
        chunk_(scratch + kBlockQueries * stride_) {}

  void run() {
    pack_queries();
    const Node begin = slice_ * search_.slice_rows;
    const Node end = begin + std::min(search_.slice_rows, search_.shape.nodes - begin);
    for (Node next = begin; next < end;) {
      std::size_t count = 0;
      for (; next < end && count < kChunkRows; ++next) {
        if (!search_.is_eligible(next)) continue;
        rows_[count] = next;
        biases_[count] = -center_point(next, chunk_ + count * stride_);
        ++count;
      }
      std::fill(biases_ + count, biases_ + kChunkRows, -INFINITY);
      std::fill(chunk_ + count * stride_, chunk_ + kChunkRows * stride_, 0.0F);
      for (std::size_t query = 0; query < queries_; query += panel_size()) {
        for (std::size_t row = 0; row < count; row += kGroupRows) filter(query, row);
      }
    }
  }

 private:
  static constexpr int kGroupRows = 6;  // By two vectors of queries, they fill AVX2's registers.

  static std::size_t panel_size() { return 2 * hn::Lanes(Wide()); }

  // Adding zero keeps the product out of the next sum's FMA, so equal rows give equal points.
  HWY_INLINE hn::Vec<Narrow> point(Node row, std::size_t column) const {
    const Narrow d;
    return hn::MulAdd(hn::LoadU(d, search_.values(row) + column), hn::Set(d, search_.scales[row]),
                      hn::Zero(d));
  }

  /// Returns its share of the bound.
  float center_point(Node row, float* HWY_RESTRICT to) const {
    const Narrow d;
    for (std::size_t column = 0; column < stride_; column += hn::Lanes(d)) {
      hn::StoreU(hn::Sub(point(row, column), hn::LoadU(d, search_.center + column)), d,
                 to + column);
    }
    return search_.share(dot(d, to, to, stride_), search_.scales[row]);
  }

  void pack_queries() {
    std::fill_n(panels_, queries_ * stride_, 0.0F);
    for (std::size_t query = 0; query < queries_; ++query) {
      const Node row = search_.query(first_query_ + query);
      bars_[query] = row == kMasked ? INFINITY : -INFINITY;
      if (row == kMasked) continue;
      shares_[query] = center_point(row, chunk_);
      const std::size_t lane = query % panel_size();
      float* const panel = panels_ + (query - lane) * stride_;
      for (std::size_t i = 0; i < stride_; ++i) panel[i * panel_size() + lane] = chunk_[i];
    }
  }

  HWY_INLINE void filter(std::size_t query, std::size_t row) {
    const Wide d;
    const std::size_t lanes = hn::Lanes(d);
    const float* panel = panels_ + query * stride_;
    const float* const points = chunk_ + row * stride_;
    hn::Vec<Wide> sums[kGroupRows][2];
#pragma GCC unroll 6
    for (int i = 0; i < kGroupRows; ++i) sums[i][0] = sums[i][1] = hn::Set(d, biases_[row + i]);
#pragma GCC unroll 2
    for (std::size_t column = 0; column < search_.shape.dim; ++column, panel += 2 * lanes) {
      const auto low = hn::LoadU(d, panel);
      const auto high = hn::LoadU(d, panel + lanes);
#pragma GCC unroll 6
      for (int i = 0; i < kGroupRows; ++i) {
        const auto value = hn::Set(d, points[i * stride_ + column]);
        sums[i][0] = hn::MulAdd(value, low, sums[i][0]);
        sums[i][1] = hn::MulAdd(value, high, sums[i][1]);
      }
    }
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      auto best = sums[0][half];
#pragma GCC unroll 6
      for (int i = 1; i < kGroupRows; ++i) best = hn::Max(best, sums[i][half]);
      const std::size_t first = query + half * lanes;
      if (HWY_LIKELY(hn::AllFalse(d, hn::Gt(best, hn::LoadU(d, bars_ + first))))) continue;
      float scores[kGroupRows * hn::MaxLanes(Wide())];
#pragma GCC unroll 6
      for (int i = 0; i < kGroupRows; ++i) hn::StoreU(sums[i][half], d, scores + i * lanes);
      admit(first, row, scores);
    }
  }

  HWY_NOINLINE void admit(std::size_t first_query, std::size_t first_row, const float* scores) {
    const std::size_t lanes = hn::Lanes(Wide());
    for (std::size_t i = 0; i < kGroupRows * lanes; ++i) {
      const std::size_t query = first_query + i % lanes;
      if (scores[i] > bars_[query]) offer(query, rows_[first_row + i / lanes]);
    }
  }

  void offer(std::size_t query, Node row) {
    const Narrow d;
    const Node own = search_.query(first_query_ + query);
    if (row == own) return;
    auto squares = hn::Zero(d);
    for (std::size_t column = 0; column < stride_; column += hn::Lanes(d)) {
      const auto difference = hn::Sub(point(own, column), point(row, column));
      squares = hn::MulAdd(difference, difference, squares);
    }
    const float distance = search_.distance(hn::GetLane(hn::SumOfLanes(d, squares)),
                                            search_.scales[own], search_.scales[row]);
    const NeighborList nearest = search_.list(first_query_ + query, slice_);
    nearest.offer(neighbor_key(distance, row));
    bars_[query] = search_.bar(nearest, shares_[query], search_.scales[own]);
  }

  const NeighborSearch search_;
  std::size_t stride_;
  std::size_t first_query_;
  std::size_t queries_;
  std::uint32_t slice_;
  float* panels_;
  float* chunk_;
  float bars_[kBlockQueries] = {};
  float shares_[kBlockQueries] = {};
  Node rows_[kChunkRows] = {};
  float biases_[kChunkRows] = {};
};

void scan_block(const NeighborSearch& search, std::size_t first_query, std::uint32_t slice,
                float* scratch) {
  BlockScan(search, first_query, slice, scratch).run();
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(scan_block);

NeighborSearcher prepare_search(Arena arena, const NeighborJob& largest, int threads) {
  const std::size_t own_floats =
      round_up((kBlockQueries + kChunkRows) * largest.shape.stride(), 16);
  const auto scratch = std::make_shared<Buffer<float>>(arena, own_floats * threads);
  const std::uint32_t most_blocks = ceil_div(greater(largest.query_count, 1U), kBlockQueries);
  const auto workspace = std::make_shared<SearchWorkspace>(
      arena, largest, ceil_div(static_cast<std::uint32_t>(2 * threads - 1), most_blocks));
  const auto scan = [=](const NeighborSearch& search) {
    const std::size_t blocks = ceil_div(search.query_count, kBlockQueries);
    share_ranges(blocks * search.slices, 1, threads,
                 [&](std::size_t task, std::size_t /*end*/, std::size_t member) {
                   float* const own = scratch->data() + own_floats * member;
                   const auto slice = static_cast<std::uint32_t>(task / blocks);
                   HWY_DYNAMIC_DISPATCH(scan_block)(search, task % blocks * kBlockQueries, slice,
                                                    own);
                 });
  };
  return [=](const NeighborJob& job) { workspace->search(job, scan); };
}

}  // namespace advgpu::kernels::cpu
#endif
