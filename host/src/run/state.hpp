#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "host/src/shard/partition.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu {

/// The arrays in a back end's memory that a run needs to go on, under their names in a model file.
class StateList {
 public:
  struct Array {
    std::string name;
    std::variant<MatrixView<float>, MatrixView<NodeId>> view;
    /// If this is set, the workers divide the rows, and `view` has only this worker's.
    std::optional<Partition> rows;
  };

  explicit StateList(const kernels::Backend& backend)
      : memory_(backend.is_device() ? Memory::device : Memory::host) {}

  template <typename T>
  void add(std::string name, const kernels::Buffer<T>& values, std::size_t columns) {
    add_view<T>(std::move(name), {values.data(), values.size() / columns, columns});
  }

  void add(std::string name, const kernels::Buffer<float>& table, kernels::TableShape shape) {
    if (table.size() != 0) add(std::move(name), table.data(), shape);
  }

  void add(std::string name, const kernels::Buffer<kernels::LossSum>& losses) {
    add_view<float>(std::move(name), {reinterpret_cast<float*>(losses.data()), losses.size(),
                                      sizeof(kernels::LossSum) / sizeof(float)});
  }

  void add(std::string name, float* table, kernels::TableShape shape) {
    add_view<float>(std::move(name), {table, shape.nodes, shape.dim, shape.stride()});
  }

  /// Adds this worker's rows of an array that the workers divide.
  void add_share(std::string name, float* own, const Partition& rows, std::size_t columns,
                 std::size_t stride) {
    arrays_.push_back(
        {std::move(name), MatrixView<float>{own, rows.size(), columns, stride, memory_}, rows});
  }

  /// Returns an empty view if there is no such array.
  MatrixView<float> floats(const std::string& name) const {
    const auto found = std::ranges::find(arrays_, name, &Array::name);
    return found != arrays_.end() ? std::get<MatrixView<float>>(found->view) : MatrixView<float>();
  }

  const std::vector<Array>& arrays() const { return arrays_; }

 private:
  template <typename T>
  void add_view(std::string name, MatrixView<T> view) {
    view.memory = memory_;
    if (view.rows != 0) arrays_.push_back({std::move(name), view});
  }

  Memory memory_;
  std::vector<Array> arrays_;
};

}  // namespace advgpu
