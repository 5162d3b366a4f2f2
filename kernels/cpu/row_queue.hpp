// Rows that will be needed soon. A burst of prefetches would stall the core, so the products take
// them from a queue, a few at a time.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

namespace advgpu::kernels::cpu {

template <int kCapacity, int kMostTaken>
class RowQueue {
 public:
  /// `filler` is a row in the cache, which is handed out once the others are gone.
  explicit RowQueue(const float* filler) : filler_(filler) {}

  void clear() { next_ = size_ = 0; }

  void push_if(bool wanted, const float* row) {
    rows_[size_] = row;
    size_ += wanted ? 1 : 0;
  }

  /// Call this between the last push and the first take.
  void close() { std::fill_n(rows_ + size_, kMostTaken, filler_); }

  const float* const* take(int count) {
    return rows_ + std::exchange(next_, std::min(next_ + count, size_));
  }

  std::span<const float* const> rest() const { return {rows_ + next_, rows_ + size_}; }

 private:
  const float* filler_;
  const float* rows_[kCapacity + kMostTaken] = {};
  int next_ = 0;
  int size_ = 0;
};

}  // namespace advgpu::kernels::cpu
