#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/math/portable.hpp"

namespace advgpu {

/// Gives each worker a run of items, such as rows or tiles. A run may be empty.
class Partition {
 public:
  /// `bounds` has each worker's first item, and then the total. `own` is this worker.
  Partition(std::vector<std::uint32_t> bounds, int own) : bounds_(std::move(bounds)), own_(own) {}

  /// Cuts the items into `units` nearly equal runs, and deals out whole ones.
  Partition(std::uint32_t total, std::uint32_t units, int workers, int own) : own_(own) {
    for (std::uint64_t worker = 0; std::cmp_less_equal(worker, workers); ++worker) {
      const std::uint64_t unit = kernels::ceil_div(units * worker, workers);
      bounds_.push_back(static_cast<std::uint32_t>(total * unit / units));
    }
  }

  int workers() const { return static_cast<int>(bounds_.size()) - 1; }
  int own() const { return own_; }
  std::uint32_t total() const { return bounds_.back(); }
  std::uint32_t first(int worker) const { return bounds_[worker]; }
  std::uint32_t size(int worker) const { return bounds_[worker + 1] - bounds_[worker]; }
  std::uint32_t first() const { return first(own_); }
  std::uint32_t size() const { return size(own_); }

  std::uint32_t largest() const {
    std::uint32_t most = 0;
    for (int worker = 0; worker < workers(); ++worker) most = std::max(most, size(worker));
    return most;
  }

  /// Returns the same runs without the items from `end` on.
  Partition cut_at(std::uint32_t end) const {
    Partition cut = *this;
    for (std::uint32_t& bound : cut.bounds_) bound = std::min(bound, end);
    return cut;
  }

  /// This search has no branch to mispredict. An item past the end gives the last worker.
  int owner(std::uint32_t item) const {
    int worker = 0;
    for (int left = workers(); left > 1; left -= left / 2) {
      worker += static_cast<int>(bounds_[worker + left / 2] <= item) * (left / 2);
    }
    return worker;
  }

 private:
  std::vector<std::uint32_t> bounds_;
  int own_;
};

}  // namespace advgpu
