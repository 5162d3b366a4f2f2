#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "advgpu/sides.hpp"

namespace advgpu {

/// Numbers distinct names as they come, and finds them again in constant time.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(const Names& names);

  /// Returns the name's number, which is the old size() if it is new.
  NodeId insert(std::string_view name);
  /// Inserts in order, several times faster than one by one once the index outgrows the cache.
  std::vector<NodeId> insert_all(const Names& batch);
  /// Returns kNoNode for an unknown name.
  NodeId find(std::string_view name) const;

  std::size_t size() const { return names_.size(); }
  const Names& names() const { return names_; }

 private:
  /// A lookup's time goes to cache misses. So a short name lies in its slot, and a long one's slot
  /// has its hash and the place of its text.
  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t tail = 0;
    NodeId id = kNoNode;

    static Slot of(std::string_view name);
    bool is_long() const { return tail >> 31 != 0; }
    std::size_t hash() const;
  };
  std::string_view text_of(Slot slot) const;
  std::size_t place(std::string_view name, Slot key) const;
  NodeId insert(std::string_view name, Slot key);
  void grow();

  Names names_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

/// Returns the node with this name, or kNoNode. In a bipartite graph, a name that lacks its "left:"
/// or "right:" is looked up on `side`, or on both sides if `side` is unset.
NodeId find_node(const NameIndex& index, std::string_view name, std::optional<Side> side = {});

/// The nodes by the value of their names, if those are all integers.
std::optional<std::vector<NodeId>> numeric_order(const Names& names);

/// Puts the names in this order, and returns the new number of each.
std::vector<NodeId> reorder_names(Names& names, const std::vector<NodeId>& order);

/// Does the same with the numeric order, if all the names are integers. Otherwise none moves.
std::vector<NodeId> sort_integer_names(Names& names);

}  // namespace advgpu
