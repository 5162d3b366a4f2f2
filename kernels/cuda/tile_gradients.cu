// The fused tile kernel: scores, loss, FGM adversary and both gradients, for one tile a block.
//
// The tile's 104 rows go to shared memory as bf16, 128 columns at a time. For the scores, each of
// the four warps takes 16 contexts against all 40 targets, and turns its sums into slopes in
// registers. For the gradients, each warp takes its own columns of all rows and overwrites them.
// A row that is alone in its step is then updated in place; the others go to the gradient buffer.
#include "kernels/cuda/table_access.cuh"
#include "kernels/cuda/tile_jobs.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kTileThreads = 128;
constexpr int kTileWarps = kTileThreads / kWarpSize;
constexpr int kSlice = 128;
constexpr int kTargetBlocks = ceil_div(kTileWalk, 16);
constexpr int kContextBlocks = kTileSlots / 16;
// Pitches of an odd number of 16-byte units keep ldmatrix clear of bank conflicts.
constexpr int kRowPitch = kSlice + 8;
constexpr int kSlopePitch = 16 * kTargetBlocks + 8;

// To move rows, eight lanes take a row and four columns each, so they cover a 128-byte line.
constexpr int kRowLanes = 8;
constexpr int kLaneParts = kSlice / (4 * kRowLanes);
constexpr int kPassRows = kTileThreads / kRowLanes;
constexpr int kPasses = ceil_div(kTileRows, kPassRows);

static_assert(kContextBlocks == kTileWarps && kTileRows <= kTileThreads);

struct TileShared {
  // The targets' last block runs on into the contexts, against slopes of zero.
  alignas(16) Bf16 rows[kTileRows][kRowPitch];
  alignas(16) Bf16 slopes[kTileSlots][kSlopePitch];  // By context, then target.
  Node nodes[kTileRows];
  float norms[kTileRows];
  float own_factors[kTileRows];
  float target_parts[kTileWarps][kTileWalk];
  float negative_weights[kTileWalk];
  float earlier_squares[kTileRows];
  float step_sizes[kTileRows];
  float radius;
  float lambda;
  float rate;
  LossSum losses[kTileWarps];
  bool is_alone[kTileRows];
};

ADVGPU_DEVICE Side side_of(int row) { return row < kTileWalk ? Side::target : Side::context; }

/// kSliced is for rows wider than a slice, and for unaligned ones.
template <bool kSliced>
class TileBlock {
 public:
  ADVGPU_DEVICE explicit TileBlock(const TileJob& job)
      : job_(job),
        step_(job.step),
        shared_(simt::shared<TileShared>()),
        stride_(static_cast<int>(job.step.shape.stride())),
        table_(job.step.shape, job.step.layout) {}

  ADVGPU_DEVICE void run() {
    if (!read_nodes()) return;
    const int columns = kSliced ? stride_ : 1;
    simt::sync_block();

    // This load shares its trip to memory with the first rows.
    const int row = simt::thread_index();
    const bool is_alone = row < kTileRows && shared_.is_alone[row];
    const float earlier_squares = is_alone ? step_.squares_of(side_of(row), shared_.nodes[row]) : 0;
    Accumulator scores[kTileWalk / 8];
    for (int slice = 0; slice < columns; slice += kSlice) {
      if (slice > 0) simt::sync_block();
      load_slice<true>(slice);
      if (is_alone) shared_.earlier_squares[row] = earlier_squares;
      simt::sync_block();
      add_scores(slice, scores);
    }
    if (simt::block_index() < step_.measured_tiles) sum_loss(scores);
    write_slopes(scores);
    simt::sync_block();
    finish_own_factors();

    float squares = 0;
    for (int slice = 0; slice < columns; slice += kSlice) {
      if constexpr (kSliced) {
        simt::sync_block();
        load_slice<false>(slice);
      }
      simt::sync_block();
      for (int column = 16 * warp_index(); column < width(slice); column += 16 * kTileWarps) {
        replace_with_gradients(column);
      }
      simt::sync_block();
      squares += own_row_squares(slice);
      store_gradients(slice);
    }
    take_step_sizes(squares);
    simt::sync_block();
    for (int slice = 0; slice < columns; slice += kSlice) update_in_place(slice);
  }

 private:
  ADVGPU_DEVICE int width(int slice) const { return lesser(stride_ - slice, int{kSlice}); }

  // The groups of a warp take rows four apart, which lie in different banks.
  ADVGPU_DEVICE static int row_of_pass(int pass) {
    return pass * kPassRows + lane_index() / kRowLanes * kTileWarps + warp_index();
  }

  ADVGPU_DEVICE static int column_of_part(int part) {
    return 4 * (part * kRowLanes + lane_index() % kRowLanes);
  }

  ADVGPU_DEVICE Bf16* buffered_row(int row) const {
    return job_.gradients + step_.shape.offset(simt::block_index() * kTileRows + row);
  }

  /// False for a tile that is masked whole.
  ADVGPU_DEVICE bool read_nodes() {
    const std::uint32_t first = simt::block_index() * kTileSlots;
    const Node* tile = job_.tiles + first;
    // All these loads are issued before any is used. The threads past the last row repeat it.
    const int row = lesser(simt::thread_index(), kTileRows - 1);
    const int slot = row < kTileWalk ? row : row - kTileWalk;
    const Node low = tile[lane_index()];
    const Node high = tile[kWarpSize + lane_index()];
    const Node node = tile[slot];
    const std::uint8_t is_alone = job_.plan.is_alone[first + slot];
    const float radius = step_.round_state->radius;
    const float lambda = step_.round_state->lambda;
    const float rate = step_.decayed_rate();
    const std::uint64_t present =
        simt::ballot(low != kMasked) | std::uint64_t{simt::ballot(high != kMasked)} << kWarpSize;
    if (simt::thread_index() == 0) {
      shared_.radius = radius;
      shared_.lambda = lambda;
      shared_.rate = rate;
    }
    if (simt::thread_index() < kTileRows) {
      if (job_.prefetch && node != kMasked) prefetch_row(side_of(row), node);
      shared_.nodes[row] = node;
      shared_.is_alone[row] = is_alone != 0;
      if (row < kTileWalk) shared_.negative_weights[row] = step_.weights.negative(row, present);
    }
    return present != 0;
  }

  /// The registers hold under half of the rows at once.
  ADVGPU_DEVICE void prefetch_row(Side side, Node node) const {
    const float* row = step_.tables[side] + step_.row_offset(node);
    ADVGPU_UNROLL
    for (int column = 0; column < kSlice; column += 4 * kRowLanes) {
      if (column < static_cast<int>(table_.width)) simt::prefetch(row + column);
    }
  }

  /// Zeros for a masked row, and past the row's end.
  ADVGPU_DEVICE void read_parts(const float* table, Node node, int slice,
                                Float4 (&parts)[kLaneParts]) const {
    ADVGPU_UNROLL
    for (int part = 0; part < kLaneParts; ++part) {
      const int column = slice + column_of_part(part);
      parts[part] =
          node != kMasked ? table_.load(table + step_.row_offset(node), column) : Float4{};
    }
  }

  template <bool kWithNorms>
  ADVGPU_DEVICE void load_slice(int slice) {
    // Several passes' loads are issued before the first is used.
    constexpr int kBatch = kSliced ? 2 : 3;
    ADVGPU_UNROLL
    for (int first = 0; first < kPasses; first += kBatch) {
      Float4 parts[kBatch][kLaneParts];
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch && first + i < kPasses; ++i) {
        const int row = row_of_pass(first + i);
        const Node node = row < kTileRows ? shared_.nodes[row] : kMasked;
        read_parts(step_.tables[side_of(row)], node, slice, parts[i]);
      }
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch && first + i < kPasses; ++i) {
        keep_row<kWithNorms>(row_of_pass(first + i), slice, parts[i]);
      }
    }
  }

  template <bool kWithNorms>
  ADVGPU_DEVICE void keep_row(int row, int slice, const Float4 (&parts)[kLaneParts]) {
    float squares = 0;
    ADVGPU_UNROLL
    for (int part = 0; part < kLaneParts; ++part) {
      squares += dot(parts[part], parts[part]);
      if (row < kTileRows)
        simt::store(&shared_.rows[row][column_of_part(part)], narrow(parts[part]));
    }
    if constexpr (kWithNorms) {
      squares = lane_sum<kRowLanes>(squares);
      if (row >= kTileRows || lane_index() % kRowLanes != 0) return;
      if (slice > 0) squares += shared_.norms[row];
      shared_.norms[row] = slice + kSlice < stride_ ? squares : sqrtf(squares);
    }
  }

  ADVGPU_DEVICE Fragment row_block(int first_row, int column) const {
    return load_block<kRowPitch>(&shared_.rows[first_row][column]);
  }

  ADVGPU_DEVICE Fragment row_block_transposed(int first_row, int column) const {
    return load_block_transposed<kRowPitch>(&shared_.rows[first_row][column]);
  }

  ADVGPU_DEVICE const Bf16* slope_block(int context, int target) const {
    return &shared_.slopes[context][target];
  }

  ADVGPU_DEVICE void add_scores(int slice, Accumulator (&scores)[kTileWalk / 8]) const {
    for (int column = 0; column < width(slice); column += 16) {
      const Fragment contexts = row_block(kTileWalk + 16 * warp_index(), column);
      ADVGPU_UNROLL
      for (int eight = 0; eight < kTileWalk / 8; eight += 2) {
        const Fragment targets = row_block(8 * eight, column);
        multiply_by_rows(scores[eight], contexts, targets, 0);
        if (eight + 1 < kTileWalk / 8) multiply_by_rows(scores[eight + 1], contexts, targets, 1);
      }
    }
  }

  // Which pair an accumulator's value i belongs to.
  ADVGPU_DEVICE static int context_of(int i) {
    return 16 * warp_index() + lane_index() / 4 + i / 2 * 8;
  }
  ADVGPU_DEVICE static int target_of(int eight, int i) {
    return 8 * eight + 2 * (lane_index() % 4) + i % 2;
  }

  ADVGPU_DEVICE float weight(int target, int context) const {
    const Node target_node = shared_.nodes[target];
    const Node context_node = shared_.nodes[kTileWalk + context];
    const float negative = target_node == context_node ? 0 : shared_.negative_weights[target];
    const float positive = step_.weights.positive(greater(target - context, context - target));
    if (target_node == kMasked || context_node == kMasked) return 0;
    return context < kTileWalk ? positive : negative;
  }

  ADVGPU_DEVICE void sum_loss(const Accumulator (&scores)[kTileWalk / 8]) {
    LossSum sum;
    ADVGPU_UNROLL
    for (int k = 0; k < kTileWalk / 2; ++k) {
      const int target = target_of(k / 4, k % 4);
      const int context = context_of(k % 4);
      const float norms = shared_.norms[target] * shared_.norms[kTileWalk + context];
      sum += TileAdversary(shared_.radius, shared_.lambda, context < kTileWalk)
                 .loss(scores[k / 4].values[k % 4], norms, weight(target, context));
    }
    sum = {lane_sum(sum.clean), lane_sum(sum.adversarial), lane_sum(sum.pairs)};
    if (lane_index() == 0) shared_.losses[warp_index()] = sum;
    simt::sync_block();
    if (simt::thread_index() != 0) return;
    for (int warp = 1; warp < kTileWarps; ++warp) sum += shared_.losses[warp];
    step_.losses[simt::block_index()] += sum;
  }

  ADVGPU_DEVICE void write_slopes(const Accumulator (&scores)[kTileWalk / 8]) {
    const float radius = shared_.radius;
    const float lambda = shared_.lambda;
    float context_sums[2] = {};
    ADVGPU_UNROLL
    for (int eight = 0; eight < kTileWalk / 8; ++eight) {
      float along_other[4];
      float target_sums[2] = {};
      ADVGPU_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int target = target_of(eight, i);
        const int context = context_of(i);
        const float target_norm = shared_.norms[target];
        const float context_norm = shared_.norms[kTileWalk + context];
        const PairSlopes slopes = TileAdversary(radius, lambda, context < kTileWalk)
                                      .slopes(scores[eight].values[i], target_norm * context_norm,
                                              weight(target, context));
        along_other[i] = slopes.along_other;
        target_sums[i % 2] += slopes.along_own * context_norm;
        context_sums[i / 2] += slopes.along_own * target_norm;
      }
      ADVGPU_UNROLL
      for (int i = 0; i < 4; i += 2) {
        simt::store(&shared_.slopes[context_of(i)][target_of(eight, 0)],
                    simt::pack(along_other[i], along_other[i + 1]));
      }
      ADVGPU_UNROLL
      for (int i = 0; i < 2; ++i) {
        const float sum = lane_sum<kWarpSize, 4>(target_sums[i]);
        if (lane_index() < 4) shared_.target_parts[warp_index()][target_of(eight, i)] = sum;
      }
    }
    ADVGPU_UNROLL
    for (int i = 0; i < 2; ++i) {
      simt::store(&shared_.slopes[context_of(2 * i)][target_of(kTileWalk / 8, 0)], Bf16x2{0});
      const float sum = lane_sum<4>(context_sums[i]);
      if (lane_index() % 4 == 0) shared_.own_factors[kTileWalk + context_of(2 * i)] = sum;
    }
  }

  ADVGPU_DEVICE void finish_own_factors() {
    const int row = simt::thread_index();
    if (row >= kTileRows) return;
    float sum = 0;
    if (row < kTileWalk) {
      for (const auto& parts : shared_.target_parts) sum += parts[row];
    } else {
      sum = shared_.own_factors[row];
    }
    shared_.own_factors[row] = sum * inverse_or_zero(shared_.norms[row]);
  }

  /// For 16 columns, which no other warp reads.
  ADVGPU_DEVICE void replace_with_gradients(int column) {
    Fragment targets[kTargetBlocks];
    Fragment contexts[kContextBlocks];
    ADVGPU_UNROLL
    for (int a = 0; a < kTargetBlocks; ++a) {
      targets[a] = row_block_transposed(16 * a, column);
    }
    ADVGPU_UNROLL
    for (int b = 0; b < kContextBlocks; ++b) {
      contexts[b] = row_block_transposed(kTileWalk + 16 * b, column);
    }
    simt::sync_warp();

    ADVGPU_UNROLL
    for (int a = 0; a < kTargetBlocks; ++a) {
      Accumulator sums[2];
      ADVGPU_UNROLL
      for (int b = 0; b < kContextBlocks; ++b) {
        const Fragment slopes = load_block_transposed<kSlopePitch>(slope_block(16 * b, 16 * a));
        multiply_by_rows(sums[0], slopes, contexts[b], 0);
        multiply_by_rows(sums[1], slopes, contexts[b], 1);
      }
      write_gradient_block(16 * a, lesser(16, kTileWalk - 16 * a), column, sums);
    }
    ADVGPU_UNROLL
    for (int b = 0; b < kContextBlocks; ++b) {
      Accumulator sums[2];
      ADVGPU_UNROLL
      for (int a = 0; a < kTargetBlocks; ++a) {
        const Fragment slopes = load_block<kSlopePitch>(slope_block(16 * b, 16 * a));
        multiply_by_rows(sums[0], slopes, targets[a], 0);
        multiply_by_rows(sums[1], slopes, targets[a], 1);
      }
      write_gradient_block(kTileWalk + 16 * b, 16, column, sums);
    }
  }

  /// Adds the adversary's term along each row itself.
  ADVGPU_DEVICE void write_gradient_block(int first_row, int rows, int column,
                                          const Accumulator (&sums)[2]) {
    ADVGPU_UNROLL
    for (int i = 0; i < rows / 4; i += 2) {
      const int row = first_row + lane_index() / 4 + 4 * i;
      const float factor = shared_.own_factors[row];
      ADVGPU_UNROLL
      for (int half = 0; half < 2; ++half) {
        Bf16* const pair = &shared_.rows[row][column + 8 * half + 2 * (lane_index() % 4)];
        const auto own = simt::load<Bf16x2>(pair);
        simt::store(pair, simt::pack(sums[half].values[i] + factor * simt::first_of(own),
                                     sums[half].values[i + 1] + factor * simt::second_of(own)));
      }
    }
  }

  /// Thread r sums row r.
  ADVGPU_DEVICE float own_row_squares(int slice) const {
    const int row = simt::thread_index();
    if (row >= kTileRows || !shared_.is_alone[row]) return 0;
    float squares = 0;
    for (int column = 0; column < width(slice); column += 8) {
      const auto eight = simt::load<Bf16x8>(&shared_.rows[row][column]);
      const Float4 low = widen(eight[0], eight[1]);
      const Float4 high = widen(eight[2], eight[3]);
      squares += dot(low, low) + dot(high, high);
    }
    return squares;
  }

  /// Sixteen lanes take a row. A sliced row waits in the buffer for its step size even if alone.
  ADVGPU_DEVICE void store_gradients(int slice) const {
    const int column = 8 * (simt::thread_index() % 16);
    if (column >= width(slice)) return;
    for (int row = simt::thread_index() / 16; row < kTileRows; row += kTileThreads / 16) {
      if (shared_.nodes[row] == kMasked || (!kSliced && shared_.is_alone[row])) continue;
      simt::store(buffered_row(row) + slice + column,
                  simt::load<Bf16x8>(&shared_.rows[row][column]));
    }
  }

  ADVGPU_DEVICE void take_step_sizes(float squares) {
    const int row = simt::thread_index();
    if (row >= kTileRows || !shared_.is_alone[row]) return;
    shared_.step_sizes[row] = step_.take_step_size(side_of(row), shared_.nodes[row], squares,
                                                   shared_.earlier_squares[row], shared_.rate);
  }

  ADVGPU_DEVICE void update_in_place(int slice) const {
    constexpr int kBatch = kSliced ? 2 : 3;
    ADVGPU_UNROLL
    for (int first = 0; first < kPasses; first += kBatch) {
      Float4 parts[kBatch][kLaneParts];
      Node nodes[kBatch];
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch && first + i < kPasses; ++i) {
        const int row = row_of_pass(first + i);
        nodes[i] = row < kTileRows && shared_.is_alone[row] ? shared_.nodes[row] : kMasked;
        read_parts(step_.outputs[side_of(row)], job_.update_in_l2 ? kMasked : nodes[i], slice,
                   parts[i]);
      }
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch && first + i < kPasses; ++i) {
        if (nodes[i] != kMasked) update_row(row_of_pass(first + i), nodes[i], slice, parts[i]);
      }
    }
  }

  ADVGPU_DEVICE void update_row(int row, Node node, int slice, Float4 (&parts)[kLaneParts]) const {
    const Bf16* gradient = kSliced ? buffered_row(row) + slice : shared_.rows[row];
    float* const out = step_.outputs[side_of(row)] + step_.row_offset(node);
    ADVGPU_UNROLL
    for (int part = 0; part < kLaneParts; ++part) {
      const int column = column_of_part(part);
      if (slice + column >= static_cast<int>(table_.width)) break;
      const auto four = simt::load<Bf16x4>(gradient + column);
      // Both policies round alike. For the L2 the parts are zeros, so these are the changes alone.
      const Float4 slopes = widen(four[0], four[1]);
      ADVGPU_UNROLL
      for (int i = 0; i < 4; ++i) {
        parts[part][i] = simt::flushed_sum(parts[part][i], shared_.step_sizes[row] * slopes[i]);
      }
      job_.update_in_l2 ? simt::add_in_l2(out + slice + column, parts[part])
                        : table_.store(out, slice + column, parts[part]);
    }
  }

  const TileJob& job_;
  const TileStep& step_;
  TileShared& shared_;
  int stride_;
  TableAccess<kSliced> table_;
};

template <bool kSliced>
ADVGPU_KERNEL(kTileThreads, kSliced ? 4 : 5)
void tile_gradients_kernel(ADVGPU_ARGUMENT TileJob job) {
  TileBlock<kSliced>(job).run();
}

}  // namespace

void launch_tile_gradients(const TileJob& job, const Queue& queue) {
  const auto shared_bytes =
      greater<std::uint32_t>(sizeof(TileShared), queue.policy.tile_shared_kib << 10);
  const bool sliced = kernel_stride(job.step.shape, job.step.layout) > kSlice;
  simt::launch(sliced ? tile_gradients_kernel<true> : tile_gradients_kernel<false>,
               {job.plan.step_tiles, kTileThreads, shared_bytes}, queue.stream, job);
}

}  // namespace advgpu::kernels::cuda
