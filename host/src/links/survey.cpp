#include "host/src/links/survey.hpp"

#include <algorithm>
#include <cmath>

namespace advgpu::links {
namespace {

/// An estimate of an entry of the adjacency matrix may be negative, and small ones matter.
float signed_log(float estimate) {
  return std::copysign(std::log(1 + 50 * std::abs(estimate)), estimate);
}

void prefetch_row(std::span<const float> row) {
  constexpr std::size_t kLineFloats = 16;
  for (std::size_t i = 0; i < row.size(); i += kLineFloats) __builtin_prefetch(&row[i]);
  __builtin_prefetch(&row.back());
}

float log_two_steps(const Paths& paths) { return std::log(paths.two + 0.01F); }
float log_three_steps(const Paths& paths) { return std::log(paths.three + 0.001F); }

}  // namespace

Survey::Survey(const Evidence& evidence)
    : evidence_(evidence),
      paths_(evidence.topology.steps),
      marks_(evidence.topology.nodes()),
      words_(evidence.content != nullptr ? evidence.content->words.columns : 0) {
  if (evidence.topology.directed) forward_paths_.emplace(evidence.topology.forward_steps);
}

/// Calls `visit(word, part)` for each entry in the rows of the node and of its neighbours.
template <typename Visit>
void Survey::each_word(const Visit& visit) {
  if (evidence_.content == nullptr) return;
  const SparseMatrix& rows = evidence_.content->words;
  each_in_row(rows, node_,
              [&](std::uint32_t word, float value) { visit(words_[word], {.own = value}); });
  each_in_row(evidence_.topology.steps, node_, [&](NodeId neighbor, float chance) {
    each_in_row(rows, neighbor, [&](std::uint32_t word, float value) {
      visit(words_[word], {.mean = chance * value, .heaviest = value});
    });
  });
}

void Survey::visit(NodeId node) {
  const Topology& topology = evidence_.topology;
  for (const NodeId other : row_indices(topology.steps, node_)) marks_[other] = 0;
  for (const NodeId other : candidates_) marks_[other] = 0;
  candidates_.clear();
  each_word([](Word& word, Word /*part*/) { word = {}; });

  node_ = node;
  for (const NodeId other : row_indices(topology.steps, node)) marks_[other] = kNeighbor;
  for (const NodeId other : topology.targets(node)) marks_[other] |= kLinked;
  each_word([](Word& word, Word part) {
    word = {word.own + part.own, word.mean + part.mean, std::max(word.heaviest, part.heaviest)};
  });
  paths_.count_from(node);
  if (forward_paths_) forward_paths_->count_from(node);
}

float Survey::uncounted_chance() const {
  const Topology& topology = evidence_.topology;
  // Only walks of three steps reach the other side, which has half of the edges' ends.
  const bool sided = !topology.sides.empty();
  double uncounted = (sided ? 1.0 : 2.0) * row_size(topology.steps, node_);
  for (const NodeId other : paths_.reached()) {
    uncounted -= sided ? paths_.to(other).three : paths_.to(other).chance();
  }
  const double ends = static_cast<double>(topology.steps.indices.size()) / (sided ? 2 : 1);
  return static_cast<float>(std::max(uncounted, 0.0) / ends);
}

void Survey::propose(NodeId other) {
  if (other == kNoNode || is_candidate(other) || !is_open(other)) return;
  marks_[other] |= kCandidate;
  candidates_.push_back(other);
}

void Survey::propose_by_paths(const PathCounter& paths, std::size_t count) {
  bids_.resize(paths.reached().size());
  std::size_t bidders = 0;
  for (const NodeId other : paths.reached()) {
    bids_[bidders] = {other, paths.to(other).chance(), 1};
    bidders += is_open(other) ? 1 : 0;
  }
  bids_.resize(bidders);
  keep_best_bids(bids_, count);
  for (const Bid& bid : bids_) propose(bid.node);
}

std::span<const NodeId> Survey::find_candidates(std::uint32_t k) {
  const Topology& topology = evidence_.topology;
  const std::span<const NodeId> neighbors = row_indices(topology.steps, node_);
  // Short lists share their candidates, so that each is the start of the longer ones.
  const std::size_t length = std::max(k, 32U);
  const std::size_t by_paths = 3 * length + std::min<std::size_t>(neighbors.size(), 256);
  propose_by_paths(paths_, by_paths);
  if (forward_paths_) {
    propose_by_paths(*forward_paths_, length);
    // An edge that comes in may be answered.
    for (const NodeId other : neighbors) propose(other);
  }
  for (const Matrix<NodeId>& near : evidence_.embeddings.near_nodes) {
    for (const NodeId other : near.row(node_)) propose(other);
  }
  std::size_t popular = 0;
  for (const NodeId other : topology.popular_for(node_)) {
    propose(other);
    if (is_open(other) && ++popular == length) break;
  }
  return candidates_;
}

std::span<const Signals> Survey::measure(std::span<const NodeId> others) {
  signals_.assign(others.size(), {});
  measure_structure(others);
  measure_vectors(others);
  if (forward_paths_) measure_directions(*forward_paths_, others);
  if (evidence_.content != nullptr) measure_content(others);
  return signals_;
}

void Survey::measure_structure(std::span<const NodeId> others) {
  const Topology& topology = evidence_.topology;
  const float votes = paths_.total_votes() + 1e-9F;
  const float log_votes = std::log(votes + 1e-4F);
  const NodeTraits& own = topology.traits[node_];

  for (std::size_t i = 0; i < others.size(); ++i) {
    const Paths& paths = paths_.to(others[i]);
    const NodeTraits& traits = topology.traits[others[i]];
    Signals& signals = signals_[i];
    signals[kTwoSteps] = log_two_steps(paths);
    signals[kThreeSteps] = log_three_steps(paths);
    signals[kTwoOrThreeSteps] = std::log(paths.chance() + 0.001F);
    signals[kSharedNeighbors] = std::log(paths.shared + 1);
    signals[kShareOfVotes] = std::log(paths.votes / votes + 0.01F);
    signals[kOtherDegree] = traits.log_degree;
    signals[kOtherMeanWeight] = traits.log_mean_weight;
    signals[kOtherNeighborsDegree] = traits.neighbors_log_degree;
    signals[kOtherClustering] = traits.log_clustering;
    signals[kDegreeProduct] = own.log_degree * traits.log_degree;
    signals[kOwnDegree] = own.log_degree;
    signals[kOwnSide] = topology.is_right(node_) ? 1 : 0;
    signals[kOwnVotes] = log_votes;
    signals[kOwnNeighborsDegree] = own.neighbors_log_degree;
    signals[kOwnClustering] = own.log_clustering;
  }
}

void Survey::measure_vectors(std::span<const NodeId> others) {
  const Embeddings& tables = evidence_.embeddings;
  const std::span<const float> own = tables.source_factors.row(node_);
  for (std::size_t i = 0; i < others.size(); ++i) {
    const NodeId ahead = others[std::min(i + 4, others.size() - 1)];
    for (const Matrix<float>* table :
         {&tables.target_factors, &tables.smoothed, &tables.contexts}) {
      prefetch_row(table->row(ahead));
    }
    const NodeId other = others[i];
    Signals& signals = signals_[i];
    const std::span<const float> factors = tables.target_factors.row(other);
    signals[kCoarseEstimate] = signed_log(dot(own.first(kCoarseFactors), factors));
    signals[kFineEstimate] = signed_log(dot(own, factors));
    signals[kSmoothedCosine] = dot(tables.smoothed.row(node_), tables.smoothed.row(other));
    signals[kSkipGramProduct] = dot(tables.targets.row(node_), tables.contexts.row(other));
  }
}

void Survey::measure_directions(const PathCounter& forward, std::span<const NodeId> others) {
  const std::vector<NodeTraits>& traits = evidence_.topology.traits;
  for (std::size_t i = 0; i < others.size(); ++i) {
    const NodeId other = others[i];
    Signals& signals = signals_[i];
    signals[kReverseEdge] = (marks_[other] & kNeighbor) != 0 ? 1 : 0;
    signals[kTwoStepsForward] = log_two_steps(forward.to(other));
    signals[kThreeStepsForward] = log_three_steps(forward.to(other));
    signals[kOtherInDegree] = traits[other].log_in_degree;
    signals[kOtherOutDegree] = traits[other].log_out_degree;
    signals[kOwnOutDegree] = traits[node_].log_out_degree;
  }
}

void Survey::measure_content(std::span<const NodeId> others) {
  const Embeddings& tables = evidence_.embeddings;
  const Content& content = *evidence_.content;
  for (std::size_t i = 0; i < others.size(); ++i) {
    const NodeId other = others[i];
    const auto cosine = [&](const Matrix<float>& rows) {
      return dot(rows.row(node_), rows.row(other));
    };
    Word sum;
    each_in_row(content.words, other, [&](std::uint32_t word, float value) {
      sum.own += words_[word].own * value;
      sum.mean += words_[word].mean * value;
      sum.heaviest += words_[word].heaviest * value;
    });
    Signals& signals = signals_[i];
    signals[kEncodedCosine] = cosine(tables.encoded);
    signals[kEncodedProduct] =
        signals[kEncodedCosine] * tables.encoded_lengths[node_] * tables.encoded_lengths[other];
    signals[kWordCosine] = sum.own;
    signals[kNeighborsWords] = sum.mean;
    signals[kNeighborsHeaviestWords] = sum.heaviest;
    signals[kTopicCosine] = cosine(content.topics);
    signals[kTopicsWithinOne] = cosine(tables.topics_within_one);
    signals[kTopicsWithinTwo] = cosine(tables.topics_within_two);
  }
}

std::unique_ptr<Survey> Surveys::take() const {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return std::make_unique<Survey>(evidence_);
  }
  std::unique_ptr<Survey> survey = std::move(idle_.back());
  idle_.pop_back();
  return survey;
}

}  // namespace advgpu::links
