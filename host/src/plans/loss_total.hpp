#pragma once

#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

/// Adds up the parts of a loss where they lie, in a fixed order and in double precision.
class LossTotal {
 public:
  /// It borrows `parts`, which has `rows` rows of `columns` figures.
  LossTotal(kernels::Backend& backend, float* parts, std::uint64_t rows, std::uint32_t columns)
      : backend_(backend), first_{parts, rows, columns, nullptr} {
    do {
      rows = kernels::ceil_div(kernels::greater<std::uint64_t>(rows, 1), first_.kGroup);
      levels_.push_back(kernels::Buffer<double>::filled(backend, rows * columns));
    } while (rows > 1);
    first_.sums = levels_.front().data();
  }

  /// It leaves zeros in the parts, ready for the next run. It can be recorded.
  void run() const {
    if (first_.rows == 0) return;
    backend_.tables().for_each(levels_.front().size(), first_);
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      const kernels::Buffer<double>& below = levels_[i - 1];
      backend_.tables().for_each(
          levels_[i].size(), kernels::DrainRows<double>{below.data(), below.size() / first_.columns,
                                                        first_.columns, levels_[i].data()});
    }
  }

  const kernels::Buffer<double>& totals() const { return levels_.back(); }

 private:
  kernels::Backend& backend_;
  kernels::DrainRows<float> first_;
  std::vector<kernels::Buffer<double>> levels_;
};

}  // namespace advgpu
