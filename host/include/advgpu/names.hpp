#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/export.hpp"

namespace advgpu {

/// A node's row in a graph and in its vectors.
using NodeId = std::uint32_t;

/// Marks a place that holds no node, such as the rest of a walk after a dead end.
inline constexpr NodeId kNoNode = 0xFFFFFFFF;

inline constexpr std::size_t kMaxNodes = 0x7FFFFFFF;

/// The nodes' names, in row order.
class ADVGPU_API Names {
 public:
  /// Returns the names "0", "1" and so on, up to count - 1.
  static Names numbered(std::size_t count);

  void push_back(std::string_view name);
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t node) const {
    const std::size_t begin = node == 0 ? 0 : ends_[node - 1];
    return {text_.data() + begin, ends_[node] - begin};
  }

  /// Returns the node with this name, if there is one. The search takes time linear in size().
  std::optional<NodeId> find(std::string_view name) const;

  bool operator==(const Names&) const = default;

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace advgpu
