#include "host/src/links/low_rank.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/links/draws.hpp"

namespace advgpu::links {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Sums are taken in blocks of this many rows, so that the threads do not change their order.
constexpr std::size_t kBlockRows = 4096;

Eigen::Map<RowMajor> rows_between(Matrix<float>& matrix, std::size_t begin, std::size_t end) {
  return {matrix.row(begin).data(), static_cast<Eigen::Index>(end - begin),
          static_cast<Eigen::Index>(matrix.columns())};
}

/// The directions along which a matrix's rows spread, from the widest down.
struct Axes {
  Eigen::MatrixXf directions;
  Eigen::ArrayXf squares;
};

Axes principal_axes(Matrix<float>& matrix, int threads) {
  std::vector<Eigen::MatrixXf> parts((matrix.rows() + kBlockRows - 1) / kBlockRows);
  parallel_ranges(matrix.rows(), kBlockRows, threads, [&](std::size_t begin, std::size_t end) {
    const auto rows = rows_between(matrix, begin, end);
    parts[begin / kBlockRows].noalias() = rows.transpose() * rows;
  });
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(parts[0].rows(), parts[0].cols());
  for (const Eigen::MatrixXf& part : parts) sum += part.cast<double>();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(sum);
  return {solver.eigenvectors().rowwise().reverse().cast<float>(),
          solver.eigenvalues().reverse().cast<float>().array().max(0)};
}

void transform_rows(Matrix<float>& matrix, const Eigen::MatrixXf& map, int threads) {
  parallel_ranges(matrix.rows(), kBlockRows, threads, [&](std::size_t begin, std::size_t end) {
    auto rows = rows_between(matrix, begin, end);
    rows = rows * map;
  });
}

void orthonormalize(Matrix<float>& matrix, int threads) {
  const auto [directions, squares] = principal_axes(matrix, threads);
  // Below this floor an axis is rounding noise, which must not grow to the length of the others.
  const Eigen::VectorXf scales = squares.max(1e-6F * squares[0] + 1e-30F).rsqrt();
  transform_rows(matrix, directions * scales.asDiagonal(), threads);
}

Matrix<float> random_signs(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  Matrix<float> signs(rows, columns);
  kernels::RandomStream random = random_stream(seed, Draw::factors, 0);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < signs.values().size(); ++i, bits >>= 1) {
    if (i % 64 == 0) bits = random.bits();
    signs.values()[i] = static_cast<float>(bits & 1) - 0.5F;
  }
  return signs;
}

}  // namespace

LowRank low_rank(const SparseMatrix& matrix, std::size_t rank, std::uint64_t seed, int threads) {
  constexpr int kRounds = 5;
  const SparseMatrix mirror = transposed(matrix.view());
  Matrix<float> right = random_signs(matrix.columns, rank, seed);
  for (int round = 0; round < kRounds; ++round) {
    right = product(mirror, product(matrix, right, threads), threads);
    orthonormalize(right, threads);
  }
  Matrix<float> left = product(matrix, right, threads);
  const auto [directions, squares] = principal_axes(left, threads);
  transform_rows(left, directions, threads);
  transform_rows(right, directions, threads);
  return {std::move(left), std::move(right), {squares.begin(), squares.end()}};
}

}  // namespace advgpu::links
