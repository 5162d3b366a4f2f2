// What the stand-ins for cuBLAS and cuSPARSE share.
#pragma once

#include <cstdint>
#include <cstring>
#include <list>

#include "tests/simt/api/calls.hpp"
#include "tests/simt/machine.hpp"

namespace advgpu::simulated {

struct VendorHandle {
  int device = 0;
  cudaStream_t stream = nullptr;

  void require_current() const { require(device == bound_device(), "a handle of another device"); }
};

/// The handles that a program never destroys stay listed, so they are not leaks.
template <typename Handle>
Handle* make_handle() {
  static auto* const handles = new std::list<Handle>;
  ++counts().vendor_handles;
  handles->emplace_back().device = bound_device();
  return &handles->back();
}

/// A product leaves rubbish in its workspace. The ends are enough to show a wrong size or owner.
inline void scribble(void* workspace, std::size_t bytes) {
  std::memset(workspace, 0xFF, 1);
  std::memset(static_cast<char*>(workspace) + bytes - 1, 0xFF, 1);
}

/// A dense matrix in device memory, by its steps from one row and one column to the next.
struct DenseRef {
  float* values = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_step = 1;
  std::int64_t column_step = 1;

  static DenseRef column_major(const void* values, std::int64_t rows, std::int64_t columns,
                               std::int64_t pitch) {
    require(rows > 0 && columns > 0 && pitch >= rows, "a leading dimension that is too short");
    require_device_memory(values, ((columns - 1) * pitch + rows) * sizeof(float));
    return {static_cast<float*>(const_cast<void*>(values)), rows, columns, 1, pitch};
  }

  DenseRef transposed() const { return {values, columns, rows, column_step, row_step}; }

  float& operator()(std::int64_t row, std::int64_t column) const {
    return values[row * row_step + column * column_step];
  }
};

}  // namespace advgpu::simulated
