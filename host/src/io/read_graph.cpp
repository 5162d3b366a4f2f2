#include "advgpu/read_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/graph/footprint.hpp"
#include "host/src/host_memory.hpp"
#include "host/src/io/edge_columns.hpp"
#include "host/src/io/first_edge.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/npy.hpp"
#include "host/src/io/zip.hpp"
#include "host/src/threads.hpp"

namespace advgpu {
namespace {

std::string separator_name(char separator) {
  switch (separator) {
    case ' ':
      return "space";
    case '\t':
      return "tab";
    case ',':
      return "comma";
    case ';':
      return "semicolon";
    case '|':
      return "bar";
    default:
      return {separator};
  }
}

bool chooses_columns(const ReadOptions& options) {
  return !(options.source_column + options.target_column + options.weight_column).empty();
}

std::vector<EdgeRun> read_table_graph(const GraphReading& reading, GraphFormat format) {
  ReadOptions options = reading.options;
  const bool said_adjlist = format == GraphFormat::adjlist || (format == GraphFormat::automatic &&
                                                               reading.file.ending() == ".adjlist");
  if (said_adjlist) options.table.header = options.table.header.value_or(false);
  const bool open = format == GraphFormat::automatic && !chooses_columns(options);
  Table table = edge_table(reading.file, options);
  if (open && heads_a_matrix(table, options)) {
    options.table.header = true;
    table = edge_table(reading.file, options);
  }
  if (open && table.sample().size() > 1 && is_integer(table.sample()[0][1]) &&
      !table.sample()[1].fields.back().quoted && is_dictionary(table.sample()[1][1])) {
    table.fail("a multi-line adjacency list; save the graph as an edge list");
  }
  reading.report.separator = separator_name(table.separator());
  if (table.header_start() != nullptr) {
    reading.report.header_line = reading.file.line_of(table.header_start());
  }
  if (said_adjlist || (open && looks_like_adjacency_list(table))) {
    return read_adjacency_list(reading, table);
  }
  if (format == GraphFormat::matrix || (open && looks_like_dense_matrix(table))) {
    return read_dense_matrix(reading, table);
  }
  return read_edge_list(reading, table);
}

std::vector<EdgeRun> read_runs(InputFile& file, const GraphReading& reading) {
  const GraphFormat format = reading.options.format;
  const bool automatic = format == GraphFormat::automatic;
  if (format == GraphFormat::npz || (automatic && is_zip(file.bytes()))) {
    return read_npz_graph(reading);
  }
  if (is_npy(file.bytes())) {
    file.fail(
        "a NumPy array may be edges or a matrix; save it with numpy.savetxt or "
        "scipy.sparse.save_npz");
  }
  file.expect_text();
  if (format == GraphFormat::mtx || (automatic && looks_like_matrix_market(file))) {
    return read_matrix_market(reading);
  }
  if (automatic) refuse_other_formats(file);
  return read_table_graph(reading, format);
}

}  // namespace

void refuse_other_formats(const InputFile& file) {
  const std::string_view text = file.bytes();
  const std::size_t first = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  const std::string start = lower_case(text.substr(first, 16));
  for (const std::string_view opening :
       {"<?xml", "<graphml", "<gexf", "<!doctype", "<html", "{\"", "{\n", "{\r", "[{", "*vertices",
        "*network", "graph [", "graph\n", "graph {", "digraph ", "strict graph", "strict digraph",
        "creator \"", "version https:"}) {
    if (start.starts_with(opening)) {
      file.fail(text.data() + first, fmt::format("a file that starts with {} is not a table; save "
                                                 "the graph as an edge list",
                                                 excerpt(opening)));
    }
  }
}

std::size_t GraphReading::expected_edges(std::size_t bytes, std::uint64_t edges) const {
  // Lines differ in length along a file, and memory that stays untouched costs nothing.
  constexpr double kSlack = 1.25;
  const auto all_bytes = static_cast<double>(file.size_from(file.bytes().begin()) + 1);
  return static_cast<std::size_t>(kSlack * static_cast<double>(edges) * static_cast<double>(bytes) /
                                  all_bytes);
}

EdgeRun GraphReading::make_run(std::size_t bytes, std::uint64_t edges) const {
  // The limit keeps the table of small integers smaller than the file.
  const std::uint64_t limit = file.size_from(file.bytes().begin()) + (1 << 16);
  return {std::min<std::uint64_t>(limit, kMaxNodes), expected_edges(bytes, edges)};
}

void GraphReading::require_memory_for(std::uint64_t nodes, std::uint64_t edges,
                                      bool weighted) const {
  const std::uint64_t records = edges * (sizeof(Edge) + (weighted ? sizeof(float) : 0));
  const std::uint64_t bytes = records + nodes * kNumberedNameBytes +
                              graph_building_bytes(nodes, edges, weighted, options.directed);
  // Text that is held is freed before the graph is built.
  require_host_memory(std::max(records, bytes - std::min(bytes, file.bytes().size())),
                      fmt::format("a graph of about {} edges", edges));
}

float GraphReading::read_weight(const FloatReader& floats, const Row& row,
                                std::string_view text) const {
  const float weight = floats.read(row, text, "weight");
  if (weight < 0 && !options.min_weight) {
    file.fail(row.start,
              fmt::format("the weight {} is negative; {}", excerpt(text), kNegativeAdvice));
  }
  return std::max(weight, 0.0F);
}

void GraphReading::check_shape(std::uint64_t rows, std::uint64_t columns,
                               std::uint64_t entries) const {
  if (rows != columns) {
    file.fail(fmt::format("the matrix is {} by {}, but a graph's is square", rows, columns));
  }
  if (rows > std::min<std::uint64_t>(
                 kMaxNodes, (1 << 20) + 64 * std::min<std::uint64_t>(entries, kMaxNodes))) {
    file.fail(
        fmt::format("it declares {} nodes for {} entries; the limit is 2^20 and 64 for each "
                    "entry, up to {}",
                    rows, entries, kMaxNodes));
  }
}

namespace {

Graph read_graph_file(InputFile& file, const ReadOptions& options, ReadReport* report) {
  const int threads = resolve_threads(options.threads);
  ReadReport found;
  std::size_t possible_header_line = 0;
  std::vector<EdgeRun> runs =
      read_runs(file, {file, options, threads, found, possible_header_line});
  file.release();
  EdgeRecords records = join(std::move(runs), threads);
  if (possible_header_line != 0) settle_first_edge(file, possible_header_line, records, found);
  found.records = records.edges.size();

  if (records.edges.empty()) file.fail("there are no edges");
  if (chooses_columns(options) && found.source.empty()) {
    file.fail(fmt::format("the format ({}) has no columns to choose from", found.format));
  }
  if (records.weights.empty()) {
    found.weight.clear();
    if (!options.weight_column.empty()) file.fail("no edge has the key that --weight-column names");
    if (options.min_weight) file.fail("there are no weights for --min-weight; see --weight-column");
  }
  Graph graph(std::move(records.names), records.edges, records.weights,
              {.directed = options.directed,
               .threads = options.threads,
               .min_weight = options.min_weight.value_or(0),
               .unweighted = options.unweighted});
  if (graph.edge_count() == 0) {
    file.fail(fmt::format("there are no edges but self-loops and weights {}",
                          options.min_weight ? "below --min-weight" : "of zero"));
  }
  if (report != nullptr) *report = std::move(found);
  return graph;
}

}  // namespace

Graph read_graph(const std::filesystem::path& path, const ReadOptions& options,
                 ReadReport* report) {
  if (!(options.min_weight.value_or(0) >= 0)) throw OptionError("--min-weight must be 0 or more");
  if (!wants_weights(options) && !options.weight_column.empty()) {
    throw OptionError("--unweighted would ignore --weight-column");
  }
  return InputFile::stream(path,
                           [&](InputFile& file) { return read_graph_file(file, options, report); });
}

}  // namespace advgpu
