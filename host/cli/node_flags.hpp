#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/sides.hpp"

namespace advgpu::cli {

inline CLI::Option* add_node_flag(CLI::App& command, std::vector<std::string>& nodes) {
  return command
      .add_option("--node", nodes,
                  "A node to ask about. Repeat the flag for more (default: all nodes)")
      ->allow_extra_args(false);
}

/// A name may leave out its side if only one side has it. `file` is for the message.
inline std::vector<NodeId> find_named_nodes(const std::vector<std::string>& wanted,
                                            const Names& names, const std::string& file) {
  std::vector<NodeId> nodes;
  for (const std::string& name : wanted) {
    std::optional<NodeId> node = names.find(name);
    if (!node) {
      const std::optional<NodeId> left = names.find(sided_name(Side::left, name));
      const std::optional<NodeId> right = names.find(sided_name(Side::right, name));
      if (left && right) {
        throw InputError(fmt::format("both sides of '{}' have a node '{}'; write {} or {}", file,
                                     name, names[*left], names[*right]));
      }
      node = left ? left : right;
    }
    if (!node) throw InputError(fmt::format("'{}' has no node '{}'", file, name));
    nodes.push_back(*node);
  }
  return nodes;
}

}  // namespace advgpu::cli
