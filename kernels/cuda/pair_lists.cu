// One warp takes one node's list, 32 partners at a time. Eight lanes share a partner's row, so a
// warp reads four rows at once: first for the scores, and again, from the cache, for the gradient.
// In between, each lane finds one partner's slope. A hub's list is dealt out to all the warps of
// its block, whose sums meet in shared memory and are added in order.
#include "kernels/cuda/layer_launchers.hpp"
#include "kernels/cuda/warp.cuh"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kListWarps = 8;
constexpr int kListThreads = kListWarps * kWarpSize;
constexpr int kLongList = 3 * kWarpSize;
constexpr int kPartnerLanes = 8;
constexpr int kPartnerGroups = kWarpSize / kPartnerLanes;
constexpr int kPartnerColumns = 4 * kPartnerLanes;

/// For the `count` entries from `first`: adds their gradient, and returns this lane's part of their
/// loss.
ADVGPU_DEVICE float take_partners(const PairListsJob& job, Node node, std::uint64_t first,
                                  int count, float* gradient) {
  const int lane = lane_index();
  const int group = lane / kPartnerLanes;
  const std::uint32_t own_column = 4 * (lane % kPartnerLanes);
  const std::uint32_t stride = job.shape.stride();
  Node partner = node;
  const PairWeights weights = lane < count ? job.read(first + lane, partner) : PairWeights();

  // In turn t, group g takes the entry of lane 4t + g.
  Node taken[kPartnerLanes];
  float values[kPartnerLanes] = {};
  ADVGPU_UNROLL
  for (int turn = 0; turn < kPartnerLanes; ++turn) {
    taken[turn] = simt::shuffle(partner, kPartnerGroups * turn + group);
  }
  const auto part_of = [&](int turn, std::uint32_t column) {
    return kPartnerGroups * turn + group < count && column < stride
               ? simt::load<Float4>(job.others + job.shape.offset(taken[turn]) + column)
               : Float4{};
  };
  for (std::uint32_t column = own_column; column < stride; column += kPartnerColumns) {
    const auto own = simt::load<Float4>(job.own + job.shape.offset(node) + column);
    ADVGPU_UNROLL
    for (int turn = 0; turn < kPartnerLanes; ++turn)
      values[turn] += dot(own, part_of(turn, column));
  }
  float score = 0;
  ADVGPU_UNROLL
  for (int turn = 0; turn < kPartnerLanes; ++turn) {
    if (kPartnerGroups * turn >= count) continue;
    const float found =
        simt::shuffle(lane_sum<kPartnerLanes>(values[turn]), lane % kPartnerGroups * kPartnerLanes);
    if (lane / kPartnerGroups == turn) score = found;
  }

  const float slope = weights.slope(score);
  ADVGPU_UNROLL
  for (int turn = 0; turn < kPartnerLanes; ++turn) {
    values[turn] = simt::shuffle(slope, kPartnerGroups * turn + group);
  }
  for (std::uint32_t slice = 0; slice < stride; slice += kPartnerColumns) {
    const std::uint32_t column = slice + own_column;
    Float4 sum{};
    ADVGPU_UNROLL
    for (int turn = 0; turn < kPartnerLanes; ++turn) {
      add_scaled(sum, values[turn], part_of(turn, column));
    }
    ADVGPU_UNROLL
    for (int i = 0; i < 4; ++i) sum[i] = lane_sum<kWarpSize, kPartnerLanes>(sum[i]);
    if (group == 0 && column < stride) {
      add_scaled(sum, 1, simt::load<Float4>(gradient + column));
      simt::store(gradient + column, sum);
    }
  }
  return weights.loss(score);
}

/// Takes every `spacing`-th 32 entries of the node's list, from the `own`-th. Returns their loss.
ADVGPU_DEVICE float take_list(const PairListsJob& job, Node node, std::uint64_t own,
                              std::uint64_t spacing, float* gradient) {
  const std::uint64_t end = job.offsets[node + 1];
  float loss = 0;
  for (std::uint64_t first = job.offsets[node] + own * kWarpSize; first < end;
       first += spacing * kWarpSize) {
    loss +=
        take_partners(job, node, first,
                      static_cast<int>(lesser<std::uint64_t>(kWarpSize, end - first)), gradient);
  }
  return lane_sum(loss) / 2;
}

/// Shared memory holds each warp's row, and then each warp's loss.
ADVGPU_DEVICE void take_long_list(const PairListsJob& job, Node node) {
  const std::size_t stride = job.shape.stride();
  float* const rows = &simt::shared<float>();
  float* const losses = rows + kListWarps * stride;
  float* const own_row = rows + warp_index() * stride;
  for (std::size_t column = lane_index(); column < stride; column += kWarpSize) own_row[column] = 0;
  simt::sync_warp();
  const float loss = take_list(job, node, warp_index(), kListWarps, own_row);
  if (lane_index() == 0) losses[warp_index()] = loss;
  simt::sync_block();
  for (std::size_t column = simt::thread_index(); column < stride; column += kListThreads) {
    float sum = 0;
    for (int warp = 0; warp < kListWarps; ++warp) sum += rows[warp * stride + column];
    job.gradient[job.shape.offset(node) + column] += sum;
  }
  if (simt::thread_index() == 0) {
    float sum = 0;
    for (int warp = 0; warp < kListWarps; ++warp) sum += losses[warp];
    job.losses[node] += sum;
  }
  simt::sync_block();
}

ADVGPU_KERNEL(kListThreads, 2) void pair_lists_kernel(ADVGPU_ARGUMENT PairListsJob job) {
  const Node first = simt::block_index() * kListWarps;
  const Node seen = first + lane_index();
  std::uint32_t hubs = simt::ballot(lane_index() < kListWarps && seen < job.shape.nodes &&
                                    job.offsets[seen + 1] - job.offsets[seen] > kLongList);
  const Node node = first + warp_index();
  if (node < job.shape.nodes && (hubs >> warp_index() & 1) == 0) {
    const float loss = take_list(job, node, 0, 1, job.gradient + job.shape.offset(node));
    if (lane_index() == 0) job.losses[node] += loss;
  }
  for (; hubs != 0; hubs &= hubs - 1) take_long_list(job, first + lowest_bit(hubs));
}

}  // namespace

void launch_pair_lists(const PairListsJob& job, Stream stream) {
  const std::uint32_t shared_bytes =
      kListWarps * (job.shape.stride() + 1) * std::uint32_t{sizeof(float)};
  simt::launch(pair_lists_kernel,
               {ceil_div(job.shape.nodes, kListWarps), kListThreads, shared_bytes}, stream, job);
}

}  // namespace advgpu::kernels::cuda
