// Brings a caller's view to the memory and layout that the kernels need.
#pragma once

#include <cstdint>
#include <type_traits>

#include "advgpu/errors.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/tables.hpp"
#include "host/src/checks.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu {

inline void require_reachable(const kernels::Backend& backend, Memory memory) {
  if (memory == Memory::host || backend.is_device()) return;
  if (backend.copier() == nullptr) throw InputError("a view of device memory needs a GPU context");
  backend.copier()->wait();  // It throws if a crash has lost the card, and its memory with it.
}

/// Copies rows of `pitch` elements in the back end's memory out to a view. Waits.
template <typename T>
void copy_out(kernels::Backend& backend, const T* rows, std::size_t pitch, MatrixView<T> to) {
  if (to.rows * to.columns == 0) return;
  backend.copy(
      {to.data, rows, to.columns * sizeof(T), to.rows, to.stride * sizeof(T), pitch * sizeof(T)});
}

template <typename T>
void copy_in(kernels::Backend& backend, MatrixView<const T> from, T* rows, std::size_t pitch) {
  if (from.rows * from.columns == 0) return;
  backend.copy({rows, from.data, from.columns * sizeof(T), from.rows, pitch * sizeof(T),
                from.stride * sizeof(T)});
}

/// Returns a table of the back end's without its padding. Waits.
inline Matrix<float> host_copy(kernels::Backend& backend, const float* table,
                               kernels::TableShape shape) {
  Matrix<float> matrix(shape.nodes, shape.dim);
  copy_out(backend, table, shape.stride(), matrix.view());
  return matrix;
}

enum class Contents { keep, discard };

/// The view itself if it fits, and otherwise a copy whose rows are padded with zeros.
template <typename T>
class Staged {
 public:
  Staged() = default;

  /// The rows are padded to `multiple` elements. On a GPU they are aligned to as many.
  Staged(kernels::Backend& backend, MatrixView<T> view, Contents contents = Contents::keep,
         std::size_t multiple = 1)
      : backend_(&backend),
        view_(view),
        pitch_(kernels::round_up(view.columns, multiple)),
        data_(view.data) {
    require_reachable(backend, view.memory);
    const bool aligned = !backend.is_device() ||
                         reinterpret_cast<std::uintptr_t>(view.data) % (multiple * sizeof(T)) == 0;
    if ((view.memory == Memory::device) == backend.is_device() && aligned &&
        view.columns == pitch_ && view.stride == pitch_) {
      return;
    }
    copy_ = {backend, view.rows * pitch_};
    data_ = copy_.data();
    if (pitch_ != view.columns) copy_.fill();
    if (contents == Contents::keep) copy_in<Value>(backend, view, copy_.data(), pitch_);
  }

  T* data() const { return data_; }
  MatrixView<T> view() const {
    const bool on_device = backend_ != nullptr && backend_->is_device();
    return {data_, view_.rows, view_.columns, pitch_, on_device ? Memory::device : Memory::host};
  }

  /// Makes the view hold what was written to data(), and waits.
  void write_back() const {
    data_ != view_.data ? copy_out(*backend_, data_, pitch_, view_) : backend_->wait();
  }

 private:
  using Value = std::remove_const_t<T>;

  kernels::Backend* backend_ = nullptr;
  MatrixView<T> view_;
  std::size_t pitch_ = 0;
  T* data_ = nullptr;
  kernels::Buffer<Value> copy_;
};

/// A table whose rows are padded as the kernels expect.
template <typename T>
Staged<T> stage_table(kernels::Backend& backend, MatrixView<T> view,
                      Contents contents = Contents::keep) {
  return {backend, view, contents, kernels::kRowAlignment};
}

/// A table without gaps, for a plan that reads all its rows. Such a plan pads them itself, but it
/// has no room for a copy of rows that need no padding, so those must be aligned.
template <typename T>
Staged<T> stage_whole(kernels::Backend& backend, MatrixView<T> view) {
  return {backend, view, Contents::keep,
          view.columns % kernels::kRowAlignment == 0 ? kernels::kRowAlignment : 1};
}

/// Both tables of a model without gaps, checked against `shape`. With `one_table`, only the target.
template <typename T>
class StagedTables {
 public:
  StagedTables() = default;
  StagedTables(kernels::Backend& backend, std::string_view name, Tables<T> tables,
               kernels::TableShape shape, bool one_table = false)
      : one_table_(one_table) {
    require_shape(fmt::format("{}.target", name), tables.target, shape.nodes, shape.dim);
    target_ = {backend, tables.target};
    if (one_table) return;
    require_shape(fmt::format("{}.context", name), tables.context, shape.nodes, shape.dim);
    context_ = {backend, tables.context};
  }

  Tables<T> views() const { return {target_.view(), context_.view()}; }

  void write_back() const {
    target_.write_back();
    if (!one_table_) context_.write_back();
  }

 private:
  bool one_table_ = false;
  Staged<T> target_;
  Staged<T> context_;
};

}  // namespace advgpu
