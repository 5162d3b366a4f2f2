#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/tables.hpp"

namespace advgpu {

/// Refuses a kernel's views if one that it writes shares memory with another, since its threads
/// would race. Views whose rows interleave, such as the halves of one wide matrix, are distinct.
class DistinctViews {
 public:
  template <typename T>
  DistinctViews& add(std::string name, MatrixView<T> view) {
    const Rows added{std::move(name),
                     reinterpret_cast<std::uintptr_t>(view.data),
                     view.rows,
                     view.columns * sizeof(T),
                     view.stride * sizeof(T),
                     !std::is_const_v<T>};
    if (added.count * added.bytes == 0) return *this;
    for (const Rows& earlier : views_) {
      if (!(added.written || earlier.written) || !earlier.overlaps(added)) continue;
      throw InputError(
          fmt::format("{} and {} overlap; each needs memory of its own", earlier.name, added.name));
    }
    views_.push_back(added);
    return *this;
  }

  template <typename T>
  DistinctViews& add(const std::string& name, Tables<T> tables, bool one_table = false) {
    add(name + ".target", tables.target);
    return one_table ? *this : add(name + ".context", tables.context);
  }

 private:
  struct Rows {
    std::string name;
    std::uintptr_t first;
    std::size_t count;
    std::size_t bytes;
    std::size_t pitch;
    bool written;

    std::uintptr_t start(std::size_t row) const { return first + row * pitch; }
    std::uintptr_t end() const { return start(count - 1) + bytes; }

    bool overlaps(const Rows& other) const {
      if (end() <= other.first || other.end() <= first) return false;
      for (std::size_t row = 0, other_row = 0; row < count && other_row < other.count;) {
        if (start(row) + bytes <= other.start(other_row)) {
          ++row;
        } else if (other.start(other_row) + other.bytes <= start(row)) {
          ++other_row;
        } else {
          return true;
        }
      }
      return false;
    }
  };

  std::vector<Rows> views_;
};

}  // namespace advgpu
