// Stands in for CUB's header.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace cub {

struct DeviceRadixSort {
  /// Without `scratch`, it only says how many bytes that needs.
  static cudaError_t SortPairs(void* scratch, std::size_t& scratch_bytes, const std::uint32_t* keys,
                               std::uint32_t* sorted_keys, const std::uint32_t* values,
                               std::uint32_t* sorted_values, std::uint64_t count, int first_bit,
                               int end_bit, cudaStream_t stream);
};

}  // namespace cub
