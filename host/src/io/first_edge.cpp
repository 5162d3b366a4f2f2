#include "host/src/io/first_edge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "host/src/io/numbers.hpp"

namespace advgpu {
namespace {

bool has_digit(std::string_view name) { return std::ranges::any_of(name, is_digit); }
bool has_small_letter(std::string_view name) {
  return std::ranges::any_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}
bool has_capital(std::string_view name) {
  return std::ranges::any_of(name, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

/// The edges whose two nodes have no other, the first among them.
std::size_t count_lone_edges(const EdgeRecords& records) {
  std::vector<std::uint8_t> degree(records.names.size());
  for (const auto [source, target] : records.edges) {
    for (const NodeId node : {source, target}) degree[node] += degree[node] < 2 ? 1 : 0;
  }
  return std::ranges::count_if(records.edges, [&](Edge edge) {
    return degree[edge.source] == 1 && degree[edge.target] == 1;
  });
}

void drop_first_edge(EdgeRecords& records) {
  Names names;
  for (NodeId node = 2; node < records.names.size(); ++node) names.push_back(records.names[node]);
  records.names = std::move(names);
  records.edges.erase(records.edges.begin());
  for (Edge& edge : records.edges) edge = {edge.source - 2, edge.target - 2};
}

}  // namespace

bool first_edge_stands_apart(const Names& names, std::span<const Edge> edges) {
  if (edges.size() < 3) return false;
  const Edge first = edges[0];
  const auto is_word = [&](NodeId node) {
    return !is_number(names[node]) && std::ranges::count_if(names[node], is_digit) < 2;
  };
  const auto is_an_end = [&](NodeId node) { return node == first.source || node == first.target; };
  return first.source != first.target && is_word(first.source) && is_word(first.target) &&
         std::ranges::none_of(edges.subspan(1), [&](Edge edge) {
           return is_an_end(edge.source) || is_an_end(edge.target);
         });
}

void settle_first_edge(const InputFile& file, std::size_t line, EdgeRecords& records,
                       ReadReport& report) {
  const Names& names = records.names;
  if (!first_edge_stands_apart(names, records.edges)) return;
  const auto all_others = [&](const auto& test) {
    return std::ranges::all_of(std::views::iota(std::size_t{2}, names.size()),
                               [&](std::size_t node) { return test(names[node]); });
  };
  // A trait that every node has, and neither of the two words, or the other way round.
  const auto sets_apart = [&](bool (*trait)(std::string_view)) {
    const bool own = trait(names[0]);
    return trait(names[1]) == own && all_others([&](auto name) { return trait(name) != own; });
  };
  constexpr std::size_t kEnoughNames = 8;
  const bool unlike =
      std::ranges::any_of(std::array{has_digit, has_small_letter, has_capital}, sets_apart);
  const std::size_t lone = count_lone_edges(records);
  // Plain words above ids are a header. Other contrasts, as of case or script, only raise the
  // question.
  const bool above_ids = sets_apart(has_digit) && !has_digit(names[0]) &&
                         has_small_letter(names[0]) && has_small_letter(names[1]);
  if (above_ids && names.size() >= 2 + kEnoughNames) {
    report.header_line = line;
    report.source.append(" ").append(excerpt(names[0]));
    report.target.append(" ").append(excerpt(names[1]));
    return drop_first_edge(records);
  }
  const bool codes = names[0].size() == names[1].size() &&
                     all_others([&](auto name) { return name.size() == names[0].size(); });
  // It is an edge if such edges are common, or the list is short and of a kind that seldom has a
  // header.
  constexpr std::size_t kRare = 100;
  const std::size_t least = report.separator == "space" ? 12 : 3;
  const bool unusual = records.edges.size() >= (lone == 1 ? least : kRare * lone);
  if (!unlike && (codes || !unusual)) return;
  file.fail(fmt::format(
      "{} and {} in line {} are in no other row, so they may be a header or an edge; choose "
      "--header or --no-header",
      excerpt(names[0]), excerpt(names[1]), line));
}

}  // namespace advgpu
