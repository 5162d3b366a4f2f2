#include "host/src/plans/reductions.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/graphs.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

double sum_on_host(kernels::Backend& backend, const float* values, std::uint64_t count) {
  const kernels::Buffer<double> sums(backend, std::min<std::uint64_t>(count, 4096));
  backend.tables().for_each(sums.size(),
                            kernels::PartialSums{values, count, sums.data(), sums.size()});
  const std::vector<double> parts = sums.to_host();
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

double largest_of(kernels::Backend& backend, const kernels::Buffer<double>& values) {
  return values.size() == 0 ? 0 : backend.graphs().largest(backend, values.data(), values.size());
}

std::uint64_t accumulate_in_place(kernels::Backend& backend,
                                  const kernels::Buffer<std::uint64_t>& values) {
  if (values.size() == 0) return 0;
  backend.graphs().running_sums(backend, values.data(), values.size());
  return read_value(backend, values.data() + values.size() - 1);
}

std::uint64_t count_positive(kernels::Backend& backend, const kernels::Buffer<double>& values,
                             const kernels::Buffer<std::uint64_t>& ranks) {
  backend.graphs().for_each(values.size(), kernels::MarkPositive{values.data(), ranks.data()});
  return accumulate_in_place(backend, ranks);
}

}  // namespace advgpu
