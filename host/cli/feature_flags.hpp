#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "advgpu/features.hpp"
#include "graph_flags.hpp"

namespace advgpu::cli {

struct FeatureFlags {
  std::string path;
  std::optional<unsigned> first_node;

  /// The graph's flags for an ambiguous table hold for the features too.
  FeaturedGraph read(const GraphFlags& graph, unsigned threads) const {
    FeaturedGraph found =
        read_features(path, graph.read(threads), {first_node, threads, graph.options.table});
    if (!found.ignored_columns.empty()) {
      fmt::print(stderr, "Left out of the features, as classes or as words with no heading: {}\n",
                 fmt::join(found.ignored_columns, ", "));
    }
    return found;
  }
};

/// Returns --features. `flags` must outlive the parse.
inline CLI::Option* add_feature_flags(CLI::App& command, FeatureFlags& flags) {
  CLI::Option* features = command.add_option(
      "--features", flags.path,
      "A file with a row of features for each node: a table, Matrix Market, .npy or .npz");
  command
      .add_option(
          "--first-feature-node", flags.first_node,
          "The node, 0 or 1, that the first row of features belongs to, if the rows have no names")
      ->needs(features)
      ->group(kAmbiguityGroup);
  return features;
}

}  // namespace advgpu::cli
