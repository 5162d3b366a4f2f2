// Graph files with a row for each edge, or for each node.
#include <fmt/format.h>

#include <set>

#include "host/src/io/edge_columns.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/plain_lines.hpp"

namespace advgpu {
namespace {

/// The value of a top-level key in a Python or JSON dictionary, without quotes or np.float64().
std::optional<std::string_view> dictionary_value(std::string_view text, std::string_view key) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '{' || letter == '[' || letter == '(') ++depth;
    if (letter == '}' || letter == ']' || letter == ')') --depth;
    if (letter != '\'' && letter != '"') continue;
    const std::size_t begin = ++at;
    while (at < text.size() && text[at] != letter) at += text[at] == '\\' ? 2 : 1;
    if (at + 1 >= text.size()) break;
    if (depth != 1 || text[at + 1] != ':' || lower_case(text.substr(begin, at - begin)) != key) {
      continue;
    }
    std::string_view value = text.substr(at + 2);
    value = value.substr(0, value.find_first_of(",})"));
    if (value.find("np.") != value.npos) value.remove_prefix(value.find('(') + 1);
    value.remove_prefix(std::min(value.find_first_not_of(" '\""), value.size()));
    return value.substr(0, value.find_last_not_of(" '\"") + 1);
  }
  return std::nullopt;
}

class NodeReader {
 public:
  NodeReader(const InputFile& file, bool whole_ids) : file_(file), whole_ids_(whole_ids) {}

  NodeId operator()(EdgeRun& run, const Row& row, std::size_t column) const {
    const Field& field = row.fields[column];
    if (const NodeId token = run.integer_token(field.text); token != kNoNode) return token;
    if (field.text.empty() || (whole_ids_ && !field.quoted && is_missing(field.text))) {
      file_.fail(row.start,
                 fmt::format("column {} has no node, only {}", column + 1, excerpt(field.text)));
    }
    std::string digits;
    return run.token(whole_ids_ ? id_text(file_, row, column, digits) : field.text);
  }

 private:
  const InputFile& file_;
  bool whole_ids_;
};

void report_columns(const Table& table, const EdgeColumns& columns, ReadReport& report) {
  report.source = table.describe(columns.source);
  report.target = table.describe(columns.target);
  if (columns.weight) {
    report.weight = columns.dictionary_key.empty() ? table.describe(*columns.weight)
                                                   : "key " + excerpt(columns.dictionary_key);
  }
  for (const std::size_t column : table.used_columns()) {
    if (column != columns.source && column != columns.target && column != columns.weight) {
      report.ignored_columns.push_back(table.describe(column));
    }
  }
}

}  // namespace

std::vector<EdgeRun> read_edge_list(const GraphReading& reading, const Table& table) {
  const EdgeColumns columns = find_edge_columns(table, reading.options);
  // KONECT numbers each side of a bipartite graph from 1.
  const bool two_sided = konect_kind(reading.file) == "bip";
  reading.report.format = two_sided ? "bipartite edge list" : "edge list";
  report_columns(table, columns, reading.report);

  const std::string key = lower_case(columns.dictionary_key);
  FloatReader floats(reading.file, key.empty() ? reading.options.table.decimal : '.',
                     table.separator());
  if (columns.weight) {
    for (const Row& row : table.sample()) floats.learn(row[*columns.weight]);
  }
  const bool whole_ids = has_whole_ids(table, {columns.source, columns.target});
  const NodeReader node(reading.file, whole_ids);
  if (!whole_ids && !columns.weight && table.header_start() == nullptr &&
      !reading.options.table.header && !table.sample().empty()) {
    reading.possible_header_line = reading.file.line_of(table.sample()[0].start);
  }
  const std::uint64_t lines = reading.file.estimate_lines();
  reading.require_memory_for(0, lines, columns.weight.has_value());
  const auto make = [&](std::size_t bytes) { return reading.make_run(bytes, lines); };
  const auto visit = [&](EdgeRun& run, const Row& row) {
    run.end_row();
    table.check_width(row);
    if (table.width() < 2) table.fail("too few fields: an edge needs two nodes");
    const Edge edge = two_sided
                          ? Edge{run.token(fmt::format("left:{}", row[columns.source])),
                                 run.token(fmt::format("right:{}", row[columns.target]))}
                          : Edge{node(run, row, columns.source), node(run, row, columns.target)};
    if (!columns.weight) return run.add(edge);
    std::optional weight = row[*columns.weight];
    if (!key.empty()) {
      if (!weight->starts_with('{') || !weight->ends_with('}')) {
        reading.file.fail(row.start, fmt::format("{} is not a whole dictionary", excerpt(*weight)));
      }
      weight = dictionary_value(*weight, key);
    }
    run.add(edge, weight ? std::optional(reading.read_weight(floats, row, *weight)) : std::nullopt);
  };
  if (two_sided || !key.empty() || table.width() < 2 ||
      (columns.weight && !floats.trusts_points())) {
    return table.read(reading.threads, make, visit);
  }
  return table.read(
      reading.threads, make, visit,
      PlainLines{table.separator(), table.width(), columns.source, columns.target, columns.weight,
                 whole_ids, table.names().empty() ? "" : std::string(table.header_row()[0])});
}

bool looks_like_adjacency_list(const Table& table) {
  if (table.header_start() != nullptr || table.sample().empty()) return false;
  std::set<std::size_t> widths;
  std::set<std::string_view> heads;
  bool integers = true;
  for (const Row& row : table.sample()) {
    widths.insert(row.filled);
    heads.insert(row[0]);
    for (std::size_t column = 0; column < row.filled; ++column) integers &= is_integer(row[column]);
  }
  if (heads.size() < table.sample().size() || widths.size() < 2) return false;
  // networkx stamps its adjacency lists with the time. An edge list with a bad row or two has
  // fewer widths than this.
  const std::string_view text = table.file().bytes();
  const std::string_view comments = text.substr(0, table.sample()[0].start - text.data());
  return comments.find("\n# GMT ") != comments.npos ||
         (integers && widths.size() >= 4 && konect_kind(table.file()).empty());
}

std::vector<EdgeRun> read_adjacency_list(const GraphReading& reading, const Table& table) {
  reading.report.format = "adjacency list";
  const NodeReader node(reading.file, false);
  const std::uint64_t edges = reading.file.size_from(reading.file.bytes().begin()) / 8;
  const auto make = [&](std::size_t bytes) { return reading.make_run(bytes, edges); };
  return table.read(reading.threads, make, [&](EdgeRun& run, const Row& row) {
    run.end_row();
    const NodeId source = node(run, row, 0);
    if (row.filled == 1) run.mention(source);
    for (std::size_t column = 1; column < row.filled; ++column) {
      if (row[column].starts_with("{'") || row[column] == "{}") {
        reading.file.fail(row.start,
                          "a dictionary in an adjacency list; save the graph as an edge list");
      }
      run.add({source, node(run, row, column)});
    }
  });
}

}  // namespace advgpu
