#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "host/src/report/layout_steps.hpp"

namespace advgpu {

Matrix<float> principal_plane(MatrixView<const float> rows, bool unit, std::uint64_t seed) {
  constexpr std::size_t kFittedRows = 2048;
  constexpr int kPowerSteps = 30;
  const auto dim = static_cast<Eigen::Index>(rows.columns);
  const auto load = [&](std::size_t row) {
    Eigen::VectorXd values =
        Eigen::Map<const Eigen::VectorXf>(rows.row(row).data(), dim).cast<double>();
    if (unit) values.normalize();
    return values;
  };
  Eigen::MatrixXd fitted(dim, std::min(rows.rows, kFittedRows));
  for (Eigen::Index i = 0; i < fitted.cols(); ++i)
    fitted.col(i) = load(i * rows.rows / fitted.cols());
  const Eigen::VectorXd mean = fitted.rowwise().mean();
  fitted.colwise() -= mean;

  // This uses only matrix-vector products, because Eigen never spreads those over threads.
  kernels::RandomStream random = layout_stream(seed, LayoutDraw::axes);
  Eigen::VectorXd axes[2];
  for (Eigen::VectorXd& axis : axes) {
    axis.resize(dim);
    for (double& value : axis) value = random.unit() - 0.5;
    for (int step = 0; step < kPowerSteps; ++step) {
      const Eigen::VectorXd scores = fitted.transpose().lazyProduct(axis);
      axis.setZero();
      for (Eigen::Index i = 0; i < fitted.cols(); ++i) axis += scores[i] * fitted.col(i);
      axis.normalize();
    }
    for (auto column : fitted.colwise()) column -= column.dot(axis) * axis;
  }

  Eigen::Matrix2Xd scores(2, rows.rows);
  for (Eigen::Index i = 0; i < scores.cols(); ++i) {
    const Eigen::VectorXd centered = load(i) - mean;
    scores.col(i) << centered.dot(axes[0]), centered.dot(axes[1]);
  }
  const double deviation = scores.row(0).norm() / std::sqrt(static_cast<double>(rows.rows));
  Matrix<float> plane(rows.rows, 2);
  if (deviation > 0) {
    Eigen::Map<Eigen::Matrix2Xf>(plane.values().data(), 2, scores.cols()) =
        (scores / deviation).cast<float>();
  }
  return plane;
}

}  // namespace advgpu
