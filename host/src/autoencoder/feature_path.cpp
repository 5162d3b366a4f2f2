#include "host/src/autoencoder/feature_path.hpp"

#include <algorithm>
#include <cmath>

#include "host/src/plans/staged.hpp"
#include "host/src/plans/truncated_svd.hpp"
#include "kernels/tables.hpp"

namespace advgpu {
namespace {

/// A column of the table whose axes are sought, as a sum of two of the parts' columns.
using ColumnSum = std::array<std::pair<std::size_t, double>, 2>;

}  // namespace

std::uint32_t basis_rank(std::uint32_t dim, std::uint32_t nodes, std::uint32_t columns) {
  constexpr std::uint32_t kLeastRank = 128;
  const std::uint32_t wanted = std::max(dim, kLeastRank);
  return columns <= wanted ? columns : std::min(wanted, nodes);
}

Matrix<float> find_basis(kernels::Arena arena, const ResidentFeatures& features,
                         std::uint32_t nodes, std::uint32_t dim, std::uint64_t seed) {
  const std::uint32_t rank = basis_rank(dim, nodes, features.columns());
  const TruncatedSvd svd(arena, nodes, features.columns(), rank,
                         [&](auto&&... arguments) { return features.product(arguments...); });
  if (!arena.allocates()) return {};
  const std::vector<float> squares = svd.run({seed, kernels::Purpose::context_init});
  Matrix<float> basis = svd.right();
  if (rank == features.columns()) return basis;
  // Where more directions follow, the last that is kept shows how much of each is noise.
  const float noise = 0.8F * squares.back();
  for (std::size_t i = 0; i < basis.values().size(); ++i)
    basis.values()[i] *= std::sqrt(1 - noise * kernels::inverse_or_zero(squares[i % rank]));
  return basis;
}

/// The means and covariances of the parts' columns, side by side.
struct FeaturePath::Moments {
  std::vector<double> means;
  Matrix<double> covariances;

  double mean_product(std::size_t a, std::size_t b) const {
    return covariances.row(a)[b] + means[a] * means[b];
  }
};

FeaturePath::FeaturePath(const Adjacency& adjacency, const ResidentFeatures& features,
                         Network& network, std::uint32_t rank, std::uint32_t dim)
    : arena_(adjacency.arena), backend_(arena_.backend()) {
  const Tensor& learned = network.vectors();
  kernels::ProductWorkspace& workspace = network.workspace();
  const std::uint32_t nodes = adjacency.nodes();
  const auto table = [&](std::uint32_t width) {
    const kernels::TableShape shape{nodes, width};
    return Tensor{shape, zeros(shape.elements())};
  };
  parts_ = {Tensor{learned.shape, learned.values}, table(rank), table(rank), table(1)};
  const std::uint32_t widest = std::max({dim, rank, learned.shape.dim});
  vectors_ = {{nodes, dim}, table(std::max(dim, rank)).values};
  basis_ = kernels::Buffer<float>::filled(arena_,
                                          kernels::TableShape{features.columns(), rank}.elements());
  small_ = zeros(kernels::TableShape{widest, widest}.elements());
  node_values_ = zeros(2 * std::uint64_t{nodes});

  project_ = features.product(false, basis_.data(), parts_[kOwn].values, rank, workspace);
  propagations_ = {adjacency.propagation(parts_[kNear].values, vectors_.values, rank, workspace),
                   adjacency.propagation(vectors_.values, parts_[kNear].values, rank, workspace)};
  for (std::size_t a = 0; a < kOnes; ++a) {
    const Tensor& part = parts_.at(a);
    mixes_.at(a) = backend_.layers().prepare(
        kernels::DenseProduct{part.values, small_, vectors_.values, vectors_.shape, part.shape.dim,
                              kernels::Transposed::neither, true},
        workspace);
    for (std::size_t b = a; b < kParts; ++b) {
      column_products_.at(a).at(b) = backend_.layers().prepare(
          kernels::DenseProduct{parts_.at(b).values, part.values, small_,
                                kernels::TableShape{parts_.at(b).shape.dim, part.shape.dim}, nodes,
                                kernels::Transposed::left},
          workspace);
    }
  }
}

float* FeaturePath::zeros(std::uint64_t count) {
  return storage_.emplace_back(kernels::Buffer<float>::filled(arena_, count)).data();
}

std::size_t FeaturePath::first_column(std::size_t part) const {
  return part == kLearned ? 0 : parts_[kLearned].shape.dim + (part - 1) * parts_[kOwn].shape.dim;
}

std::uint64_t FeaturePath::host_bytes() const {
  constexpr std::uint64_t kSquareMatrices = 6;
  const std::uint64_t columns = first_column(kOnes);
  return (basis_.size() + columns * vectors_.shape.dim) * sizeof(float) +
         kSquareMatrices * columns * columns * sizeof(double);
}

void FeaturePath::find_own(const Matrix<float>& basis) const {
  const Tensor& own = parts_[kOwn];
  copy_in(backend_, basis.view(), basis_.data(), own.shape.stride());
  project_();
  backend_.layers().for_each(own.shape.nodes,
                             kernels::NormalizeRows{own.shape, own.values, own.values, 1});
}

void FeaturePath::find_near(std::span<const float> gates) const {
  const Tensor& near = parts_[kNear];
  Matrix<float> diagonal(gates.size(), near.shape.stride());
  for (std::size_t i = 0; i < gates.size(); ++i) diagonal.row(i)[i] = gates[i];
  copy_in<float>(backend_, diagonal.view(), small_, near.shape.stride());
  backend_.tables().transform({parts_[kOwn].values, near.shape, small_, near.values});
  for (const kernels::Work& propagate : propagations_) propagate();
  backend_.layers().for_each(near.shape.nodes,
                             kernels::NormalizeRows{near.shape, near.values, near.values, 1});
}

void FeaturePath::mix_parts(const Matrix<float>& mix) const {
  const std::size_t stride = vectors_.shape.stride();
  backend_.fill(vectors_.values, 0, vectors_.shape.elements() * sizeof(float));
  for (std::size_t part = 0; part < kOnes; ++part) {
    const std::size_t rows = parts_.at(part).shape.dim;
    backend_.fill(small_, 0, rows * stride * sizeof(float));
    copy_in<float>(backend_, {mix.row(first_column(part)).data(), rows, mix.columns()}, small_,
                   stride);
    mixes_.at(part)();
  }
}

void FeaturePath::apply(const KeptFeatures& kept) const {
  find_own(kept.basis);
  find_near(kept.gates);
  mix_parts(kept.mix);
}

FeaturePath::Moments FeaturePath::measure(Part first) const {
  const std::size_t columns = first_column(kOnes);
  Moments moments{std::vector<double>(columns), Matrix<double>(columns, columns)};
  const auto each_mean_product = [&](std::size_t a, std::size_t b, const auto& take) {
    column_products_.at(a).at(b)();
    const Matrix<float> sums =
        host_copy(backend_, small_, {parts_.at(b).shape.dim, parts_.at(a).shape.dim});
    for (std::size_t i = 0; i < sums.values().size(); ++i) {
      take(first_column(a) + i % sums.columns(), first_column(b) + i / sums.columns(),
           static_cast<double>(sums.values()[i]) / vectors_.shape.nodes);
    }
  };
  // It goes backward, so that both parts' means are known before their covariances.
  for (std::size_t a = kOnes; a-- > first;) {
    each_mean_product(a, kOnes, [&](std::size_t column, std::size_t /*ones*/, double mean) {
      moments.means[column] = mean;
    });
    for (std::size_t b = a; b < kOnes; ++b) {
      each_mean_product(a, b, [&](std::size_t i, std::size_t j, double mean) {
        moments.covariances.row(i)[j] = moments.covariances.row(j)[i] =
            mean - moments.means[i] * moments.means[j];
      });
    }
  }
  return moments;
}

double FeaturePath::fit_gates(const ResidentGraph& graph, std::vector<float>& gates) const {
  const Tensor& own = parts_[kOwn];
  const std::uint32_t nodes = own.shape.nodes;
  backend_.tables().for_each(nodes, kernels::FillValues{node_values_, 1});
  // Norms of zero leave a node's own row out of its neighbours' mean, even if it has none.
  backend_.tables().blend({.edges = {graph.forward()},
                           .rows = own.values,
                           .shape = own.shape,
                           .own_norms = node_values_ + nodes,
                           .shared = 1,
                           .factors = node_values_,
                           .out = parts_[kNear].values});
  const Moments moments = measure(kOwn);
  constexpr double kRounding = 1e-6;  // A variance below this may be no more than rounding.
  double explained = 0;
  double total = kRounding;
  gates.clear();
  for (std::size_t i = first_column(kOwn), j = first_column(kNear); gates.size() < own.shape.dim;
       ++i, ++j) {
    const double variance = std::max(moments.covariances.row(i)[i], kRounding);
    const double correlation =
        std::clamp(moments.covariances.row(i)[j] /
                       std::sqrt(variance * std::max(moments.covariances.row(j)[j], kRounding)),
                   0.0, 1.0);
    gates.push_back(static_cast<float>(std::sqrt(correlation)));
    explained += variance * correlation * correlation;
    total += variance;
  }
  // Neighbours agree fully once their mean explains this share of a node's own features.
  constexpr double kFullShare = 0.16;
  return std::min(1.0, explained / total / kFullShare);
}

Matrix<float> FeaturePath::fit_mix(double agreement) const {
  const Moments moments = measure(kLearned);
  // The near features count as the correlation does, and not as its square.
  const double spread = std::sqrt(agreement);
  const std::size_t own = first_column(kOwn);
  const std::size_t near = first_column(kNear);
  double learned_squares = 0;
  for (std::size_t i = 0; i < own; ++i) learned_squares += moments.mean_product(i, i);
  double smoothed_squares = 0;
  for (std::size_t i = own, j = near; i < near; ++i, ++j) {
    smoothed_squares += moments.mean_product(i, i) + 2 * spread * moments.mean_product(i, j) +
                        spread * spread * moments.mean_product(j, j);
  }
  // Where the graph and the features tell of different things, short vectors go to the features.
  const double room =
      std::min(1.0, static_cast<double>(vectors_.shape.dim) / parts_[kOwn].shape.dim);
  // The trained rows have length 1.8 before they propagate. They stay about this long only if the
  // layers have made neighbours alike.
  constexpr double kLearnedLength = 1.3;
  const double learned = std::lerp(0.35 * std::sqrt(room), 0.75, agreement) *
                         std::min(1.0, std::sqrt(learned_squares) / kLearnedLength);
  const double smoothed = 1 / std::sqrt(smoothed_squares);
  // How a node differs from those near it gets room too, so its own features can be told again.
  const double contrast = 0.6 * spread * smoothed;
  std::vector<ColumnSum> columns;
  columns.reserve(moments.means.size());
  for (std::size_t i = 0; i < own; ++i) columns.push_back({{{i, learned}}});
  for (std::size_t i = own, j = near; i < near; ++i, ++j) {
    columns.push_back({{{i, smoothed}, {j, spread * smoothed}}});
    columns.push_back({{{i, contrast}, {j, -spread * contrast}}});
  }

  Matrix<double> covariances(columns.size(), columns.size());
  for (std::size_t a = 0; a < columns.size(); ++a) {
    for (std::size_t b = a; b < columns.size(); ++b) {
      for (const auto& [i, left] : columns[a]) {
        for (const auto& [j, right] : columns[b])
          covariances.row(a)[b] += left * right * moments.covariances.row(i)[j];
      }
    }
  }
  const Matrix<float> axes = principal_axes(covariances.view()).directions;
  Matrix<float> mix(columns.size(), vectors_.shape.dim);
  for (std::size_t a = 0; a < columns.size(); ++a) {
    for (const auto& [i, factor] : columns[a]) {
      for (std::size_t axis = 0; axis < std::min(mix.columns(), axes.columns()); ++axis)
        mix.row(i)[axis] += static_cast<float>(factor) * axes.row(a)[axis];
    }
  }
  return mix;
}

void FeaturePath::fit(const ResidentGraph& graph, KeptFeatures& kept) const {
  const kernels::NamedPhase phase(backend_, "keep the features");
  const Tensor& ones = parts_[kOnes];
  backend_.tables().for_each(ones.shape.elements(), kernels::FillValues{ones.values, 1});
  find_own(kept.basis);
  const double agreement = fit_gates(graph, kept.gates);
  find_near(kept.gates);
  kept.mix = fit_mix(agreement);
  mix_parts(kept.mix);
}

}  // namespace advgpu
