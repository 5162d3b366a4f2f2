// The forces of t-SNE, with a fixed normaliser and a sampled repulsion. With q = 1 / (1 + d²), a
// neighbour pulls with its affinity times q·d, and every point pushes with q²·d. A step reads
// frozen positions and each point sums its own forces, so the threads cannot change the result.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/report/layout_steps.hpp"
#include "host/src/shuffle.hpp"

namespace advgpu {
namespace {

constexpr int kLayoutSteps = 500;
constexpr std::size_t kRepellers = 128;  ///< For each point in each step.
constexpr float kStartScale = 3;
constexpr float kAffinityDecay = 1.5F;
constexpr float kMomentum = 0.9F;
constexpr float kScaleMemory = 0.99F;

/// Returns the total repulsion of all points, on a scale where a point's springs sum to about 1.
/// More would close the gaps between clusters, and less would shrink each cluster to a dot. It is
/// weak at first, so that the parts of a cluster can pass through other clusters and meet.
float repulsion_at(float done, std::size_t count) {
  const float full = std::clamp(static_cast<float>(count) / 25, 40.0F, 150.0F);
  return full * std::pow(30.0F, std::min(0.0F, 2 * done - 1));
}

struct Spring {
  NodeId other;
  float affinity;
};

/// Each point's springs, to its neighbours and to those whose neighbour it is. Row r of `nearest`
/// is point slots[r].
class Springs {
 public:
  Springs(const Neighbors& nearest, std::span<const NodeId> slots)
      : starts_(nearest.nodes.rows() + 1) {
    const std::size_t count = nearest.nodes.rows();
    const std::size_t k = std::min(nearest.nodes.columns(), count - 1);
    for (std::size_t row = 0; row < count; ++row) {
      starts_[slots[row] + 1] += k;
      for (const NodeId other : nearest.nodes.row(row).first(k)) ++starts_[slots[other] + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    springs_.resize(starts_.back());
    std::vector<std::size_t> next = starts_;
    for (std::size_t row = 0; row < count; ++row) {
      const NodeId point = slots[row];
      const std::vector<float> shares = affinities(nearest.distances.row(row).first(k));
      for (std::size_t rank = 0; rank < k; ++rank) {
        const NodeId other = slots[nearest.nodes.row(row)[rank]];
        springs_[next[point]++] = {other, shares[rank] / 2};
        springs_[next[other]++] = {point, shares[rank] / 2};
      }
    }
  }

  std::span<const Spring> of(std::size_t point) const {
    return {springs_.data() + starts_[point], springs_.data() + starts_[point + 1]};
  }

 private:
  /// Returns the strengths of one point's springs, which sum to 1. They fall with distance relative
  /// to the point's own neighbours, so that sparse regions hold together too.
  static std::vector<float> affinities(std::span<const float> distances) {
    std::vector<float> shares(distances.begin(), distances.end());
    for (float& share : shares) share -= distances.front();
    const auto total = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0F); };
    const float scale = total() / static_cast<float>(shares.size());
    for (float& share : shares) share = scale > 0 ? std::exp(-kAffinityDecay * share / scale) : 1;
    const float sum = total();
    for (float& share : shares) share /= sum;
    return shares;
  }

  std::vector<std::size_t> starts_;
  std::vector<Spring> springs_;
};

struct PlaneVector {
  float x = 0;
  float y = 0;
};

/// The points' positions in a random order, so that any consecutive stretch is a random sample. The
/// first few are repeated at the end, so that a stretch may start anywhere.
struct Positions {
  std::vector<float> x;
  std::vector<float> y;

  void set(std::size_t point, std::size_t count, PlaneVector place) {
    for (std::size_t copy = point; copy < x.size(); copy += count) {
      x[copy] = place.x;
      y[copy] = place.y;
    }
  }
};

PlaneVector spring_pull(const Positions& at, PlaneVector here, std::span<const Spring> springs) {
  PlaneVector pull;
  for (const auto [other, affinity] : springs) {
    const float dx = at.x[other] - here.x;
    const float dy = at.y[other] - here.y;
    const float strength = affinity / (1 + dx * dx + dy * dy);
    pull.x += strength * dx;
    pull.y += strength * dy;
  }
  return pull;
}

PlaneVector run_push(const Positions& at, PlaneVector here, std::size_t first, std::size_t run) {
  const float* xs = at.x.data() + first;
  const float* ys = at.y.data() + first;
  float x = 0;
  float y = 0;
#pragma omp simd reduction(+ : x, y)
  for (std::size_t i = 0; i < run; ++i) {
    const float dx = here.x - xs[i];
    const float dy = here.y - ys[i];
    const float q = 1 / (1 + dx * dx + dy * dy);
    x += q * q * dx;
    y += q * q * dy;
  }
  return {x, y};
}

/// Adam with one scale for both axes, so that no direction is favoured.
struct Motion {
  PlaneVector velocity;
  float mean_square = 0;

  PlaneVector step(PlaneVector force, float rate) {
    velocity.x += (1 - kMomentum) * (force.x - velocity.x);
    velocity.y += (1 - kMomentum) * (force.y - velocity.y);
    mean_square += (1 - kScaleMemory) * (force.x * force.x + force.y * force.y - mean_square);
    const float gain = rate / (std::sqrt(mean_square) + 1e-6F);
    return {gain * velocity.x, gain * velocity.y};
  }
};

}  // namespace

void settle_points(MatrixView<float> points, const Neighbors& nearest, std::uint64_t seed,
                   int threads) {
  const std::size_t count = points.rows;
  if (count < 2) return;
  const std::vector<NodeId> slots = shuffled_indices(count, layout_stream(seed, LayoutDraw::order));
  const Springs springs(nearest, slots);
  const std::size_t run = std::min(count, kRepellers);
  Positions now{std::vector<float>(count + run), std::vector<float>(count + run)};
  Positions next = now;
  // Equal rows start at one point, where no force could part them.
  kernels::RandomStream random = layout_stream(seed, LayoutDraw::jitter);
  const auto start = [&](float value) {
    return kStartScale * value + static_cast<float>(random.unit() - 0.5) / 10;
  };
  for (std::size_t row = 0; row < count; ++row) {
    now.set(slots[row], count, {start(points.row(row)[0]), start(points.row(row)[1])});
  }

  constexpr std::size_t kPointsATask = 128;
  std::vector<Motion> motions(count);
  for (int step = 0; step < kLayoutSteps; ++step) {
    const float done = static_cast<float>(step) / kLayoutSteps;
    const float rate = 1 - done;
    const float weight = repulsion_at(done, count) / static_cast<float>(run);
    const std::size_t shift = step * run % count;
    parallel_ranges(count, kPointsATask, threads, [&](std::size_t begin, std::size_t end) {
      for (std::size_t point = begin; point < end; ++point) {
        const PlaneVector here{now.x[point], now.y[point]};
        const PlaneVector pull = spring_pull(now, here, springs.of(point));
        const PlaneVector push = run_push(now, here, (point + shift) % count, run);
        const PlaneVector move =
            motions[point].step({pull.x + weight * push.x, pull.y + weight * push.y}, rate);
        next.set(point, count, {here.x + move.x, here.y + move.y});
      }
    });
    std::swap(now, next);
  }
  for (std::size_t row = 0; row < count; ++row) {
    points.row(row)[0] = now.x[slots[row]];
    points.row(row)[1] = now.y[slots[row]];
  }
}

}  // namespace advgpu
