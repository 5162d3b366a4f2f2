// Files that hold an adjacency matrix: a table, Matrix Market or a NumPy archive.
#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "host/src/io/edge_columns.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/market.hpp"
#include "host/src/io/npz_matrix.hpp"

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

/// In a dense matrix, zero means no edge even if the weights are ignored.
bool is_empty_cell(const FloatReader& floats, const Row& row, std::string_view text) {
  return text.empty() || floats.read(row, text, "weight") == 0;
}

}  // namespace

bool looks_like_dense_matrix(const Table& table) {
  if (has_names_on_both_sides(table)) return true;
  const std::size_t width = table.width();
  const bool named = table.header_start() != nullptr;
  if (named && width <= kWidestEdgeList && find_named_ends(table.keys())) return false;
  if (width < 3 || table.ragged() || table.sample().size() > width) return false;
  if ((named || width <= kWidestEdgeList) && !has_empty_diagonal(table, 0)) return false;
  return std::ranges::all_of(table.sample(), [](const Row& row) { return row.all(is_number); }) &&
         table.count_rows() == width;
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
  const bool named = !table.names().empty();  // A header that is a line of counts has no names.
  const bool two_sided = reading.bipartite();
  const bool named_rows =
      has_names_on_both_sides(table) ||
      (two_sided && named &&
       (table.key(0).empty() || is_node_key(table.key(0)) || !table.numeric(0)));
  const std::size_t first = named_rows ? 1 : 0;
  std::vector<std::size_t> columns(table.width() - std::min(first, table.width()));
  std::iota(columns.begin(), columns.end(), first);
  if (named_rows && is_total_name(table.names().back()) &&
      reading.options.format != GraphFormat::matrix) {
    table.file().fail(
        table.header_start(),
        fmt::format("{} may be a node or the table's margin; remove its row and "
                    "column, or keep it with {}",
                    excerpt(table.names().back()), mention("format", "GraphFormat::matrix")));
  }
  const FloatReader floats = table.floats(columns);
  std::vector<EdgeRun> runs(1);
  EdgeRun& run = runs[0];
  NameIndex seen;
  const auto add_node = [&](Side side, const std::string& plain) {
    const std::string name = two_sided ? sided_name(side, plain) : plain;
    const std::size_t next = seen.size();
    if (seen.insert(name) != next) table.fail("the matrix repeats " + excerpt(plain));
    const NodeId token = run.token(name);
    run.mention(token);
    return token;
  };
  std::vector<NodeId> tokens;
  tokens.reserve(columns.size());
  for (const std::size_t column : columns) {
    tokens.push_back(add_node(Side::right, named ? table.names()[column] : std::to_string(column)));
  }
  std::size_t rows = 0;
  table.each_row([&](const Row& row) {
    table.check_width(row);
    if (!two_sided && (rows >= tokens.size() || (named_rows && row[0] != table.names()[rows + 1]) ||
                       (!named_rows && !row[0].empty() && !is_number(row[0])))) {
      reading.file.fail(row.start,
                        "the matrix has no column to match this row; if its rows and "
                        "columns are different nodes, pass " +
                            mention("bipartite", "true"));
    }
    const NodeId source =
        two_sided ? add_node(Side::left, named_rows ? std::string(row[0]) : std::to_string(rows))
                  : tokens[rows];
    for (const std::size_t column : columns) {
      if (is_empty_cell(floats, row, row[column])) continue;
      run.add({source, tokens[column - first]}, reading.read_weight(floats, row, row[column]));
    }
    ++rows;
  });
  reading.check_shape(rows, tokens.size(), rows + tokens.size());
  return runs;
}

bool looks_like_matrix_market(const InputFile& file) {
  return file.ending() == ".mtx" ||
         column_key(file.bytes().substr(0, 32)).starts_with("matrixmarketmatrix");
}

std::vector<EdgeRun> read_matrix_market(const GraphReading& reading) {
  const InputFile& file = reading.file;
  const ReadOptions& options = reading.options;
  const MarketFile market(file,
                          "for an edge list, pass " + mention("format", "GraphFormat::edges"));
  if (market.unusual_banner != nullptr && (wants_weights(options) || market.dense)) {
    file.fail(market.unusual_banner,
              "complex or skew-symmetric values are not weights; a matrix in coordinate form can "
              "be read with " +
                  mention("unweighted", "true"));
  }
  if (market.size_line == nullptr) file.fail("there are no edges");
  reading.check_shape(market.rows, market.columns, market.possible_entries());
  reading.report.format = "Matrix Market";
  const FloatReader floats(file, options.table.decimal);
  const bool weighted = (market.dense || market.fields == 3) && wants_weights(options);
  const std::uint64_t edges = market.dense ? 0 : std::min(market.entries, file.estimate_lines());
  const std::uint64_t nodes = std::max(market.rows, market.columns);
  reading.require_memory_for(nodes, edges, weighted);
  const auto make = [&](std::size_t bytes) {
    return EdgeRun::numbered(1, nodes, reading.expected_edges(bytes, edges));
  };
  const auto visit = [&](EdgeRun& run, const Row& row, Edge edge, std::string_view value) {
    if (market.dense && is_empty_cell(floats, row, value)) return;
    run.add(edge, weighted ? reading.read_weight(floats, row, value) : std::nullopt);
  };
  return market.read(reading.threads, options.directed || reading.bipartite(), make, visit);
}

std::vector<EdgeRun> read_npz_graph(const GraphReading& reading) {
  const NpzMatrix matrix(reading.file);
  reading.report.format = matrix.from_scipy ? "SciPy npz" : "PecanPy npz";
  reading.check_shape(matrix.rows, matrix.columns, matrix.entries());
  const std::uint64_t nodes = std::max(matrix.rows, matrix.columns);
  const bool named = matrix.names.size() > 0;
  if (named && matrix.rows != matrix.columns)
    reading.file.fail("only a square matrix can name its nodes");
  const bool weighted = wants_weights(reading.options);
  const std::uint64_t edges = matrix.dense() ? 0 : matrix.entries();
  reading.require_memory_for(nodes, edges, weighted);
  std::vector<EdgeRun> runs;
  EdgeRun& run = runs.emplace_back(named ? EdgeRun() : EdgeRun::numbered(0, nodes, edges));
  std::vector<NodeId> tokens;
  const NameIndex distinct(matrix.names);
  for (std::size_t node = 0; node < distinct.size(); ++node) {
    run.mention(tokens.emplace_back(run.token(matrix.names[node])));
  }
  matrix.each([&](NodeId row, NodeId column, float weight) {
    if (weighted && weight < 0 && !reading.options.min_weight) {
      reading.file.fail(fmt::format("the entry {} at ({}, {}) is negative; {}", weight, row, column,
                                    negative_weight_advice()));
    }
    run.add(named ? Edge{tokens[row], tokens[column]} : Edge{row, column},
            weighted ? std::optional(std::max(weight, 0.0F)) : std::nullopt);
  });
  return runs;
}

}  // namespace advgpu
