// LIBLINEAR's primal L2-loss SVM with C = 1, solved by Newton's method with conjugate gradients:
//
//   minimise  |w|²/2 + Σ max(0, 1 - y·w·x)²
//
// It reads dense float examples where they lie. LIBLINEAR itself needs a sparse copy of four times
// the size, and can be silenced only for the whole process.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "advgpu/errors.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu {

/// `example(i)` returns an Eigen column expression, `example.prefetch(i)` starts to fetch it, and
/// `signs[i]` is its side, +1 or -1. The result does not depend on the number of threads.
template <typename Example>
class SvmSolver {
 public:
  /// The intercept is the weight of one more feature, always 1, and is penalised like the rest.
  SvmSolver(Example example, Eigen::ArrayXd signs, bool intercept, int threads, TaskMeter& meter)
      : example_(example),
        signs_(std::move(signs)),
        dim_(example_(0).size()),
        constant_(intercept ? 1 : 0),
        threads_(threads),
        meter_(meter),
        weights_(Eigen::VectorXd::Zero(dim_ + 1)),
        slack_(Eigen::ArrayXd::Ones(signs_.size())),
        pool_(signs_.size()) {
    std::iota(pool_.begin(), pool_.end(), 0);
  }

  /// The features' weights, and then the intercept.
  Eigen::VectorXf solve() {
    update_gradient();

    // LIBLINEAR's rule for stopping, at its default tolerance.
    const Eigen::Index positives = (signs_ > 0).count();
    const auto rarer = std::max<Eigen::Index>(1, std::min(positives, signs_.size() - positives));
    start_ = gradient_.norm();
    goal_ = 0.01 * double(rarer) / double(signs_.size()) * start_;

    if (!narrow_pool(positives)) start_from_sample();
    do {
      minimise();
    } while (widen_pool());
    return weights_.cast<float>();
  }

 private:
  using Indices = std::span<const Eigen::Index>;

  static constexpr std::size_t kTask = 4096;  ///< The examples that a thread takes at once.

  /// If the positives are rare, few negatives end within the margin. So the solver starts on a pool
  /// of the positives and a sample of the negatives. Returns false if they are not rare.
  bool narrow_pool(Eigen::Index positives) {
    constexpr Eigen::Index kSample = 256;
    constexpr Eigen::Index kExamplesOfAPositive = 128;
    if (signs_.size() < std::max(4 * kSample, kExamplesOfAPositive * positives)) return false;
    const Eigen::Index spacing = signs_.size() / std::max(kSample, 2 * positives);
    pool_.clear();
    for (Eigen::Index i = 0; i < signs_.size(); ++i) {
      (signs_[i] > 0 || i % spacing == 0 ? pool_ : outside_).push_back(i);
    }
    update_gradient();
    return true;
  }

  /// With many examples for each weight, the first steps need only a sample, in which each example
  /// counts for those that were left out.
  void start_from_sample() {
    constexpr Eigen::Index kSpacing = 16;
    constexpr Eigen::Index kExamplesOfAWeight = 64;
    if (signs_.size() < kSpacing * kExamplesOfAWeight * (dim_ + 1)) return;
    std::vector<Eigen::Index> all = std::exchange(pool_, {});
    for (Eigen::Index i = 0; i < signs_.size(); i += kSpacing) pool_.push_back(i);
    cost_ = kSpacing;
    update_gradient();
    minimise();
    pool_ = std::move(all);
    cost_ = 1;
    slack_ = 1 - signed_scores(pool_, weights_.cast<float>());
    update_gradient();
  }

  /// Doubles the pool with the examples that have the most slack. Returns false if none outside it
  /// lies within the margin, and so the pool's solution is that of all examples.
  bool widen_pool() {
    const Eigen::ArrayXd slack = 1 - signed_scores(outside_, weights_.cast<float>());
    if ((slack <= 0).all()) return false;
    if (!slack.allFinite()) throw_too_large();
    slack_(Indices(outside_)) = slack;
    const auto kept = outside_.end() - std::min(std::ssize(pool_), std::ssize(outside_));
    std::ranges::nth_element(outside_, kept, {}, [&](Eigen::Index i) { return slack_[i]; });
    pool_.insert(pool_.end(), kept, outside_.end());
    outside_.erase(kept, outside_.end());
    update_gradient();
    return true;
  }

  [[noreturn]] static void throw_too_large() {
    throw InputError("the vectors are too large to fit a classifier to");
  }

  void minimise() {
    constexpr int kMaxSteps = 1000;
    for (int step = 0; step < kMaxSteps && gradient_.norm() > goal_; ++step) {
      if (!descend(newton_direction())) break;
      update_gradient();
      // Each step shrinks the gradient by about the same factor.
      if (std::ssize(pool_) == signs_.size())
        meter_.reach(std::log(start_ / gradient_.norm()) / std::log(start_ / goal_));
    }
  }

  float score(Eigen::Index i, const Eigen::VectorXf& weights) const {
    return example_(i).dot(weights.head(dim_)) + constant_ * weights[dim_];
  }

  /// Returns list[at], and starts to fetch an example that comes a little later.
  Eigen::Index fetch(Indices list, std::size_t at) const {
    constexpr std::size_t kAhead = 6;
    if (at + kAhead < list.size()) example_.prefetch(list[at + kAhead]);
    return list[at];
  }

  /// y·w·x for each listed example.
  Eigen::ArrayXd signed_scores(Indices list, const Eigen::VectorXf& weights) const {
    Eigen::ArrayXd scores(list.size());
    parallel_ranges(list.size(), kTask, threads_, [&](std::size_t begin, std::size_t end) {
      meter_.check();
      for (std::size_t at = begin; at < end; ++at) {
        const Eigen::Index i = fetch(list, at);
        scores[Eigen::Index(at)] = signs_[i] * score(i, weights);
      }
    });
    return scores;
  }

  /// C Σ factor(i)·x over the examples within the margin. Floats sum only short runs.
  template <typename Factor>
  Eigen::VectorXd sum_active(const Factor& factor) const {
    constexpr std::size_t kRun = 256;
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(dim_ + 1, active_.size() / kTask + 1);
    parallel_ranges(active_.size(), kTask, threads_, [&](std::size_t first, std::size_t end) {
      meter_.check();
      Eigen::VectorXd sum = Eigen::VectorXd::Zero(dim_ + 1);
      Eigen::VectorXf run(dim_);
      for (std::size_t begin = first; begin < end; begin += kRun) {
        run.setZero();
        for (std::size_t at = begin; at < std::min(begin + kRun, end); ++at) {
          const Eigen::Index i = fetch(active_, at);
          const float scale = factor(i);
          run += scale * example_(i);
          sum[dim_] += scale * constant_;
        }
        sum.head(dim_) += run.cast<double>();
      }
      sums.col(Eigen::Index(first / kTask)) = sum;
    });
    if (!sums.allFinite()) throw_too_large();
    return cost_ * sums.rowwise().sum();
  }

  void update_gradient() {
    active_.clear();
    std::ranges::copy_if(pool_, std::back_inserter(active_),
                         [&](Eigen::Index i) { return slack_[i] > 0; });
    gradient_ =
        weights_ - 2 * sum_active([&](Eigen::Index i) { return float(signs_[i] * slack_[i]); });
  }

  /// Solves (I + 2 C Σ x xᵀ) s = -gradient, to a residual of a tenth.
  Eigen::VectorXf newton_direction() const {
    Eigen::VectorXd solution = Eigen::VectorXd::Zero(dim_ + 1);
    Eigen::VectorXd residual = -gradient_;
    Eigen::VectorXd search = residual;
    double error = residual.squaredNorm();
    const double goal = 0.01 * error;
    for (Eigen::Index step = 0; step < 2 * (dim_ + 1) && error > goal; ++step) {
      const Eigen::VectorXf rounded = search.cast<float>();
      const Eigen::VectorXd curved =
          search + 2 * sum_active([&](Eigen::Index i) { return score(i, rounded); });
      const double length = error / search.dot(curved);
      solution += length * search;
      residual -= length * curved;
      const double next_error = residual.squaredNorm();
      search = residual + next_error / error * search;
      error = next_error;
    }
    return solution.cast<float>();
  }

  /// A backtracking line search. Returns false once rounding leaves nothing to gain.
  bool descend(const Eigen::VectorXf& direction) {
    const Eigen::ArrayXd gain = signed_scores(pool_, direction);
    const Eigen::ArrayXd slack = slack_(Indices(pool_));
    const Eigen::VectorXd step = direction.cast<double>();
    const auto objective = [&](double length) {
      return (weights_ + length * step).squaredNorm() / 2 +
             cost_ * (slack - length * gain).max(0).square().sum();
    };
    const double before = objective(0);
    for (int halvings = 0; halvings < 30; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      if (objective(length) < before + 0.01 * length * gradient_.dot(step)) {
        weights_ += length * step;
        slack_(Indices(pool_)) -= length * gain;
        return true;
      }
    }
    return false;
  }

  Example example_;
  Eigen::ArrayXd signs_;
  Eigen::Index dim_;
  float constant_;
  int threads_;
  TaskMeter& meter_;
  Eigen::VectorXd weights_;
  Eigen::VectorXd gradient_;
  double cost_ = 1;       ///< C
  double start_ = 0;      ///< The gradient's norm at the start.
  double goal_ = 0;       ///< The norm at which to stop.
  Eigen::ArrayXd slack_;  ///< 1 - y·w·x, kept up to date for the pool.
  std::vector<Eigen::Index> pool_;
  std::vector<Eigen::Index> outside_;
  std::vector<Eigen::Index> active_;  ///< Those of the pool that lie within the margin.
};

}  // namespace advgpu
