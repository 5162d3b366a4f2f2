#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "advgpu/errors.hpp"
#include "advgpu/tables.hpp"

namespace advgpu {

/// Refuses a kernel's views if one that it writes shares memory with another, since its threads
/// would race. Views whose rows interleave, such as the halves of one wide matrix, are distinct.
class DistinctViews {
 public:
  template <typename T>
  DistinctViews& add(std::string_view name, MatrixView<T> view, std::string_view member = "") {
    const Rows added{name,
                     member,
                     reinterpret_cast<std::uintptr_t>(view.data),
                     view.rows,
                     view.columns * sizeof(T),
                     view.stride * sizeof(T),
                     !std::is_const_v<T>};
    if (added.count * added.bytes == 0) return *this;
    for (const Rows& earlier : std::span(views_).first(count_)) {
      if (!(added.written || earlier.written) || !earlier.overlaps(added)) continue;
      throw InputError(fmt::format("{}{} and {}{} overlap; each needs memory of its own",
                                   earlier.name, earlier.member, name, member));
    }
    views_.at(count_++) = added;
    return *this;
  }

  template <typename T>
  DistinctViews& add(std::string_view name, Tables<T> tables, bool one_table = false) {
    add(name, tables.target, ".target");
    return one_table ? *this : add(name, tables.context, ".context");
  }

 private:
  struct Rows {
    std::string_view name;
    std::string_view member;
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

  std::array<Rows, 6> views_{};  ///< A plan's run must not allocate.
  std::size_t count_ = 0;
};

}  // namespace advgpu
