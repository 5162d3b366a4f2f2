// Collects named edges in parallel, then numbers the nodes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "advgpu/graph.hpp"
#include "advgpu/sides.hpp"
#include "host/src/graph/name_index.hpp"
#include "host/src/text.hpp"

namespace advgpu {

/// What Graph's constructor takes.
struct EdgeRecords {
  Names names;
  std::vector<Edge> edges;
  std::vector<float> weights;
  std::uint64_t empty_rows = 0;  ///< The rows that were left out for having neither node.
};

/// The edges in one run, which is the stretch of a file that one thread reads. Until join(), a
/// token stands for each node. If the node's name is a small integer, the token is that integer,
/// which needs no hashing. Otherwise it is the name's number among this run's names.
class EdgeRun {
 public:
  static constexpr NodeId kNamed = 0x80000000;  ///< Marks a token that is no integer.

  EdgeRun() = default;
  /// Integers below `integer_limit` are small. It is the same for all the runs of a file.
  EdgeRun(std::size_t integer_limit, std::size_t expected_edges);
  /// For a matrix: the `count` integers from `first` are all nodes, and each is its own token.
  static EdgeRun numbered(NodeId first, std::size_t count, std::size_t expected_edges);

  /// Returns kNoNode unless the name is a small integer.
  NodeId integer_token(std::string_view name) {
    if (name.empty() || name.size() > 9 || (name[0] == '0' && name.size() > 1)) return kNoNode;
    NodeId value = 0;
    for (const char digit : name) {
      if (!is_digit(digit)) return kNoNode;
      value = value * 10 + (digit - '0');
    }
    if (value >= integer_limit_) return kNoNode;
    integer_end_ = std::max(integer_end_, value + 1);
    return value;
  }
  /// Pass each token on to add() or mention(), before the next end_row().
  NodeId token(std::string_view name) {
    if (const NodeId value = integer_token(name); value != kNoNode) return value;
    pending_.push_back(name);
    return kNamed | static_cast<NodeId>(pending_.size() - 1);
  }
  /// Lets the run look up the names that it has gathered.
  void end_row() {
    if (pending_.size() >= kBatch) settle();
  }

  /// Among weighted edges, one without a weight weighs 1.
  void add(Edge edge, std::optional<float> weight = std::nullopt) {
    if (weight) {
      if (weights_.size() != edges_.size() || weights_.empty()) pad_weights();
      weights_.push_back(*weight);
    }
    edges_.push_back(edge);
  }
  /// For a reader that makes its own tokens of small integers, all below `end`.
  void cover_integers(NodeId end) { integer_end_ = std::max(integer_end_, end); }
  std::size_t integer_limit() const { return integer_limit_; }

  /// Keeps a node that may have no edge.
  void mention(NodeId node) {
    edges_.push_back({node, kNoNode});
    has_mentions_ = true;
  }

  std::uint64_t empty_rows = 0;

 private:
  friend class RunJoiner;
  static constexpr std::size_t kBatch = 1024;

  void settle();
  void pad_weights();

  std::size_t integer_limit_ = 0;
  NodeId integer_end_ = 0;
  NodeId declared_begin_ = kNoNode;
  NameIndex names_;
  Names pending_;  ///< What the tokens of the edges from `settled_` on stand for.
  std::size_t settled_ = 0;
  std::vector<Edge> edges_;
  std::vector<float> weights_;
  bool has_mentions_ = false;
};

/// Numbers the nodes by value if all names are integers, else by first mention.
EdgeRecords join(std::vector<EdgeRun> runs, int threads);

/// Whether some node is both a source and a target.
bool ids_overlap(const EdgeRecords& records);

/// Puts the sources on one side and the targets on the other, in order of first mention. The first
/// `rows` nodes are sources and the first `columns` are targets, even if they have no edge.
void separate_sides(EdgeRecords& records, Side sources, std::size_t rows, std::size_t columns);

/// Adds the names that the graph lacks, and numbers the nodes again as join() does.
Graph with_more_nodes(const Graph& graph, const Names& more, unsigned threads);

}  // namespace advgpu
