#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace advgpu {

/// Says whether a view points to host memory or to GPU memory.
enum class Memory { host, device };

/// A borrowed row-major matrix. The headers give its shape as rows × columns.
///
///     advgpu::MatrixView<float> on_gpu{pointer, rows, 128, 128, advgpu::Memory::device};
template <typename T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = columns;  ///< The distance from one row to the next, in elements.
  Memory memory = Memory::host;

  /// Returns one row. The host can read its elements only if the view is of host memory.
  std::span<T> row(std::size_t index) const { return {data + index * stride, columns}; }

  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns, stride, memory};
  }
};

/// A dense row-major matrix that owns its host memory. It starts as zeros.
template <typename T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), values_(rows * columns) {}
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(Matrix&&) noexcept = default;

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }
  std::span<T> row(std::size_t index) { return view().row(index); }
  std::span<const T> row(std::size_t index) const { return view().row(index); }
  MatrixView<T> view() { return {values_.data(), rows_, columns_}; }
  MatrixView<const T> view() const { return {values_.data(), rows_, columns_}; }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<T> values_;
};

}  // namespace advgpu
