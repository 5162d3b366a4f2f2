// Figures of a whole array that is in a back end's memory. Only the figure comes to the host, so
// each call waits.
#pragma once

#include <cstdint>

#include "kernels/buffer.hpp"

namespace advgpu {

/// Every back end adds in the same order, and gets the same bytes.
double sum_on_host(kernels::Backend& backend, const float* values, std::uint64_t count);

/// It is 0 if no value is positive.
double largest_of(kernels::Backend& backend, const kernels::Buffer<double>& values);

/// Replaces each value by the sum of it and all before it, and returns the last.
std::uint64_t accumulate_in_place(kernels::Backend& backend,
                                  const kernels::Buffer<std::uint64_t>& values);

/// Returns the number of positive values. `ranks` gets that number up to each place.
std::uint64_t count_positive(kernels::Backend& backend, const kernels::Buffer<double>& values,
                             const kernels::Buffer<std::uint64_t>& ranks);

template <typename T>
T read_value(kernels::Backend& backend, const T* address) {
  T value{};
  backend.copy({&value, address, sizeof(T)});
  return value;
}

}  // namespace advgpu
