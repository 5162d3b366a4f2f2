// Binary searches of many rows at once. One search is a chain of cache misses, so each pass takes
// one step of every search, and prefetches what its next step will read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "kernels/math/csr.hpp"

namespace advgpu::kernels::cpu {

template <std::size_t kCapacity>
class RowSearches {
 public:
  /// If `wanted`, run() will set `*edge` to graph.find(row, node). The row must have an edge.
  void add_if(bool wanted, const GraphRef& graph, Row row, Node node, std::uint64_t* edge) {
    const Node* const first = graph.neighbors + row.begin;
    ranges_[count_] = {first, row.degree, node};
    answers_[count_] = {graph.neighbors, edge};
    count_ += wanted ? 1 : 0;
  }

  void run() {
    std::array<Range*, kCapacity> long_ranges;
    std::size_t left = 0;
    const auto keep_if_long = [&](Range* range) {
      prefetch(range->middle());
      long_ranges[left] = range;
      left += range->size > 1 << kLastSteps ? 1 : 0;
    };
    const std::size_t count = std::exchange(count_, 0);
    for (std::size_t i = 0; i < count; ++i) keep_if_long(&ranges_[i]);
    while (left > 0) {
      for (Range* const range : std::span(long_ranges.data(), std::exchange(left, 0))) {
        range->halve();
        keep_if_long(range);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      Range range = ranges_[i];
      for (int step = 0; step < kLastSteps; ++step) range.halve();
      const auto edge = static_cast<std::uint64_t>(range.first - answers_[i].neighbors);
      *answers_[i].edge = *range.first == range.node ? edge : kNoEdge;
    }
  }

 private:
  /// These steps stay within about one cache line, so they need no passes.
  static constexpr int kLastSteps = 4;

  /// The part of a row that has the node, if the row has it.
  struct Range {
    const Node* first;
    std::uint32_t size;
    Node node;

    const Node* middle() const { return first + size / 2; }

    void halve() {
      first += size / 2 & -static_cast<std::uint32_t>(*middle() <= node);
      size -= size / 2;
    }
  };

  struct Answer {
    const Node* neighbors;
    std::uint64_t* edge;
  };

  std::array<Range, kCapacity> ranges_;
  std::array<Answer, kCapacity> answers_;
  std::size_t count_ = 0;
};

}  // namespace advgpu::kernels::cpu
