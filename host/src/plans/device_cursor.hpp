#pragma once

#include "advgpu/walks.hpp"
#include "host/src/checks.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "kernels/buffer.hpp"

namespace advgpu {

/// A kernels::Cursor in a back end's memory.
class DeviceCursor {
 public:
  explicit DeviceCursor(kernels::Backend& backend, const kernels::Cursor& cursor = {})
      : backend_(backend), buffer_(backend, 1) {
    set(cursor);
  }

  /// At the first of the walks that `options` asks for, once they are checked.
  DeviceCursor(kernels::Backend& backend, const WalkOptions& options)
      : DeviceCursor(backend,
                     kernels::Cursor{.epoch = options.epoch, .first_walk = options.first_walk}) {
    require_valid(options.law);
    require_range("first_walk", options.first_walk, 0, std::uint64_t{1} << 48);
  }

  /// In the order of the work, without waiting.
  void set(const kernels::Cursor& cursor) {
    backend_.for_each(1, kernels::SetCursor{get(), cursor});
  }
  kernels::Cursor* get() const { return buffer_.data(); }

 private:
  kernels::Backend& backend_;
  kernels::Buffer<kernels::Cursor> buffer_;
};

}  // namespace advgpu
