#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "advgpu/ranking.hpp"

namespace advgpu::links {

/// Keeps the `count` links with the highest scores, and ranks them. Ties go to the lower nodes.
inline void keep_best_links(std::vector<RankedLink>& links, std::size_t count) {
  const auto is_better = [](const RankedLink& a, const RankedLink& b) {
    return std::tie(b.score, a.node, a.neighbor) < std::tie(a.score, b.node, b.neighbor);
  };
  if (count < links.size()) {
    std::ranges::nth_element(links, links.begin() + static_cast<std::ptrdiff_t>(count), is_better);
    links.resize(count);
  }
  std::ranges::sort(links, is_better);
  for (std::size_t i = 0; i < links.size(); ++i) links[i].rank = static_cast<std::uint32_t>(i + 1);
}

/// Returns links from `node` to `others`, without ranks. The link to others[i] scores
/// `score_at(i)`.
template <typename Score>
std::vector<RankedLink> links_to(NodeId node, std::span<const NodeId> others,
                                 const Score& score_at) {
  std::vector<RankedLink> links(others.size());
  for (std::size_t i = 0; i < others.size(); ++i) links[i] = {node, 0, others[i], score_at(i)};
  return links;
}

}  // namespace advgpu::links
