#include "host/src/graph/edge_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/graph/vector_clones.hpp"

namespace advgpu {

/// 32 consecutive integers: which of them are nodes, and how many nodes come before.
struct IntegerWord {
  std::uint32_t present = 0;
  NodeId before = 0;
};

namespace {

/// The AVX2 clone of this function can count bits in one instruction.
ADVGPU_VECTOR_CLONES void replace_tokens(std::span<Edge> edges, const IntegerWord* words,
                                         const NodeId* named) {
  const auto node = [=](NodeId token) -> NodeId {
    if (token >= EdgeRun::kNamed)
      return token == kNoNode ? kNoNode : named[token - EdgeRun::kNamed];
    const IntegerWord word = words[token / 32];
    return word.before + std::popcount(word.present & ((1U << token % 32) - 1));
  };
  for (Edge& edge : edges) edge = {node(edge.source), node(edge.target)};
}

}  // namespace

EdgeRun::EdgeRun(std::size_t integer_limit, std::size_t expected_edges)
    : integer_limit_(integer_limit) {
  reserve_huge(edges_, expected_edges);
}

void EdgeRun::pad_weights() {
  if (weights_.empty()) reserve_huge(weights_, edges_.capacity());
  weights_.resize(edges_.size(), 1);
}

void EdgeRun::settle() {
  if (pending_.size() == 0) return;
  const std::vector<NodeId> ids = names_.insert_all(std::exchange(pending_, {}));
  for (; settled_ < edges_.size(); ++settled_) {
    for (NodeId* token : {&edges_[settled_].source, &edges_[settled_].target}) {
      if (*token >= kNamed && *token != kNoNode) *token = kNamed | ids[*token - kNamed];
    }
  }
}

EdgeRun EdgeRun::numbered(NodeId first, std::size_t count, std::size_t expected_edges) {
  EdgeRun run(0, expected_edges);
  run.declared_begin_ = first;
  run.integer_end_ = static_cast<NodeId>(first + count);
  return run;
}

/// Joins the runs of a file. It first numbers the nodes alike in all runs: the small integers in
/// order, and then the other names. If there are other names, it then renumbers into the final
/// order.
class RunJoiner {
 public:
  RunJoiner(std::vector<EdgeRun> runs, int threads)
      : runs_(std::move(runs)), threads_(threads), shared_ids_(runs_.size()) {}

  EdgeRecords join() {
    NodeId integer_end = 0;
    for (const EdgeRun& run : runs_) {
      integer_end = std::max(integer_end, run.integer_end_);
      all_.empty_rows += run.empty_rows;
    }
    number_integers(integer_end);
    const std::size_t integers = all_.names.size();
    number_names();
    const bool has_mentions = std::ranges::any_of(runs_, &EdgeRun::has_mentions_);
    concatenate(all_.names.size() == integers && integers == integer_end);
    if (all_.names.size() > integers) {
      const auto order = numeric_order(all_.names);
      // One run has numbered its names by first mention already.
      if (order || integers > 0 || runs_.size() > 1) renumber(order ? *order : mention_order());
    }
    if (has_mentions) drop_mentions();
    return std::move(all_);
  }

 private:
  void number_integers(NodeId end) {
    words_.resize(end / 32 + 1);
    for (NodeId token = runs_[0].declared_begin_; token < end; ++token) {
      words_[token / 32].present |= 1U << token % 32;
    }
    parallel_tasks(end == 0 ? 0 : runs_.size(), threads_, [&](std::size_t index) {
      const auto mark = [words = words_.data()](NodeId token) {
        if (token >= EdgeRun::kNamed) return;
        const std::atomic_ref present(words[token / 32].present);
        const std::uint32_t bit = 1U << token % 32;
        if ((present.load(std::memory_order_relaxed) & bit) == 0) present |= bit;
      };
      for (const Edge edge : runs_[index].edges_) {
        mark(edge.source);
        mark(edge.target);
      }
    });
    for (std::size_t index = 0; index < words_.size(); ++index) {
      words_[index].before = static_cast<NodeId>(all_.names.size());
      for (std::uint32_t left = words_[index].present; left != 0; left &= left - 1) {
        const fmt::format_int digits(index * 32 + std::countr_zero(left));
        all_.names.push_back({digits.data(), digits.size()});
      }
    }
  }

  void number_names() {
    parallel_tasks(runs_.size(), threads_, [&](std::size_t run) {
      runs_[run].settle();
      shared_ids_[run].resize(runs_[run].names_.size());
    });
    if (runs_.size() > 1) {
      merge_names();
    } else {
      std::iota(shared_ids_[0].begin(), shared_ids_[0].end(), all_.names.size());
      append_names(runs_[0].names_.names());
    }
    if (all_.names.size() > kMaxNodes) {
      throw InputError(fmt::format("more than {} nodes", kMaxNodes));
    }
  }

  void append_names(const Names& names) {
    for (NodeId id = 0; id < names.size(); ++id) all_.names.push_back(names[id]);
  }

  /// Each thread merges, from all the runs, the names whose hashes fall in its share.
  void merge_names() {
    const std::size_t shares = runs_.size();
    const auto share_of = [&](std::uint32_t hash) { return hash * std::uint64_t{shares} >> 32; };
    std::vector<std::vector<std::uint32_t>> hashes(shares);
    parallel_tasks(shares, threads_, [&](std::size_t run) {
      const Names& names = runs_[run].names_.names();
      for (NodeId id = 0; id < names.size(); ++id) {
        hashes[run].push_back(static_cast<std::uint32_t>(std::hash<std::string_view>{}(names[id])));
      }
    });
    std::vector<NameIndex> merged(shares);
    parallel_tasks(shares, threads_, [&](std::size_t share) {
      NameIndex index;
      for (std::size_t run = 0; run < shares; ++run) {
        Names batch;
        std::vector<NodeId> own;
        for (NodeId id = 0; id < hashes[run].size(); ++id) {
          if (share_of(hashes[run][id]) != share) continue;
          batch.push_back(runs_[run].names_.names()[id]);
          own.push_back(id);
        }
        const std::vector<NodeId> ids = index.insert_all(batch);
        for (std::size_t at = 0; at < own.size(); ++at) shared_ids_[run][own[at]] = ids[at];
      }
      merged[share] = std::move(index);
    });
    std::vector<NodeId> firsts;
    for (const NameIndex& index : merged) {
      firsts.push_back(static_cast<NodeId>(all_.names.size()));
      append_names(index.names());
    }
    parallel_tasks(shares, threads_, [&](std::size_t run) {
      for (NodeId id = 0; id < hashes[run].size(); ++id) {
        shared_ids_[run][id] += firsts[share_of(hashes[run][id])];
      }
    });
  }

  /// Frees each run as it goes, so that the edges are never all held twice.
  void concatenate(bool tokens_are_ids) {
    parallel_tasks(tokens_are_ids ? 0 : runs_.size(), threads_, [&](std::size_t run) {
      replace_tokens(runs_[run].edges_, words_.data(), shared_ids_[run].data());
    });
    const bool weighted =
        std::ranges::any_of(runs_, [](auto& run) { return !run.weights_.empty(); });
    std::size_t count = 0;
    for (const EdgeRun& run : runs_) count += run.edges_.size();
    // The first run's block may have room for all.
    all_.edges = std::exchange(runs_[0].edges_, {});
    all_.weights = std::exchange(runs_[0].weights_, {});
    reserve_huge(all_.edges, count);
    reserve_huge(all_.weights, weighted ? count : 0);
    for (EdgeRun& run : runs_) {
      all_.edges.insert(all_.edges.end(), run.edges_.begin(), run.edges_.end());
      all_.weights.insert(all_.weights.end(), run.weights_.begin(), run.weights_.end());
      if (weighted) all_.weights.resize(all_.edges.size(), 1);
      run = {};
    }
  }

  std::vector<NodeId> mention_order() const {
    std::vector<NodeId> order;
    std::vector<bool> seen(all_.names.size());
    for (auto edge = all_.edges.begin(); order.size() < seen.size(); ++edge) {
      for (const NodeId node : {edge->source, edge->target}) {
        if (node == kNoNode || seen[node]) continue;
        seen[node] = true;
        order.push_back(node);
      }
    }
    return order;
  }

  void renumber(const std::vector<NodeId>& order) {
    const std::vector<NodeId> places = reorder_names(all_.names, order);
    parallel_tasks(runs_.size(), threads_, [&](std::size_t part) {
      const auto start = [&](std::size_t index) {
        return all_.edges.data() + all_.edges.size() * index / runs_.size();
      };
      for (Edge& edge : std::span(start(part), start(part + 1))) {
        edge = {places[edge.source], edge.target == kNoNode ? kNoNode : places[edge.target]};
      }
    });
  }

  void drop_mentions() {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < all_.weights.size(); ++index) {
      if (all_.edges[index].target != kNoNode) all_.weights[kept++] = all_.weights[index];
    }
    all_.weights.resize(kept);
    std::erase_if(all_.edges, [](Edge edge) { return edge.target == kNoNode; });
  }

  std::vector<EdgeRun> runs_;
  int threads_;
  std::vector<IntegerWord> words_;
  std::vector<std::vector<NodeId>> shared_ids_;  ///< For each run's names.
  EdgeRecords all_;
};

EdgeRecords join(std::vector<EdgeRun> runs, int threads) {
  return RunJoiner(std::move(runs), threads).join();
}

bool ids_overlap(const EdgeRecords& records) {
  std::vector<bool> is_source(records.names.size());
  for (const Edge edge : records.edges) is_source[edge.source] = true;
  return std::ranges::any_of(records.edges,
                             [&](Edge edge) -> bool { return is_source[edge.target]; });
}

void separate_sides(EdgeRecords& records, Side sources, std::size_t rows, std::size_t columns) {
  const Names plain = std::exchange(records.names, {});
  std::vector<Edge> places(plain.size(), {kNoNode, kNoNode});
  const auto place = [&](NodeId node, bool source) {
    NodeId& id = source ? places[node].source : places[node].target;
    if (id != kNoNode) return id;
    records.names.push_back(
        sided_name(source == (sources == Side::left) ? Side::left : Side::right, plain[node]));
    return id = static_cast<NodeId>(records.names.size() - 1);
  };
  for (NodeId node = 0; node < rows; ++node) place(node, true);
  for (NodeId node = 0; node < columns; ++node) place(node, false);
  for (Edge& edge : records.edges) edge = {place(edge.source, true), place(edge.target, false)};
  for (NodeId node = 0; node < plain.size(); ++node) {
    if (places[node].target == kNoNode) place(node, true);
  }
}

Graph with_more_nodes(const Graph& graph, const Names& more, unsigned threads) {
  NameIndex all(graph.names());
  for (std::size_t row = 0; row < more.size(); ++row) all.insert(more[row]);
  Names names = all.names();
  const std::vector<NodeId> places = sort_integer_names(names);
  std::vector<Edge> edges;
  edges.reserve(graph.neighbors().size());
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (const NodeId other : graph.neighbors(node)) edges.push_back({places[node], places[other]});
  }
  return {
      std::move(names), edges, graph.weights(), {.directed = graph.directed(), .threads = threads}};
}

}  // namespace advgpu
