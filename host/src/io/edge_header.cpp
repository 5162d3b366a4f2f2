#include "host/src/io/edge_header.hpp"

#include <algorithm>

namespace advgpu {
namespace {

/// Words that tell an edge's two ends apart, alone or at either end of a name such as
/// "FromNodeId" or "protein_1". Those that count first come first.
struct EndWords {
  std::string_view source;
  std::string_view target;
  HeaderSign sign = HeaderSign::weak;
};
constexpr EndWords kEndWords[] = {{"source", "target", HeaderSign::strong},
                                  {"source", "destination", HeaderSign::strong},
                                  {"source", "dest", HeaderSign::strong},
                                  {"src", "dst", HeaderSign::strong},
                                  {"src", "dest", HeaderSign::strong},
                                  {"src", "tgt", HeaderSign::strong},
                                  {"src", "trg", HeaderSign::strong},
                                  {"from", "to", HeaderSign::strong},
                                  {"quelle", "ziel"},
                                  {"von", "nach"},
                                  {"source", "cible"},
                                  {"origen", "destino"},
                                  {"origem", "destino"},
                                  {"起点", "终点"},
                                  {"origin", "destination"},
                                  {"origin", "dest"},
                                  {"sender", "receiver"},
                                  {"sender", "recipient"},
                                  {"follower", "followee"},
                                  {"citing", "cited"},
                                  {"parent", "child"},
                                  {"subject", "object"},
                                  {"head", "tail"},
                                  {"pre", "post"},
                                  {"row", "col"},
                                  {"start", "end"},
                                  {"first", "second"},
                                  {"u", "v"},
                                  {"i", "j"},
                                  {"one", "two"},
                                  {"1", "2"},
                                  {"a", "b"}};

/// Finds two columns whose names differ only in a pair of kEndWords, and whose common stem passes
/// `fits(stem, words)`.
template <typename Fits>
std::optional<Ends> find_twins(ColumnKeys keys, const Fits& fits) {
  for (const EndWords& words : kEndWords) {
    for (std::size_t source = 0; source < std::min<std::size_t>(keys.size(), 64); ++source) {
      const std::string_view key = keys[source];
      const bool leads = key.starts_with(words.source);
      if (!leads && !key.ends_with(words.source)) continue;
      const std::string stem(
          key.substr(leads ? words.source.size() : 0, key.size() - words.source.size()));
      if (!fits(stem, words)) continue;
      const auto twin = std::ranges::find(
          keys, leads ? std::string(words.target) + stem : stem + std::string(words.target));
      if (twin == keys.end()) continue;
      const bool plain = stem.empty() || is_node_key(stem);
      return Ends{source, static_cast<std::size_t>(twin - keys.begin()),
                  plain ? words.sign : HeaderSign::weak};
    }
  }
  return std::nullopt;
}

}  // namespace

int weight_rank(std::string_view key) {
  if (is_among(key, {"weight", "weights", "edgeweight", "combinedscore"})) return 2;
  return key.starts_with("weight") || key.ends_with("weight") ||
         is_among(key, {"w", "wt", "value", "score", "strength", "count", "syncount", "frequency",
                        "freq", "rating", "similarity", "confidence", "gewicht", "poids", "peso",
                        "权重"});
}

bool is_attribute_key(std::string_view key) {
  return is_among(key, {"", "id", "edgeid", "index", "idx", "key", "type", "label", "relation",
                        "interaction", "time", "timestamp", "date", "year"}) ||
         key.starts_with("unnamed");
}

std::optional<Ends> find_named_ends(ColumnKeys keys) {
  const auto bare = find_twins(keys, [](std::string_view stem, const EndWords& words) {
    return stem.empty() && !is_among(words.source, {"one", "1", "a"});
  });
  if (bare && bare->sign == HeaderSign::strong) return bare;
  if (const auto ends = find_twins(
          keys, [](std::string_view stem, const EndWords&) { return is_node_key(stem); }))
    return ends;
  if (bare) return bare;
  return find_twins(keys, [](std::string_view stem, const EndWords& words) {
    return words.sign == HeaderSign::strong && !is_attribute_key(stem);
  });
}

HeaderSign edge_header_sign(ColumnKeys keys, const ReadOptions& options) {
  if (const auto ends = find_named_ends(keys)) {
    const bool weighted = keys.size() > 2 && std::ranges::any_of(keys, weight_rank);
    return weighted ? HeaderSign::strong : ends->sign;
  }
  if (mentions_any(keys, {options.source_column, options.target_column, options.weight_column})) {
    return HeaderSign::weak;
  }
  const bool nouns = keys.size() > 1 && is_node_key(keys[0]) && is_node_key(keys[1]);
  return nouns ? HeaderSign::weak : HeaderSign::none;
}

}  // namespace advgpu
