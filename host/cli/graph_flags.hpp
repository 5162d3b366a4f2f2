// The GRAPH argument, and the flags that say how to read it.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <utility>

#include "../option_words.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu::cli {

inline constexpr const char* kAmbiguityGroup = "For a file that is ambiguous";

inline void add_mark_flag(CLI::App& command, const char* flag, std::optional<char>& mark,
                          const std::map<std::string, char>& marks, const char* help) {
  command
      .add_option_function<std::string>(
          flag, [&mark, marks](const std::string& word) { mark = marks.at(word); }, help)
      ->check(CLI::IsMember(marks))
      ->group(kAmbiguityGroup);
}

inline void add_separator_flag(CLI::App& command, const char* flag, std::optional<char>& separator,
                               const char* help) {
  add_mark_flag(command, flag, separator,
                {{"tab", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}, {"bar", '|'}},
                help);
}

inline void add_choice_flags(CLI::App& command, const char* flags, std::optional<bool>& choice,
                             const char* help) {
  command.add_flag_function(
             flags, [&choice](std::int64_t count) { choice = count > 0; }, help)
      ->group(kAmbiguityGroup);
}

/// For every command that reads a text table: a graph, labels, pairs or vectors.
inline void add_table_flags(CLI::App& command, TableOptions& table) {
  add_separator_flag(command, "--separator", table.separator, "The character between the columns");
  add_mark_flag(command, "--decimal", table.decimal, {{"point", '.'}, {"comma", ','}},
                "The decimal mark");
  add_choice_flags(command, "--header,!--no-header", table.header,
                   "Whether the first row names the columns");
  add_choice_flags(command, "--comments,!--no-comments", table.comments,
                   "Whether lines that start with # or % are comments");
}

/// These are for a graph or a list of pairs. A command's second such `file` has flags of its own.
inline void add_end_flags(CLI::App& command, std::string& source, std::string& target,
                          const std::string& file = "") {
  for (const auto& [end, column] : {std::pair{"source", &source}, {"target", &target}}) {
    command
        .add_option(fmt::format("--{}{}-column", file.empty() ? "" : file + "-", end), *column,
                    fmt::format("The column of the {}' {}s, by name or by number from 1",
                                file.empty() ? "edges" : file, end))
        ->group(kAmbiguityGroup);
  }
}

struct GraphFlags {
  std::string path;
  ReadOptions options;

  /// Says on stderr how it read the file.
  Graph read(unsigned threads, ReadReport* report = nullptr) const {
    ReadOptions resolved = options;
    resolved.threads = threads;
    ReadReport found;
    Graph graph = read_graph(path, resolved, &found);
    fmt::print(stderr, "{}\n", found.summary);
    if (report != nullptr) *report = std::move(found);
    return graph;
  }
};

/// `flags` must outlive the parse.
inline void add_graph_flags(CLI::App& command, GraphFlags& flags) {
  ReadOptions& options = flags.options;
  command
      .add_option("GRAPH", flags.path,
                  "An edge list or a matrix, gzipped or not, or - for standard input")
      ->required();
  command.add_flag("--directed", options.directed, "Edges go one way, from source to target");
  command.add_flag_function(
      "--bipartite,!--no-bipartite",
      [&options](std::int64_t count) { options.bipartite = count > 0; },
      "Sources and targets are two kinds of node, such as users and items. They are then named "
      "left:NAME and right:NAME");
  command.add_flag("--unweighted", options.unweighted, "Ignore the weights");
  command.add_option("--weight-column", options.weight_column,
                     "The column of the weights, by name or by number from 1");
  command.add_option("--min-weight", options.min_weight,
                     "Drop the edges whose weight is below this");
  add_end_flags(command, options.source_column, options.target_column);
  std::map<std::string, GraphFormat> formats;
  // Leaving the flag out stands for the first word.
  for (std::size_t format = 1; format < kFormatWords.size(); ++format) {
    formats.emplace(kFormatWords[format], static_cast<GraphFormat>(format));
  }
  command
      .add_option_function<std::string>(
          "--format",
          [&options, formats](const std::string& word) { options.format = formats.at(word); },
          "The format of the graph's file")
      ->check(CLI::IsMember(formats))
      ->group(kAmbiguityGroup);
  add_table_flags(command, options.table);
}

}  // namespace advgpu::cli
