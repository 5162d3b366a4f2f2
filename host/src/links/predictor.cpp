// The predictor's queries.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <mutex>

#include "advgpu/errors.hpp"
#include "advgpu/predict.hpp"
#include "host/src/checks.hpp"
#include "host/src/links/best_links.hpp"
#include "host/src/links/fit.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu {

struct LinkPredictor::Fitted : links::Fit {
  using Fit::Fit;

  void require_node(NodeId node) const {
    if (node >= topology.nodes()) throw InputError(fmt::format("the graph has no node {}", node));
  }

  /// Returns the node's candidates for a list of k, with scores but without ranks.
  std::vector<RankedLink> score_candidates(links::Survey& survey, NodeId node,
                                           std::uint32_t k) const {
    survey.visit(node);
    const std::span<const NodeId> candidates = survey.find_candidates(k);
    const std::vector<float> scores = ranker.score(survey.measure(candidates));
    return links::links_to(node, candidates, [&](std::size_t i) { return scores[i]; });
  }

  /// Calls `work(survey, index)` for each index below `count`, while the caller hears the progress.
  template <typename Work>
  void survey_each(std::size_t count, const ProgressCallback& progress, const Work& work) const {
    WorkMeter meter(count);
    meter.watch(progress, [&] {
      surveys.for_each(count, [&](links::Survey& survey, std::size_t index) {
        work(survey, index);
        meter.add(1);
      });
      return count;
    });
  }
};

LinkPredictor::LinkPredictor(Context& context, const Graph& graph,
                             const PredictorOptions& options) {
  constexpr std::uint64_t kBytesOfANode = 2048;
  constexpr std::uint64_t kBytesOfAnEdge = 96;
  require_range("k", options.k, 1, kMaxNewLinks);
  if (graph.edge_count() == 0) throw InputError("the graph has no edges to predict others from");
  require_host_memory(kBytesOfANode * graph.node_count() + kBytesOfAnEdge * graph.edge_count(),
                      "predicting links");
  report_progress(options.progress, 0, 1);
  fitted_ = std::make_unique<Fitted>(context, links::edges_of(graph), options);
  report_progress(options.progress, 1, 1);
}

LinkPredictor::LinkPredictor(LinkPredictor&&) noexcept = default;
LinkPredictor& LinkPredictor::operator=(LinkPredictor&&) noexcept = default;
LinkPredictor::~LinkPredictor() = default;

const std::optional<HeldOutRecall>& LinkPredictor::held_out() const { return fitted_->held_out; }

std::string LinkPredictor::feature_summary() const {
  return fitted_->content ? fitted_->content->summary : "";
}

std::vector<std::string> LinkPredictor::ignored_columns() const {
  return fitted_->content ? fitted_->content->ignored_columns : std::vector<std::string>();
}

std::vector<RankedLink> LinkPredictor::rank(const RankOptions& options) const {
  require_range("k", options.k, 1, kMaxNewLinks);
  if (options.nodes) {
    for (const NodeId node : *options.nodes) fitted_->require_node(node);
  }
  const std::size_t count = options.nodes ? options.nodes->size() : fitted_->topology.nodes();
  require_host_memory(count * options.k * sizeof(RankedLink), "the ranking");
  std::vector<RankedLink> found(count * options.k);
  fitted_->survey_each(count, options.progress, [&](links::Survey& survey, std::size_t index) {
    const NodeId node = options.nodes ? (*options.nodes)[index] : static_cast<NodeId>(index);
    std::vector<RankedLink> own = fitted_->score_candidates(survey, node, options.k);
    links::keep_best_links(own, options.k);
    std::ranges::copy(own, &found[index * options.k]);
  });
  std::erase_if(found, [](const RankedLink& link) { return link.rank == 0; });
  return found;
}

std::vector<RankedLink> LinkPredictor::top(std::size_t count,
                                           const ProgressCallback& progress) const {
  const links::Topology& topology = fitted_->topology;
  require_range("count", count, 1, kMaxNodes);
  // A link may be found from both of its ends, and the mean of the two scores may reorder it.
  const std::size_t finds = 4 * count;
  const auto k = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(finds / topology.nodes() + 1, 32, kMaxNewLinks));
  std::vector<RankedLink> found;
  std::mutex mutex;
  float lowest_kept = kLowestLinkScore;
  const auto collect = [&](links::Survey& survey, std::size_t index) {
    const std::vector<RankedLink> own =
        fitted_->score_candidates(survey, static_cast<NodeId>(index), k);
    const std::scoped_lock lock(mutex);
    std::ranges::copy_if(own, std::back_inserter(found),
                         [&](const RankedLink& link) { return link.score >= lowest_kept; });
    if (found.size() < 2 * finds) return;
    links::keep_best_links(found, finds);
    lowest_kept = found.back().score;
  };
  fitted_->survey_each(topology.nodes(), links::part_of(progress, 0, 0.8), collect);
  links::keep_best_links(found, finds);

  std::vector<Edge> pairs;
  for (const auto& [node, rank, other, score] : found) {
    const bool backward = topology.sides.empty() ? other < node : topology.is_right(node);
    pairs.push_back(backward && !topology.directed ? Edge{other, node} : Edge{node, other});
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  const std::vector<float> scores = score(pairs, links::part_of(progress, 0.8, 1));
  found.resize(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    found[i] = {pairs[i].source, 0, pairs[i].target, scores[i]};
  }
  links::keep_best_links(found, count);
  return found;
}

std::vector<float> LinkPredictor::score(std::span<const Edge> pairs,
                                        const ProgressCallback& progress) const {
  const links::Topology& topology = fitted_->topology;
  // Each node is visited once, for all the pairs that it is in.
  struct Question {
    Edge pair;
    std::size_t place;
  };
  const std::size_t ends = topology.directed ? 1 : 2;
  std::vector<Question> questions;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto [source, target] = pairs[i];
    fitted_->require_node(std::max(source, target));
    if (!topology.can_link(source, target)) continue;
    questions.push_back({{source, target}, i * ends});
    if (!topology.directed) questions.push_back({{target, source}, i * ends + 1});
  }
  std::ranges::sort(questions, {}, &Question::pair);
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (i == 0 || questions[i].pair.source != questions[i - 1].pair.source) starts.push_back(i);
  }
  starts.push_back(questions.size());

  std::vector<float> answers(pairs.size() * ends, kLowestLinkScore);
  fitted_->survey_each(starts.size() - 1, progress, [&](links::Survey& survey, std::size_t index) {
    const auto own = std::span(questions).first(starts[index + 1]).subspan(starts[index]);
    std::vector<NodeId> others;
    for (const Question& question : own) others.push_back(question.pair.target);
    survey.visit(own[0].pair.source);
    const std::vector<float> scores = fitted_->ranker.score(survey.measure(others));
    for (std::size_t i = 0; i < own.size(); ++i) answers[own[i].place] = scores[i];
  });
  std::vector<float> scores(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    scores[i] = (answers[i * ends] + answers[i * ends + ends - 1]) / 2;
  }
  return scores;
}

}  // namespace advgpu
