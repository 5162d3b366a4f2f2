// Each training option's name, range and help. The checks, the JSON, the command's flags and
// Python's keywords all follow from these rows. Their order is that of the keys in a model file.
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "advgpu/autoencoder.hpp"
#include "advgpu/option_table.hpp"
#include "advgpu/walks.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

template <typename Pointer>
struct MemberTypes;

template <typename Owner, typename T>
struct MemberTypes<T Owner::*> {
  using Options = Owner;
  using Value = T;
};

template <typename Owner, typename T>
struct MemberTypes<std::optional<T> Owner::*> : MemberTypes<T Owner::*> {};

template <auto member>
using MemberValue = typename MemberTypes<decltype(member)>::Value;

/// The alternative of OptionValue that holds a number or a switch.
template <typename T>
using Widened = std::conditional_t<std::is_same_v<T, std::uint32_t>, std::uint64_t, T>;

template <auto member>
constexpr auto bind_member(OptionInfo info) {
  using Options = typename MemberTypes<decltype(member)>::Options;
  using T = MemberValue<member>;
  const auto load = [](const OptionInfo& row,
                       const Options& options) -> std::optional<OptionValue> {
    const std::optional<T> value = options.*member;
    if (!value) return std::nullopt;
    if constexpr (std::is_enum_v<T>) {
      const auto index = static_cast<std::size_t>(*value);
      return index < row.words.size() ? row.words[index] : "an unknown value";
    } else {
      return Widened<T>{*value};
    }
  };
  const auto store = [](const OptionInfo& row, Options& options, const OptionValue& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto word = std::ranges::find(row.words, std::get<std::string_view>(value));
      options.*member = static_cast<T>(word - row.words.begin());
    } else {
      options.*member = static_cast<T>(std::get<Widened<T>>(value));
    }
  };
  info.optional = !std::is_same_v<decltype(member), T Options::*>;
  return Option<Options>{info, load, store};
}

template <auto member>
constexpr auto number_row(std::string_view name, MemberValue<member> low, MemberValue<member> high,
                          std::string_view help) {
  using Wide = Widened<MemberValue<member>>;
  return bind_member<member>({name, help, Wide{low}, Wide{high}});
}

template <auto member>
constexpr auto switch_row(std::string_view name, std::string_view help) {
  return bind_member<member>({name, help, false, true});
}

template <auto member>
constexpr auto word_row(std::string_view name, std::span<const std::string_view> words,
                        std::string_view help) {
  return bind_member<member>({name, help, words.front(), words.back(), words});
}

constexpr std::uint32_t kMaxEpochs = 1'000'000;
constexpr std::uint64_t kMaxSeed = std::numeric_limits<std::uint64_t>::max();

// The two models share these texts, so the command's help gives each of them once.
constexpr auto kModelHelp = "The method to train";
constexpr auto kPresetHelp = "Where the defaults come from: the graph, or the method's paper";
constexpr auto kWeightsHelp =
    "Balanced edge weights keep a heavy edge or hub from taking over (default: balanced, but "
    "as-given in the paper preset)";
constexpr auto kLengthHelp = "The number of nodes in a walk";
constexpr auto kRateHelp = "The learning rate";
constexpr auto kRestartHelp = "The chance at each step that a walk goes back to its start";
constexpr auto kSeedHelp = "The random seed. The same seed gives the same bytes";

using SkipGram = SkipGramOptions;
constexpr std::array kSkipGramTable{
    word_row<&SkipGram::model>("model", kMethodNames, kModelHelp),
    word_row<&SkipGram::adversary>("adversary", kAdversaryNames,
                                   "How the vectors are perturbed during training"),
    word_row<&SkipGram::preset>("preset", kPresetNames, kPresetHelp),
    number_row<&SkipGram::dim>("dim", 1, kMaxDim, "The number of dimensions of a vector"),
    number_row<&SkipGram::epochs>("epochs", 1, kMaxEpochs,
                                  "The number of epochs. Each takes one walk from each node"),
    number_row<&SkipGram::clean_epochs>("clean_epochs", 0, kMaxEpochs - 1,
                                        "How many of the epochs come before the adversary starts"),
    number_row<&SkipGram::window>("window", 1, kMaxWalkLength - 1,
                                  "Nodes up to this many steps apart in a walk make a pair"),
    number_row<&SkipGram::length>("length", 2, kMaxWalkLength, kLengthHelp),
    number_row<&SkipGram::negatives>("negatives", 1, kMaxNegatives,
                                     "The number of random nodes that a pair is contrasted with"),
    number_row<&SkipGram::batch>("batch", 1, 1 << 20,
                                 "The number of tiles (short walks) in a step. With the paper "
                                 "preset, LINE, iadvt or random, it counts pairs of nodes"),
    number_row<&SkipGram::rate>("rate", 1e-9F, kMaxRate, kRateHelp),
    number_row<&SkipGram::lambda>("lambda", 0, kMaxLambda, "The weight of the adversarial loss"),
    number_row<&SkipGram::radius>("radius", 0, 1,
                                  "The perturbation's length, as a share of its vector's length"),
    number_row<&SkipGram::epsilon>("epsilon", 0, kMaxEpsilon,
                                   "The perturbation's absolute length. It replaces the radius "
                                   "with the paper preset, LINE, iadvt or random"),
    number_row<&SkipGram::p>("p", 1e-9F, 1e9F,
                             "Selects node2vec, where a step back has 1/p times its edge's weight"),
    number_row<&SkipGram::q>(
        "q", 1e-9F, 1e9F, "Selects node2vec, where a step outward has 1/q times its edge's weight"),
    switch_row<&SkipGram::plus>("plus", "Use node2vec+, which suits weighted graphs"),
    number_row<&SkipGram::restart>("restart", 0, 0.99F, kRestartHelp),
    number_row<&SkipGram::smoothing>(
        "smoothing", 0, 1, "The share of each final vector that comes from its node's neighbours"),
    word_row<&SkipGram::weights>("weights", kWeightsNames, kWeightsHelp),
    switch_row<&SkipGram::raw>(
        "raw", "Keep the vectors as trained, without smoothing them or scaling them to length 1"),
    number_row<&SkipGram::seed>("seed", 0, kMaxSeed, kSeedHelp),
};

using Gae = AutoencoderOptions;
constexpr std::array kAutoencoderTable{
    word_row<&Gae::model>("model", kAutoencoderNames, kModelHelp),
    word_row<&Gae::preset>("preset", kPresetNames, kPresetHelp),
    word_row<&Gae::decoder>("decoder", kDecoderNames,
                            "Score all pairs of nodes, or a sample (default: exact up to 8192 "
                            "nodes)"),
    word_row<&Gae::weights>("weights", kWeightsNames, kWeightsHelp),
    number_row<&Gae::dim>("dim", 1, kMaxDim,
                          "The number of dimensions (default: 64, or 16 in the paper preset)"),
    number_row<&Gae::hidden>("hidden", 1, kMaxDim,
                             "The width of the hidden layer, which only the paper preset has"),
    number_row<&Gae::epochs>("epochs", 1, kMaxEpochs,
                             "The number of epochs. Each is one step on the whole graph"),
    number_row<&Gae::rate>("rate", 1e-9F, kMaxRate, kRateHelp),
    number_row<&Gae::final_rate>("final_rate", 0, kMaxRate,
                                 "The learning rate at the end. It moves there in a straight line"),
    number_row<&Gae::decay>("decay", 0, 1000, "L2 weight decay"),
    switch_row<&Gae::unit_features>("unit_features", "Scale each node's features to length 1"),
    number_row<&Gae::walks>("walks", 1, kMaxNodes,
                            "The number of walks in an epoch, for the paper preset only"),
    number_row<&Gae::length>("length", 2, 1024, kLengthHelp),
    number_row<&Gae::window>(
        "window", 1, 1024, "The most steps between the nodes of a pair, for the paper preset only"),
    number_row<&Gae::restart>("restart", 0, 0.99F, kRestartHelp),
    number_row<&Gae::lambda>("lambda", 0, 1000, "The weight of the walks' loss"),
    switch_row<&Gae::context_table>(
        "context_table", "Learn a second vector for each node, for when it is a walk's context"),
    number_row<&Gae::patience>(
        "patience", 1, kMaxEpochs,
        "Stop after this many epochs with no better validation AUC, and keep the best epoch"),
    number_row<&Gae::seed>("seed", 0, kMaxSeed, kSeedHelp),
};
static_assert(kExactDecoderNodes == 8192, "The decoder's help gives this number.");

}  // namespace

void OptionInfo::check(const OptionValue& value) const {
  if (value.index() != lowest.index()) throw OptionError(mention(name) + " has another type");
  const auto require = [&]<typename T>(T given) {
    if constexpr (!std::is_same_v<T, std::string_view>) {
      require_range(name, given, std::get<T>(lowest), std::get<T>(highest));
    } else if (std::ranges::find(words, given) == words.end()) {
      throw OptionError(fmt::format("{} cannot be {}; it is one of {}", mention(name),
                                    excerpt(given), fmt::join(words, ", ")));
    }
  };
  std::visit(require, value);
}

std::span<const Option<SkipGramOptions>> option_table(const SkipGramOptions& /*options*/) {
  return kSkipGramTable;
}

std::span<const Option<AutoencoderOptions>> option_table(const AutoencoderOptions& /*options*/) {
  return kAutoencoderTable;
}

}  // namespace advgpu
