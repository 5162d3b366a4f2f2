#include "host/src/graph/name_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kLongestShortName = 11;
constexpr int kLengthBits = 16;

/// Orders integers of any length by value, and equal ones such as 7 and 007 by their text.
bool integer_less(std::string_view a, std::string_view b) {
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) return negative;
  const auto magnitude = [](std::string_view text) {
    const std::string_view digits =
        text.substr(std::min(text.find_first_not_of("-0"), text.size()));
    return std::tuple(digits.size(), digits, text);
  };
  return negative ? magnitude(b) < magnitude(a) : magnitude(a) < magnitude(b);
}

}  // namespace

NameIndex::NameIndex(const Names& names) {
  for (NodeId node = 0; node < names.size(); ++node) {
    if (insert(names[node]) != node) {
      throw InputError(fmt::format("two nodes have the name {}", excerpt(names[node])));
    }
  }
}

inline NameIndex::Slot NameIndex::Slot::of(std::string_view name) {
  const std::size_t size = name.size();
  if (size > kLongestShortName) {
    return {0, static_cast<std::uint32_t>(std::hash<std::string_view>{}(name)) | 1U << 31};
  }
  const auto four = [&](std::size_t at) {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, name.data() + at, sizeof bytes);
    return std::uint64_t{bytes};
  };
  // The pieces may overlap. With the size, they still tell any two names apart.
  Slot slot{0, static_cast<std::uint32_t>(size << 24)};
  if (size >= 4) {
    slot.head = four(0) | four(std::min<std::size_t>(4, size - 4)) << 32;
    slot.tail |= static_cast<std::uint32_t>(four(size - 4) >> 8);
  } else {
    for (const unsigned char byte : name) slot.head = slot.head << 8 | byte;
  }
  return slot;
}

inline std::size_t NameIndex::Slot::hash() const {
  if (is_long()) return tail;
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = (head ^ head >> 32) * kGoldenRatio + tail;
  return (mixed ^ mixed >> 32) * kGoldenRatio >> 32;
}

inline std::string_view NameIndex::text_of(Slot slot) const {
  if (slot.head == 0) return names_[slot.id];
  return {names_[0].data() + (slot.head >> kLengthBits), slot.head % (1U << kLengthBits)};
}

inline std::size_t NameIndex::place(std::string_view name, Slot key) const {
  for (std::size_t index = key.hash();; ++index) {
    index &= slots_.size() - 1;
    const Slot slot = slots_[index];
    if (slot.id == kNoNode || (slot.tail == key.tail &&
                               (key.is_long() ? text_of(slot) == name : slot.head == key.head))) {
      return index;
    }
  }
}

inline NodeId NameIndex::insert(std::string_view name, Slot key) {
  Slot& slot = slots_[place(name, key)];
  if (slot.id != kNoNode) return slot.id;
  if (size() == kMaxNodes) throw InputError(fmt::format("more than {} nodes", kMaxNodes));
  key.id = static_cast<NodeId>(size());
  names_.push_back(name);
  if (key.is_long() && name.size() >> kLengthBits == 0) {
    key.head = (names_[key.id].data() - names_[0].data()) << kLengthBits | name.size();
  }
  slot = key;
  if (size() * 8 > slots_.size() * 5) grow();
  return key.id;
}

NodeId NameIndex::insert(std::string_view name) { return insert(name, Slot::of(name)); }

NodeId NameIndex::find(std::string_view name) const {
  return slots_[place(name, Slot::of(name))].id;
}

std::vector<NodeId> NameIndex::insert_all(const Names& batch) {
  // Three stages, each some names behind the last: fetch the slot, fetch the text, and compare.
  constexpr std::size_t kLag = 16;
  std::vector<NodeId> ids(batch.size());
  std::array<Slot, 4 * kLag> keys;
  const auto key = [&](std::size_t at) -> Slot& { return keys[at % keys.size()]; };
  const auto home = [&](std::size_t at) { return key(at).hash() & (slots_.size() - 1); };
  for (std::size_t at = 0; at < batch.size() + 2 * kLag; ++at) {
    if (at < batch.size()) {
      key(at) = Slot::of(batch[at]);
      __builtin_prefetch(&slots_[home(at)]);
    }
    if (const std::size_t next = at - kLag; next < batch.size() && key(next).is_long()) {
      std::size_t index = home(next);
      if (slots_[index].tail != key(next).tail) index = (index + 1) & (slots_.size() - 1);
      if (slots_[index].tail == key(next).tail) __builtin_prefetch(text_of(slots_[index]).data());
    }
    if (const std::size_t due = at - 2 * kLag; due < batch.size()) {
      ids[due] = insert(batch[due], key(due));
    }
  }
  return ids;
}

void NameIndex::grow() {
  require_host_memory(2 * slots_.size() * sizeof(Slot),
                      fmt::format("an index of more than {} names", size()));
  std::vector<Slot> larger;
  resize_huge(larger, slots_.size() * 2, 1);
  for (const Slot slot : std::exchange(slots_, std::move(larger))) {
    if (slot.id == kNoNode) continue;
    std::size_t index = slot.hash() & (slots_.size() - 1);
    while (slots_[index].id != kNoNode) index = (index + 1) & (slots_.size() - 1);
    slots_[index] = slot;
  }
}

NodeId find_node(const NameIndex& index, std::string_view name, std::optional<Side> side) {
  NodeId node = index.find(name);
  if (node != kNoNode || index.size() == 0 || !side_of(index.names()[0])) return node;
  node = index.find(sided_name(side.value_or(Side::left), name));
  return node != kNoNode || side ? node : index.find(sided_name(Side::right, name));
}

std::optional<std::vector<NodeId>> numeric_order(const Names& names) {
  // Nearly every comparison is settled by the value as a double, without touching the text.
  std::vector<std::pair<double, NodeId>> keyed;
  for (NodeId node = 0; node < names.size(); ++node) {
    const std::string_view name = names[node];
    if (!is_integer(name)) return std::nullopt;
    const bool negative = name.starts_with('-');
    const auto value =
        static_cast<double>(parse_count(name.substr(negative ? 1 : 0))
                                .value_or(std::numeric_limits<std::uint64_t>::max()));
    keyed.emplace_back(negative ? -value : value, node);
  }
  std::ranges::sort(keyed, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : integer_less(names[a.second], names[b.second]);
  });
  std::vector<NodeId> order;
  order.reserve(keyed.size());
  for (const auto& [value, node] : keyed) order.push_back(node);
  return order;
}

std::vector<NodeId> reorder_names(Names& names, const std::vector<NodeId>& order) {
  const Names before = std::exchange(names, {});
  std::vector<NodeId> places(order.size());
  for (const NodeId node : order) {
    places[node] = static_cast<NodeId>(names.size());
    names.push_back(before[node]);
  }
  return places;
}

std::vector<NodeId> sort_integer_names(Names& names) {
  if (const auto order = numeric_order(names)) return reorder_names(names, *order);
  std::vector<NodeId> places(names.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

}  // namespace advgpu
