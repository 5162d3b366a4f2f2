// docs/methods.md gives the method.
#include "host/src/skip_gram/spectral_start.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/tables.hpp"

namespace advgpu {
namespace {

/// Returns the inverse of R, where transpose(R) * R is the Gram matrix, of which `gram` has the
/// upper triangle. A table times that inverse has orthonormal columns.
std::vector<float> inverse_cholesky_factor(std::vector<double> gram, std::size_t size,
                                           std::size_t stride) {
  // A small graph has fewer directions than columns. The ridge keeps their rounding errors small.
  constexpr double kRidge = 1e-5;
  for (std::size_t i = 0; i < size; ++i) gram[i * stride + i] *= 1 + kRidge;

  // Gaussian elimination turns the identity into the transpose of the inverse.
  std::vector<double> steps(size * stride);
  std::vector<float> inverse(size * stride);
  for (std::size_t k = 0; k < size; ++k) {
    const double* const pivot_row = &gram[k * stride];
    double* const pivot_steps = &steps[k * stride];
    const double pivot = pivot_row[k];
    if (pivot <= 0) continue;
    pivot_steps[k] = 1;
    for (std::size_t i = k + 1; i < size; ++i) {
      const double factor = pivot_row[i] / pivot;
      for (std::size_t j = i; j < size; ++j) gram[i * stride + j] -= factor * pivot_row[j];
      for (std::size_t j = 0; j <= k; ++j) steps[i * stride + j] -= factor * pivot_steps[j];
    }
    const double scale = 1 / std::sqrt(pivot);
    for (std::size_t j = 0; j <= k; ++j)
      inverse[j * stride + k] = static_cast<float>(scale * pivot_steps[j]);
  }
  return inverse;
}

}  // namespace

SpectralStart::SpectralStart(ResidentGraph& graph, const Settings& settings,
                             const TableShares& shares)
    : graph_(graph),
      settings_(settings),
      shares_(shares),
      shape_(shares.whole()),
      factors_(graph.arena(), shape_.nodes),
      norms_(graph.arena(), shares.rows().size()),
      part_sums_(graph.arena(), shares.gram_parts().total() * shape_.offset(shape_.stride())),
      gram_(graph.arena(), shape_.offset(shape_.stride())),
      matrix_(graph.arena(), shape_.offset(shape_.dim)),
      third_(graph.arena(), is_one_step() && shares.group().count() > 1 ? shares.room(0) : 0) {
  graph.arena().declare_host(gram_.size() * (2 * sizeof(double) + sizeof(float)));
}

bool SpectralStart::is_one_step() const {
  return settings_.window == 1 || settings_.resolved.model == Method::line2;
}

void SpectralStart::hold_by_columns(bool wanted) {
  if (std::exchange(is_by_columns_, wanted) == wanted) return;
  wanted ? shares_.to_columns(rows_, spare_) : shares_.to_rows(rows_, spare_);
}

void SpectralStart::scale_to_unit_rows() {
  hold_by_columns(false);
  kernels::TableKernels& tables = graph_.backend().tables();
  tables.row_norms(rows_, shares_.own_rows(), norms_.data());
  const kernels::DivideRows divide{rows_, shares_.own_rows(), norms_.data()};
  tables.for_each(divide.count(), divide);
}

void SpectralStart::blend(float own) {
  hold_by_columns(true);
  graph_.backend().tables().blend({.edges = {graph_.forward(), graph_.reverse()},
                                   .rows = rows_,
                                   .shape = shares_.own_columns(),
                                   .own = own,
                                   .shared = 1,
                                   .factors = factors_.data(),
                                   .out = spare_});
  std::swap(rows_, spare_);
}

void SpectralStart::orthonormalize() {
  kernels::TableKernels& tables = graph_.backend().tables();
  hold_by_columns(false);
  const Partition& parts = shares_.gram_parts();
  const kernels::GramJob job{rows_,        shape_,        parts.total(), part_sums_.data(),
                             gram_.data(), parts.first(), parts.size()};
  tables.sum_gram_parts(job);
  shares_.group().all_gather(shares_.memory(), job.part_sums, job.matrix_size() * sizeof(float),
                             parts);
  tables.for_each(job.matrix_size(), kernels::AddGramParts{job});
  matrix_.assign(inverse_cholesky_factor(gram_.to_host(), shape_.dim, shape_.stride()));
  tables.transform({rows_, shares_.own_rows(), matrix_.data(), spare_});
  std::swap(rows_, spare_);
}

void SpectralStart::run(float* targets, float* contexts,
                        const std::function<void(double)>& report) {
  // A wider window adds up odd and even steps, in which negative eigenvalues cancel. So the shift
  // favours the positive ones. One step alone keeps both signs, and learns how neighbours differ.
  const float shift = is_one_step() ? 0 : 0.3F;
  kernels::Backend& backend = graph_.backend();
  const kernels::NamedPhase phase(backend, "find the spectral start");
  rows_ = targets;
  spare_ = contexts;
  is_by_columns_ = false;
  const float degree = settings_.mean_degree;
  backend.tables().for_each(
      shape_.nodes,
      kernels::DampSparseNodes{{graph_.forward(), graph_.reverse()}, degree / 2, factors_.data()});
  const kernels::InitRows randomize{rows_,
                                    shares_.own_rows(),
                                    graph_.degrees().relative.data(),
                                    {settings_.resolved.seed, kernels::Purpose::target_init},
                                    1,
                                    false,
                                    shares_.rows().first()};
  backend.tables().for_each(randomize.count(), randomize);

  // In a dense graph the first eigenvalue stands far above the rest, and soon drowns them.
  const std::uint32_t rounds_apart = degree < 30 ? 3 : degree < 100 ? 2 : 1;
  const std::uint32_t rounds = settings_.spectral_rounds;
  for (std::uint32_t left = rounds; left-- > 0;) {
    blend(shift);
    blend(0);
    // The last round follows an orthonormal basis, so it weighs each direction by its eigenvalue.
    if (left == 0) break;
    if ((left - 1) % rounds_apart == 0) {
      scale_to_unit_rows();  // Otherwise a few tight clusters would claim all the directions.
      orthonormalize();
    }
    report(1 - static_cast<double>(left) / rounds);
  }
  scale_to_unit_rows();
  backend.copy({spare_, rows_, shares_.own_rows().elements() * sizeof(float)});
  if (!is_one_step()) return;
  // A context then starts as the mean of its neighbours' targets, which gives each sign its due.
  rows_ = targets;
  spare_ = contexts;
  hold_by_columns(true);
  if (third_.size() != 0) spare_ = third_.data();
  blend(0);
  scale_to_unit_rows();
}

}  // namespace advgpu
