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
#include <vector>

#include "advgpu/errors.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu {

/// `example(i)` returns an Eigen column expression, and `signs[i]` is its side, +1 or -1.
template <typename Example>
class SvmSolver {
 public:
  /// The intercept is the weight of one more feature, always 1, and is penalised like the rest.
  SvmSolver(Example example, Eigen::ArrayXd signs, bool intercept, TaskMeter& meter)
      : example_(example),
        signs_(std::move(signs)),
        dim_(example_(0).size()),
        constant_(intercept ? 1 : 0),
        meter_(meter) {}

  /// The features' weights, and then the intercept.
  Eigen::VectorXf solve() {
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(dim_ + 1);
    Eigen::ArrayXd slack = Eigen::ArrayXd::Ones(signs_.size());  // 1 - y·w·x
    Eigen::VectorXd gradient = update_gradient(weights, slack);

    // LIBLINEAR's rule for stopping, at its default tolerance.
    const Eigen::Index positives = (signs_ > 0).count();
    const auto rarer = std::max<Eigen::Index>(1, std::min(positives, signs_.size() - positives));
    const double start = gradient.norm();
    const double goal = 0.01 * double(rarer) / double(signs_.size()) * start;

    for (int step = 0; step < kMaxSteps && gradient.norm() > goal; ++step) {
      const Eigen::VectorXf direction = newton_direction(gradient);
      if (!descend(direction, gradient, weights, slack)) break;
      gradient = update_gradient(weights, slack);
      // Each step shrinks the gradient by about the same factor.
      meter_.reach(std::log(start / gradient.norm()) / std::log(start / goal));
    }
    return weights.cast<float>();
  }

 private:
  static constexpr int kMaxSteps = 1000;

  float score(Eigen::Index i, const Eigen::VectorXf& weights) const {
    return example_(i).dot(weights.head(dim_)) + constant_ * weights[dim_];
  }

  /// Σ factor(i)·x over the examples within the margin. Floats sum only short runs.
  template <typename Factor>
  Eigen::VectorXd sum_active(const Factor& factor) const {
    constexpr std::size_t kRun = 256;
    Eigen::VectorXd total = Eigen::VectorXd::Zero(dim_ + 1);
    Eigen::VectorXf run(dim_);
    for (std::size_t begin = 0; begin < active_.size(); begin += kRun) {
      meter_.check();
      run.setZero();
      for (std::size_t at = begin; at < std::min(begin + kRun, active_.size()); ++at) {
        const float scale = factor(active_[at]);
        run += scale * example_(active_[at]);
        total[dim_] += scale * constant_;
      }
      total.head(dim_) += run.cast<double>();
    }
    if (!total.allFinite()) throw InputError("the vectors are too large to fit a classifier to");
    return total;
  }

  Eigen::VectorXd update_gradient(const Eigen::VectorXd& weights, const Eigen::ArrayXd& slack) {
    active_.clear();
    for (Eigen::Index i = 0; i < slack.size(); ++i) {
      if (slack[i] > 0) active_.push_back(i);
    }
    return weights - 2 * sum_active([&](Eigen::Index i) { return float(signs_[i] * slack[i]); });
  }

  /// Solves (I + 2 Σ x xᵀ) s = -gradient, to a residual of a tenth.
  Eigen::VectorXf newton_direction(const Eigen::VectorXd& gradient) const {
    Eigen::VectorXd solution = Eigen::VectorXd::Zero(dim_ + 1);
    Eigen::VectorXd residual = -gradient;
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
  bool descend(const Eigen::VectorXf& direction, const Eigen::VectorXd& gradient,
               Eigen::VectorXd& weights, Eigen::ArrayXd& slack) const {
    Eigen::ArrayXd gain(slack.size());
    for (Eigen::Index i = 0; i < gain.size(); ++i) gain[i] = signs_[i] * score(i, direction);
    const Eigen::VectorXd step = direction.cast<double>();
    const auto objective = [&](double length) {
      return (weights + length * step).squaredNorm() / 2 +
             (slack - length * gain).max(0).square().sum();
    };
    const double before = objective(0);
    for (int halvings = 0; halvings < 30; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      if (objective(length) < before + 0.01 * length * gradient.dot(step)) {
        weights += length * step;
        slack -= length * gain;
        return true;
      }
    }
    return false;
  }

  Example example_;
  Eigen::ArrayXd signs_;
  Eigen::Index dim_;
  float constant_;
  TaskMeter& meter_;
  std::vector<Eigen::Index> active_;
};

}  // namespace advgpu
