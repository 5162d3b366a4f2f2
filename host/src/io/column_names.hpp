// The one table of known column names. A key is a name in lower case, with only letters and digits.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "advgpu/columns.hpp"
#include "advgpu/sides.hpp"

namespace advgpu {

using ColumnKeys = std::span<const std::string>;

/// How much a row looks like a header. `weak` names could also be the names of nodes, and a `data`
/// row is known not to be a header.
enum class HeaderSign { data, none, weak, strong };

std::string column_key(std::string_view name);

/// `words` are parted by single spaces.
bool is_among(std::string_view word, std::string_view words);

/// Whether a row's keys hold one of the column names that the user gave.
bool mentions_any(ColumnKeys keys, std::initializer_list<std::string_view> names);

bool is_node_key(std::string_view key);
bool is_label_key(std::string_view key);
/// Whether a column of this name is unlikely to hold nodes or weights.
bool is_attribute_key(std::string_view key);
/// 2 for the name "weight", 1 for other names of weights, else 0.
int weight_rank(std::string_view key);
/// Left for users, and right for items.
std::optional<Side> side_of_key(std::string_view key);
Sides sides_of_keys(std::string_view source, std::string_view target);

struct Ends {
  std::size_t source;
  std::size_t target;
  HeaderSign sign;
};
std::optional<Ends> find_named_ends(ColumnKeys keys);

}  // namespace advgpu
