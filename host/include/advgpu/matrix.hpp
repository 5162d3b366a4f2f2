#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

#include "advgpu/export.hpp"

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

namespace detail {

inline constexpr std::align_val_t kMatrixAlignment{64};

ADVGPU_API void* allocate_matrix(std::size_t bytes);

template <typename T>
struct MatrixAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the name is the standard's.

  MatrixAllocator() = default;
  template <typename U>
  explicit MatrixAllocator(const MatrixAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_matrix(count * sizeof(T))); }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, kMatrixAlignment); }
  bool operator==(const MatrixAllocator&) const = default;
};

}  // namespace detail

/// A dense row-major matrix that owns its host memory. It starts as zeros. Its memory is aligned to
/// a cache line and, if it is large, lies in huge pages, which is where the kernels are fastest.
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
  std::vector<T, detail::MatrixAllocator<T>> values_;
};

}  // namespace advgpu
