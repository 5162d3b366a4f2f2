#pragma once

#include "kernels/buffer.hpp"
#include "kernels/samples.hpp"

namespace advgpu {

/// A kernels::RoundState in a back end's memory.
class ResidentRoundState {
 public:
  explicit ResidentRoundState(kernels::Arena arena, const kernels::RoundState& state = {})
      : backend_(arena.backend()), buffer_(arena, 1) {
    if (arena.allocates()) set(state);
  }

  /// It takes effect in the order of the work, and does not wait.
  void set(const kernels::RoundState& state) {
    backend_.samples().for_each(1, kernels::SetRoundState{get(), state});
  }
  kernels::RoundState* get() const { return buffer_.data(); }

 private:
  kernels::Backend& backend_;
  kernels::Buffer<kernels::RoundState> buffer_;
};

}  // namespace advgpu
