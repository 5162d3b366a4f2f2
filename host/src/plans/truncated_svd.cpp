#include "host/src/plans/truncated_svd.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "host/src/plans/staged.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

PrincipalAxes principal_axes(MatrixView<const double> gram) {
  const auto size = static_cast<Eigen::Index>(gram.rows);
  // Eigen reads by columns, and so finds the lower triangle that it wants.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(Eigen::MatrixXd::Map(
      gram.data, size, size, Eigen::OuterStride(static_cast<Eigen::Index>(gram.stride)))));
  PrincipalAxes axes{Matrix<float>(gram.rows, gram.rows)};
  for (Eigen::Index axis = size; axis-- > 0;) {
    const std::span direction(&solver.eigenvectors()(0, axis), gram.rows);
    // A sign that rounding chose would differ between processors.
    const double largest = std::ranges::max(direction, {}, [](double x) { return std::abs(x); });
    for (std::size_t row = 0; row < gram.rows; ++row) {
      axes.directions.row(row)[axes.squares.size()] =
          static_cast<float>(largest < 0 ? -direction[row] : direction[row]);
    }
    axes.squares.push_back(static_cast<float>(std::max(solver.eigenvalues()[axis], 0.0)));
  }
  return axes;
}

TruncatedSvd::TruncatedSvd(kernels::Arena arena, std::uint32_t rows, std::uint32_t columns,
                           std::uint32_t rank, const Product& product)
    : backend_(arena.backend()),
      left_shape_{rows, rank},
      right_shape_{columns, rank},
      left_(kernels::Buffer<float>::filled(arena, left_shape_.elements())),
      right_(kernels::Buffer<float>::filled(arena, right_shape_.elements())),
      spare_(kernels::Buffer<float>::filled(arena, right_shape_.elements())),
      part_sums_(arena, backend_.tables().gram_parts({std::max(rows, columns), rank}) *
                            left_shape_.offset(left_shape_.stride())),
      gram_(arena, left_shape_.offset(left_shape_.stride())),
      map_(kernels::Buffer<float>::filled(arena, left_shape_.offset(rank))),
      workspace_(arena),
      right_to_left_(product(false, right_.data(), left_.data(), rank, workspace_)),
      left_to_spare_(product(true, left_.data(), spare_.data(), rank, workspace_)) {
  arena.declare_host(gram_.size() * 4 * sizeof(double));
}

PrincipalAxes TruncatedSvd::axes_of(const float* table, kernels::TableShape shape) const {
  kernels::TableKernels& tables = backend_.tables();
  tables.gram({table, shape, tables.gram_parts(shape), part_sums_.data(), gram_.data()});
  return principal_axes({gram_.to_host().data(), shape.dim, shape.dim, shape.stride()});
}

void TruncatedSvd::transform_spare(const Matrix<float>& map) const {
  copy_in(backend_, map.view(), map_.data(), right_shape_.stride());
  backend_.tables().transform({spare_.data(), right_shape_, map_.data(), right_.data()});
}

void TruncatedSvd::iterate(kernels::StreamKey key) const {
  constexpr int kRounds = 5;
  const kernels::InitRows randomize{right_.data(), right_shape_, nullptr, key, 1, false};
  backend_.tables().for_each(randomize.count(), randomize);
  for (int round = 0; round < kRounds; ++round) {
    right_to_left_();
    left_to_spare_();
    auto [map, squares] = axes_of(spare_.data(), right_shape_);
    // Below this floor an axis is rounding noise, which must not grow to the length of the others.
    const float floor = 1e-6F * squares[0] + 1e-30F;
    for (std::size_t i = 0; i < map.values().size(); ++i)
      map.values()[i] /= std::sqrt(std::max(squares[i % map.columns()], floor));
    transform_spare(map);
  }
}

std::vector<float> TruncatedSvd::run(kernels::StreamKey key) const {
  const kernels::NamedPhase phase(backend_, "find the singular vectors");
  if (right_shape_.nodes > right_shape_.dim) {
    iterate(key);
  } else {
    // There is room for every column, so the answer is exact.
    Matrix<float> identity(right_shape_.nodes, right_shape_.dim);
    for (std::size_t i = 0; i < identity.rows(); ++i) identity.row(i)[i] = 1;
    copy_in<float>(backend_, identity.view(), right_.data(), right_shape_.stride());
  }
  right_to_left_();
  PrincipalAxes axes = axes_of(left_.data(), left_shape_);
  backend_.copy({spare_.data(), right_.data(), right_.size() * sizeof(float)});
  transform_spare(axes.directions);
  return std::move(axes.squares);
}

Matrix<float> TruncatedSvd::right() const {
  return host_copy(backend_, right_.data(), right_shape_);
}

Matrix<float> TruncatedSvd::left() const {
  right_to_left_();
  return host_copy(backend_, left_.data(), left_shape_);
}

}  // namespace advgpu
