#include "advgpu/checkpoint.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "advgpu/pairs.hpp"
#include "host/src/checks.hpp"
#include "host/src/skip_gram/run_record.hpp"

namespace advgpu {

struct Checkpoint::Contents {
  ArchiveReader archive;
  RunRecord run = read_run_record(archive);
  Names names = archive.names();
  bool one_table = run.options.model == Method::line1;
  MatrixView<const float> targets = table("target");
  MatrixView<const float> contexts = table(one_table ? "target" : "context");

  MatrixView<const float> table(const std::string& name) const {
    return archive.array<float>(name, names.size(), run.options.dim);
  }

  void require_node(NodeId node) const {
    if (node >= names.size()) throw InputError(fmt::format("the model has no node {}", node));
  }

  std::vector<Influence> influences(const std::string& side, NodeId node) const {
    const auto neighbors =
        archive.array<NodeId>(side + "_neighbors", names.size(), kBasisSize).row(node);
    const auto distances =
        archive.array<float>(side + "_distances", names.size(), kBasisSize).row(node);
    const auto pulls = archive.array<float>(side + "_pulls", names.size(), kBasisSize).row(node);
    const double norm =
        std::sqrt(std::inner_product(pulls.begin(), pulls.end(), pulls.begin(), 0.0));
    const float epsilon = run.step > 0 ? run.radius : run.history.back().radius;
    std::vector<Influence> found;
    for (std::size_t k = 0; k < kBasisSize && norm > 0; ++k) {
      if (neighbors[k] >= names.size()) continue;
      found.push_back({neighbors[k], static_cast<float>(epsilon * pulls[k] / norm), distances[k]});
    }
    std::ranges::stable_sort(found, std::greater(),
                             [](const Influence& i) { return std::abs(i.weight); });
    return found;
  }
};

Checkpoint::Checkpoint(const std::filesystem::path& path)
    : contents_(new Contents{ArchiveReader(path, kSkipGramKind)}) {}
Checkpoint::Checkpoint(Checkpoint&&) noexcept = default;
Checkpoint& Checkpoint::operator=(Checkpoint&&) noexcept = default;
Checkpoint::~Checkpoint() = default;

const Names& Checkpoint::names() const { return contents_->names; }
const SkipGramOptions& Checkpoint::options() const { return contents_->run.options; }
const std::vector<EpochReport>& Checkpoint::history() const { return contents_->run.history; }
MatrixView<const float> Checkpoint::targets() const { return contents_->targets; }
MatrixView<const float> Checkpoint::contexts() const { return contents_->contexts; }

MatrixView<const float> Checkpoint::vectors() const {
  return contents_->archive.has("vectors") ? contents_->table("vectors") : targets();
}

std::vector<float> Checkpoint::score(std::span<const Edge> pairs) const {
  const auto product = [&](NodeId from, NodeId to) {
    const std::span<const float> target = targets().row(from);
    return std::transform_reduce(target.begin(), target.end(), contexts().row(to).begin(), 0.0F);
  };
  std::vector<float> scores;
  scores.reserve(pairs.size());
  for (const auto [from, to] : pairs) {
    contents_->require_node(std::max(from, to));
    scores.push_back((product(from, to) + product(to, from)) / 2);
  }
  return scores;
}

Explanation Checkpoint::explain(NodeId node) const {
  const Contents& model = *contents_;
  model.require_node(node);
  if (options().adversary != Adversary::iadvt) {
    model.archive.fail("only a model trained with --adversary iadvt has directions to explain");
  }
  if (history().size() + (model.run.step > 0 ? 1 : 0) <= options().clean_epochs.value_or(0)) {
    model.archive.fail("the model has had only clean epochs, so it has no perturbation yet");
  }
  return {model.influences("target", node),
          model.one_table ? std::vector<Influence>() : model.influences("context", node)};
}

}  // namespace advgpu
