// Text files that hold an adjacency matrix, as a table, or in Matrix Market form.
#include <fmt/format.h>

#include <optional>
#include <utility>

#include "host/src/io/edge_columns.hpp"
#include "host/src/io/edge_header.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/market.hpp"
#include "host/src/io/summary_rows.hpp"

namespace advgpu {
namespace {

/// A square table this narrow is taken for a matrix only if its diagonal is empty.
constexpr std::size_t kWidestEdgeList = 4;

bool has_empty_diagonal(const Table& table, std::size_t column) {
  return std::ranges::all_of(table.sample(), [&](const Row& row) {
    return row[column++].find_first_not_of("0.,e+") == std::string_view::npos;
  });
}

/// Whether the header's names, after the corner, are those down the first column.
bool has_names_on_both_sides(const Table& table) {
  const auto& names = table.names();
  if (names.size() < 3 || table.sample().size() >= names.size()) return false;
  // pandas heads a short edge list in the same way.
  if (names.size() <= kWidestEdgeList && names[1] == "0" && !has_empty_diagonal(table, 1)) {
    return false;
  }
  std::size_t column = 0;
  return table.sample().size() >= 2 &&
         table.all_in(0, [&](std::string_view name) { return name == names[++column]; });
}

/// Adds a cell of a dense matrix, where zero means no edge even if the weights are ignored.
template <typename Add>
void read_cell(const GraphReading& reading, const FloatReader& floats, const Row& row,
               std::string_view text, const Add& add) {
  if (text.empty() || floats.read(row, text, "weight") == 0) return;
  add(wants_weights(reading.options) ? std::optional(reading.read_weight(floats, row, text))
                                     : std::nullopt);
}

}  // namespace

bool looks_like_dense_matrix(const Table& table) {
  if (has_names_on_both_sides(table)) return true;
  const std::size_t width = table.width();
  const bool named = table.header_start() != nullptr;
  if (named && width <= kWidestEdgeList && find_named_ends(table.keys())) return false;
  if (width < 3 || table.ragged() || table.sample().size() > width) return false;
  if ((named || width <= kWidestEdgeList) && !has_empty_diagonal(table, 0)) return false;
  for (std::size_t column = 0; column < width; ++column) {
    if (!table.all_in(column, is_number)) return false;
  }
  const auto counts = table.read(
      1, [](std::size_t) { return std::size_t{0}; },
      [](std::size_t& count, const Row&) { ++count; });
  return counts[0] == width;
}

bool heads_a_matrix(const Table& table, ReadOptions options) {
  if (options.table.header || table.header_start() != nullptr || table.width() < 3 ||
      table.separator() == ' ' || table.sample().size() != table.width() + 1) {
    return false;
  }
  options.table.header = true;
  const Table headed = edge_table(table.file(), options);
  return looks_like_dense_matrix(headed);
}

std::vector<EdgeRun> read_dense_matrix(const GraphReading& reading, const Table& table) {
  reading.report.format = "dense matrix";
  reading.report.weight = "the matrix's values";
  const bool named = table.header_start() != nullptr;
  const std::size_t first = has_names_on_both_sides(table) ? 1 : 0;
  const std::size_t nodes = table.width() - first;
  if (first == 1 && is_summary_name(table.names().back()) &&
      reading.options.format != GraphFormat::matrix) {
    table.file().fail(table.header_start(),
                      fmt::format("{} may be a node or the table's margin; remove its row and "
                                  "column, or keep it with --format matrix",
                                  excerpt(table.names().back())));
  }
  FloatReader floats(reading.file, reading.options.table.decimal, table.separator());
  for (const Row& row : table.sample()) {
    for (std::size_t column = first; column < row.filled; ++column) floats.learn(row[column]);
  }
  std::vector<NodeId> tokens;
  const auto make = [&](std::size_t) {
    EdgeRun run;
    NameIndex seen;
    for (std::size_t node = 0; node < nodes; ++node) {
      const std::string name = named ? table.names()[first + node] : std::to_string(node);
      if (seen.insert(name) != node) {
        table.fail(fmt::format("the header repeats {}", excerpt(name)));
      }
      tokens.push_back(run.token(name));
      run.mention(tokens.back());
    }
    return run;
  };
  std::size_t rows = 0;
  auto runs = table.read(1, make, [&](EdgeRun& run, const Row& row) {
    table.check_width(row);
    if (rows >= nodes || (first == 1 && row[0] != table.names()[rows + 1])) {
      reading.file.fail(row.start, "the matrix has no column to match this row");
    }
    for (std::size_t node = 0; node < nodes; ++node) {
      read_cell(reading, floats, row, row[first + node], [&](std::optional<float> weight) {
        run.add({tokens[rows], tokens[node]}, weight);
      });
    }
    ++rows;
  });
  reading.check_shape(rows, nodes, nodes);
  return runs;
}

bool looks_like_matrix_market(const InputFile& file) {
  return file.ending() == ".mtx" ||
         column_key(file.bytes().substr(0, 32)).starts_with("matrixmarketmatrix");
}

std::vector<EdgeRun> read_matrix_market(const GraphReading& reading) {
  const InputFile& file = reading.file;
  const ReadOptions& options = reading.options;
  const MarketFile market(file, "for an edge list, pass --format edges");
  if (market.unusual_banner != nullptr && (wants_weights(options) || market.dense)) {
    file.fail(market.unusual_banner,
              "complex or skew-symmetric values are not weights; a matrix in coordinate form can "
              "be read with --unweighted");
  }
  if (market.size_line == nullptr) file.fail("there are no edges");
  reading.check_shape(market.rows, market.columns, market.possible_entries());
  reading.report.format = "Matrix Market";
  reading.report.weight = "the matrix's values";
  const FloatReader floats(file, options.table.decimal);
  const bool weighted = market.fields == 3 && wants_weights(options);
  const std::uint64_t edges = market.dense ? 0 : std::min(market.entries, file.estimate_lines());
  reading.require_memory_for(market.rows, edges, weighted);
  const auto make = [&](std::size_t bytes) {
    return EdgeRun::numbered(1, market.rows, reading.expected_edges(bytes, edges));
  };
  return market.read(
      reading.threads, make, [&](EdgeRun& run, const Row& row, Edge edge, std::string_view value) {
        const auto add = [&](std::optional<float> weight) {
          run.add(edge, weight);
          if (market.mirrored && options.directed && edge.source != edge.target) {
            run.add({edge.target, edge.source}, weight);
          }
        };
        if (market.dense) return read_cell(reading, floats, row, value, add);
        add(weighted ? std::optional(reading.read_weight(floats, row, value)) : std::nullopt);
      });
}

}  // namespace advgpu
