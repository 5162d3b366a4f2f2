// Tables with the columns node, rank and neighbor, and a score or a distance.
#include <fmt/format.h>

#include <charconv>
#include <iterator>

#include "advgpu/neighbors.hpp"
#include "advgpu/ranking.hpp"
#include "advgpu/table_cells.hpp"
#include "host/src/checks.hpp"
#include "host/src/io/table.hpp"
#include "host/src/io/write_rows.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {
namespace {

/// Writes `link_at(i)` for each i below `count`, except the links that have no neighbour.
template <typename LinkAt>
void write_ranked_table(OutputFile& file, const Names& node_names, const Names& neighbor_names,
                        std::string_view last_column, std::size_t count, unsigned threads,
                        const LinkAt& link_at) {
  const auto check_name = [](const Names& names, NodeId node) {
    if (node >= names.size()) throw InputError(fmt::format("node {} has no name", node));
    if (names[node].find('\0') != std::string_view::npos) {
      throw InputError(
          fmt::format("a table cannot hold the zero byte in the name {}", excerpt(names[node])));
    }
  };
  // All names are checked first, since a pipe cannot take back what it was given.
  for (std::size_t i = 0; i < count; ++i) {
    const RankedLink link = link_at(i);
    if (link.neighbor == kNoNode) continue;
    check_name(node_names, link.node);
    check_name(neighbor_names, link.neighbor);
  }

  const char separator = table_separator(file);
  file.write(fmt::format("node{0}rank{0}neighbor{0}{1}\n", separator, last_column));
  const auto append = [&](std::string& text, std::size_t i) {
    const auto append_number = [&](auto number) {
      char digits[32];
      text += separator;
      text.append(digits, fmt::format_to(digits, "{}", number));
    };
    const RankedLink link = link_at(i);
    if (link.neighbor == kNoNode) return;
    append_cell(text, node_names[link.node], separator);
    append_number(link.rank);
    text += separator;
    append_cell(text, neighbor_names[link.neighbor], separator);
    append_number(link.score);
    text += '\n';
  };
  write_rows(file, count, 32, resolve_threads(threads), append);
}

std::uint32_t read_rank(const InputFile& file, const Row& row, std::size_t column) {
  std::string digits;
  const std::string_view text = id_text(file, row, column, digits);
  std::uint32_t rank = 0;
  if (std::from_chars(text.begin(), text.end(), rank).ptr != text.end() || rank == 0) {
    file.fail(row.start,
              fmt::format("the rank {} is not a whole number from 1 up", excerpt(row[column])));
  }
  return rank;
}

}  // namespace

void write_ranking(OutputFile& file, const Names& names, std::span<const RankedLink> links,
                   unsigned threads) {
  write_ranked_table(file, names, names, "score", links.size(), threads,
                     [&](std::size_t i) { return links[i]; });
}

void write_neighbors(OutputFile& file, const Names& names, const Neighbors& found, unsigned threads,
                     const Names* query_names) {
  const std::size_t k = found.nodes.columns();
  require_shape("nodes", found.nodes.view(), found.queries.size(), k);
  require_shape("distances", found.distances.view(), found.queries.size(), k);
  write_ranked_table(file, query_names != nullptr ? *query_names : names, names, "distance",
                     found.queries.size() * k, threads, [&](std::size_t i) -> RankedLink {
                       return {found.queries[i / k], static_cast<std::uint32_t>(i % k + 1),
                               found.nodes.values()[i], found.distances.values()[i]};
                     });
}

NamedRanking read_ranking(const std::filesystem::path& path, const TableOptions& options) {
  InputFile file(path);
  file.expect_text();
  const Table table(file, options, [](const Row& /*row*/, ColumnKeys keys) {
    return mentions_any(keys, {"rank"}) ? HeaderSign::strong : HeaderSign::none;
  });
  const auto find_column = [&](std::string_view spellings) {
    const auto found = std::ranges::find_if(
        table.keys(), [&](const std::string& key) { return is_among(key, spellings); });
    if (found == table.keys().end()) {
      file.fail("a ranking needs a header with the columns node, rank and neighbor");
    }
    return static_cast<std::size_t>(found - table.keys().begin());
  };
  const std::size_t node = find_column("node");
  const std::size_t rank = find_column("rank");
  const std::size_t neighbor = find_column("neighbor neighbour");
  const bool whole_ids = table.has_whole_ids({node, neighbor});

  NameIndex names;
  std::vector<RankedLink> links;
  std::string digits;
  table.each_row([&](const Row& row) {
    table.check_width(row);
    const auto node_in = [&](std::size_t column) {
      if (row[column].empty()) file.fail(row.start, "a row needs both a node and a neighbor");
      return names.insert(whole_ids ? id_text(file, row, column, digits) : row[column]);
    };
    links.push_back({node_in(node), read_rank(file, row, rank), node_in(neighbor)});
  });
  return {names.names(), std::move(links)};
}

}  // namespace advgpu
