#include "host/src/eval/kmeans.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "host/src/graph/vector_clones.hpp"

namespace advgpu {
namespace {

using Eigen::Index;

/// The share of a run's progress that goes to choosing the first centres.
constexpr double kSeedingShare = 0.3;

/// The squared distances from a point to `count` centres, which lie one after another.
ADVGPU_VECTOR_CLONES void measure_to_centres(const float* point, const float* centres, Index count,
                                             Index dim, float* squared) {
  using Lanes = float __attribute__((vector_size(32)));
  constexpr Index kLanes = 8;
  constexpr Index kAtOnce = 4;  // Independent sums hide the time that an addition takes.
  const Index whole = dim / kLanes * kLanes;
  for (Index first = 0; first < count; first += kAtOnce) {
    std::array<const float*, kAtOnce> rows{};
    for (Index c = 0; c < kAtOnce; ++c) rows[c] = centres + std::min(first + c, count - 1) * dim;
    Lanes sums[kAtOnce] = {};
    for (Index at = 0; at < whole; at += kLanes) {
      Lanes own;
      std::memcpy(&own, point + at, sizeof own);
      for (Index c = 0; c < kAtOnce; ++c) {
        Lanes other;
        std::memcpy(&other, rows[c] + at, sizeof other);
        sums[c] += (own - other) * (own - other);
      }
    }
    for (Index c = 0; c < kAtOnce; ++c) {
      const Lanes& s = sums[c];
      float sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
      for (Index at = whole; at < dim; ++at) {
        sum += (point[at] - rows[c][at]) * (point[at] - rows[c][at]);
      }
      squared[std::min(first + c, count - 1)] = sum;
    }
  }
}

/// A row for each centre, and a column for each point.
Eigen::ArrayXXf squared_distances(const Points& points, const Points& centres) {
  Eigen::ArrayXXf squared(centres.cols(), points.cols());
  for (Index i = 0; i < points.cols(); ++i) {
    measure_to_centres(&points(0, i), centres.data(), centres.cols(), points.rows(),
                       &squared(0, i));
  }
  return squared;
}

Index draw_in_proportion(const Eigen::ArrayXd& weights, kernels::RandomStream& random) {
  double remaining = random.unit() * weights.sum();
  for (Index i = 0; i < weights.size(); ++i) {
    remaining -= weights[i];
    if (remaining < 0) return i;
  }
  return weights.size() - 1;
}

/// Each centre is the best of 2 + ln k candidates, drawn by squared distance from those before.
Points choose_first_centres(const Points& points, Index clusters, kernels::RandomStream& random,
                            TaskMeter& meter) {
  Points centres(points.rows(), clusters);
  centres.col(0) = points.col(static_cast<Index>(random.below(points.cols())));
  Eigen::ArrayXd nearest = squared_distances(points, centres.col(0)).row(0).cast<double>();
  Points candidates(points.rows(), 2 + static_cast<int>(std::log(static_cast<double>(clusters))));
  for (Index c = 1; c < clusters; ++c) {
    for (Index attempt = 0; attempt < candidates.cols(); ++attempt) {
      candidates.col(attempt) = points.col(draw_in_proportion(nearest, random));
    }
    const Eigen::ArrayXXf squared = squared_distances(points, candidates);
    Eigen::ArrayXd best;
    for (Index attempt = 0; attempt < candidates.cols(); ++attempt) {
      Eigen::ArrayXd with = nearest.min(squared.row(attempt).transpose().cast<double>());
      if (attempt > 0 && with.sum() >= best.sum()) continue;
      best.swap(with);
      centres.col(c) = candidates.col(attempt);
    }
    nearest.swap(best);
    meter.reach(kSeedingShare * double(c) / double(clusters));
  }
  return centres;
}

/// Lloyd's steps, with Hamerly's bounds: a point is measured again only once the centres have moved
/// far enough for another to have become its nearest.
class LloydSteps {
 public:
  LloydSteps(const Points& points, Points centres)
      : points_(points),
        centres_(std::move(centres)),
        sums_(Eigen::MatrixXd::Zero(centres_.rows(), centres_.cols())),
        sizes_(centres_.cols()),
        squared_(centres_.cols()),
        cluster_(points.cols()),
        lead_(points.cols()) {
    for (Index i = 0; i < points_.cols(); ++i) join(i, find_nearest(i), 1);
  }

  /// Returns how many points changed their cluster.
  Index step() {
    const std::vector<float> losses = move_to_centroids();
    std::vector<Index> doubtful;
    for (Index i = 0; i < points_.cols(); ++i) {
      lead_[i] -= losses[cluster_[i]];
      if (lead_[i] <= 0) doubtful.push_back(i);
    }
    Index changed = 0;
    for (std::size_t at = 0; at < doubtful.size(); ++at) {
      prefetch(doubtful[std::min(at + 4, doubtful.size() - 1)]);
      const Index i = doubtful[at];
      const std::uint32_t nearest = find_nearest(i);
      if (nearest == cluster_[i]) continue;
      join(i, cluster_[i], -1);
      join(i, nearest, 1);
      ++changed;
    }
    return changed;
  }

  Clustering result() const {
    Clustering found{cluster_, Eigen::ArrayXd(points_.cols())};
    for (Index i = 0; i < points_.cols(); ++i) {
      found.squared_distance[i] = (points_.col(i) - centres_.col(cluster_[i])).squaredNorm();
    }
    return found;
  }

 private:
  void prefetch(Index i) const {
    for (Index at = 0; at < points_.rows(); at += 16) __builtin_prefetch(&points_(at, i));
  }

  /// Returns the point's nearest centre, and updates its entry in `lead_`.
  std::uint32_t find_nearest(Index i) {
    measure_to_centres(&points_(0, i), centres_.data(), centres_.cols(), points_.rows(),
                       squared_.data());
    float least = std::numeric_limits<float>::infinity();
    float second = least;
    for (const float squared : squared_) {
      second = std::min(second, std::max(least, squared));
      least = std::min(least, squared);
    }
    constexpr float kRounding = 1e-5F;
    lead_[i] = (1 - kRounding) * std::sqrt(second) - std::sqrt(least);
    return static_cast<std::uint32_t>((std::ranges::find(squared_, least) - squared_.begin()) %
                                      centres_.cols());
  }

  /// A sign of -1 takes the point out.
  void join(Index i, std::uint32_t cluster, int sign) {
    sums_.col(cluster) += sign * points_.col(i).cast<double>();
    sizes_[cluster] += sign;
    cluster_[i] = cluster;
  }

  /// Returns, for each cluster, the most by which its points' leads can have shrunk. The centre of
  /// an empty cluster stays where it is.
  std::vector<float> move_to_centroids() {
    std::vector<float> moves(centres_.cols());
    for (Index c = 0; c < centres_.cols(); ++c) {
      if (sizes_[c] == 0) continue;
      const Eigen::VectorXf centroid = (sums_.col(c) / double(sizes_[c])).cast<float>();
      moves[c] = (centroid - centres_.col(c)).norm();
      centres_.col(c) = centroid;
    }
    std::vector<float> largest = moves;
    largest.push_back(0);
    std::ranges::sort(largest, std::greater());
    for (float& move : moves) move += largest[move == largest[0] ? 1 : 0];
    return moves;
  }

  const Points& points_;
  Points centres_;
  Eigen::MatrixXd sums_;
  std::vector<Index> sizes_;
  std::vector<float> squared_;
  std::vector<std::uint32_t> cluster_;
  std::vector<float> lead_;  ///< A point's own centre is nearer than any other by at least this.
};

}  // namespace

Clustering run_kmeans(const Points& points, Index clusters, kernels::RandomStream random,
                      TaskMeter& meter) {
  constexpr int kMaxIterations = 300;
  LloydSteps steps(points, choose_first_centres(points, clusters, random, meter));
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Index changed = steps.step();
    if (changed == 0) break;
    // A run ends when its changes have dwindled to none, or when its steps are used up.
    const double settled = 1 - std::log(double(changed)) / std::log(double(points.cols()));
    const double left = (1 - settled * settled) * (1 - double(iteration) / kMaxIterations);
    meter.reach(1 - (1 - kSeedingShare) * left);
  }
  meter.reach(1);
  return steps.result();
}

}  // namespace advgpu
