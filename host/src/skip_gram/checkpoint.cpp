#include "advgpu/checkpoint.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "advgpu/pairs.hpp"
#include "host/src/checks.hpp"
#include "host/src/run/model_file.hpp"
#include "host/src/skip_gram/train.hpp"

namespace advgpu {

struct Checkpoint::Contents {
  explicit Contents(const std::filesystem::path& path)
      : file(path, kSkipGramKind),
        options(options_from<SkipGramOptions>(file.options(values_of(SkipGramOptions())))),
        history(file.history<EpochReport>(kSkipGramMetrics)),
        is_within_epoch(file.fact<std::uint64_t>("step") > 0),
        radius(file.fact<float>("radius")),
        names(file.names()),
        // Only training needs the optimiser's state.
        arrays(file.read_arrays([](std::string_view name) {
          return !name.ends_with("_first_moments") && !name.ends_with("_squares") &&
                 !name.ends_with("_frozen");
        })) {
    try {
      validate(options);
    } catch (const OptionError& error) {
      file.fail(error.marked());
    }
    targets = array<float>("target", options.dim);
    contexts = one_table() ? targets : array<float>("context", options.dim);
    vectors = arrays.contains("vectors") ? array<float>("vectors", options.dim) : targets;
    degree_terms.resize(names.size());
    if (arrays.contains("degrees"))
      set_degree_terms({array<float>("degrees", 1).data, names.size()});
  }

  /// A product estimates the log of how much likelier a pair is than its degrees alone make it. So
  /// the degrees, which the file holds to the power that negatives are drawn by, must be put back.
  void set_degree_terms(std::span<const float> degrees) {
    float least = 1;
    for (const float degree : degrees) least = degree > 0 ? std::min(least, degree) : least;
    // A node without edges counts as somewhat less than the weakest node that has one.
    std::ranges::transform(degrees, degree_terms.begin(), [&](float degree) {
      return degree > 0 ? std::log(degree) : std::log(least) - 1;
    });
  }

  ModelReader file;
  SkipGramOptions options;
  std::vector<EpochReport> history;
  bool is_within_epoch;
  float radius;
  const Names& names;
  std::map<std::string, ModelReader::Stored> arrays;
  MatrixView<const float> targets;
  MatrixView<const float> contexts;
  MatrixView<const float> vectors;
  std::vector<float> degree_terms;  ///< They are 0 if the file has no degrees.

  bool one_table() const { return options.model == Method::line1; }

  template <typename T>
  MatrixView<const T> array(const std::string& name, std::size_t columns) const {
    const auto found = arrays.find(name);
    const auto* const matrix =
        found != arrays.end() ? std::get_if<Matrix<T>>(&found->second) : nullptr;
    if (matrix == nullptr || matrix->rows() != names.size() || matrix->columns() != columns) {
      file.refuse(fmt::format("it has no array {} of the right shape", name));
    }
    return matrix->view();
  }

  void require_node(NodeId node) const {
    if (node >= names.size()) throw InputError(fmt::format("the model has no node {}", node));
  }

  std::vector<Influence> influences(const std::string& side, NodeId node) const {
    const auto neighbors = array<NodeId>(side + "_neighbors", kBasisSize).row(node);
    const auto distances = array<float>(side + "_distances", kBasisSize).row(node);
    const auto pulls = array<float>(side + "_pulls", kBasisSize).row(node);
    const double norm =
        std::sqrt(std::inner_product(pulls.begin(), pulls.end(), pulls.begin(), 0.0));
    const float epsilon = is_within_epoch ? radius : history.back().radius;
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
    : contents_(std::make_unique<Contents>(path)) {}
Checkpoint::Checkpoint(Checkpoint&&) noexcept = default;
Checkpoint& Checkpoint::operator=(Checkpoint&&) noexcept = default;
Checkpoint::~Checkpoint() = default;

const Names& Checkpoint::names() const { return contents_->names; }
const SkipGramOptions& Checkpoint::options() const { return contents_->options; }
const std::vector<EpochReport>& Checkpoint::history() const { return contents_->history; }
MatrixView<const float> Checkpoint::targets() const { return contents_->targets; }
MatrixView<const float> Checkpoint::contexts() const { return contents_->contexts; }

MatrixView<const float> Checkpoint::vectors() const { return contents_->vectors; }

std::vector<float> Checkpoint::score(std::span<const Edge> pairs) const {
  const auto product = [&](NodeId from, NodeId to) {
    const std::span<const float> target = targets().row(from);
    return std::transform_reduce(target.begin(), target.end(), contexts().row(to).begin(), 0.0F);
  };
  std::vector<float> scores;
  scores.reserve(pairs.size());
  for (const auto [from, to] : pairs) {
    contents_->require_node(std::max(from, to));
    scores.push_back((product(from, to) + product(to, from)) / 2 +
                     (contents_->degree_terms[from] + contents_->degree_terms[to]));
  }
  return scores;
}

Explanation Checkpoint::explain(NodeId node) const {
  const Contents& model = *contents_;
  model.require_node(node);
  if (options().adversary != Adversary::iadvt) {
    model.file.refuse(fmt::format("only a model trained with {} has directions to explain",
                                  mention("adversary", "Adversary::iadvt")));
  }
  if (history().size() + (model.is_within_epoch ? 1 : 0) <= options().clean_epochs.value_or(0)) {
    model.file.refuse("the model has had only clean epochs, so it has no perturbation yet");
  }
  return {model.influences("target", node),
          model.one_table() ? std::vector<Influence>() : model.influences("context", node)};
}

}  // namespace advgpu
