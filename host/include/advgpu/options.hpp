// The options of DeepWalk, node2vec and LINE. docs/methods.md says how the methods differ, and how
// the defaults are chosen.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "advgpu/export.hpp"
#include "advgpu/tables.hpp"

namespace advgpu {

enum class Method { deepwalk, node2vec, line1, line2 };

enum class Preset {
  standard,  ///< The defaults are chosen from the graph. Its word is "default".
  paper,     ///< The algorithm and the settings are those of the method's paper.
};

/// How training uses a graph's edge weights. An unweighted graph gives the same bytes with either.
enum class Weights {
  balanced,  ///< They are scaled so that no heavy edge or hub takes over.
  as_given,  ///< They are used unchanged.
};

/// What the vectors are before the first step.
enum class Start {
  spectral,  ///< They come from the graph's leading eigenvectors, so few epochs are needed.
  random,    ///< They are small and random.
};

// The words for the enumerators, in their order, as JSON, the command and Python spell them.
inline constexpr std::array<std::string_view, 4> kMethodNames{"deepwalk", "node2vec", "line1",
                                                              "line2"};
inline constexpr std::array<std::string_view, 4> kAdversaryNames{"advt", "iadvt", "random", "none"};
inline constexpr std::array<std::string_view, 2> kPresetNames{"default", "paper"};
inline constexpr std::array<std::string_view, 2> kWeightsNames{"balanced", "as-given"};
inline constexpr std::array<std::string_view, 2> kStartNames{"spectral", "random"};

/// An option that is left unset is chosen from the preset and the graph. Setting an option that the
/// chosen method would ignore is an OptionError. advgpu/option_table.hpp gives the ranges.
///
/// A step trains either on tiles, which are short walks with their negative samples, or on single
/// pairs of nodes. trains_on_tiles() says which.
struct SkipGramOptions {
  std::optional<Method> model;  ///< The default is node2vec if p, q or plus is set, else deepwalk.
  Adversary adversary = Adversary::advt;
  Preset preset = Preset::standard;
  std::uint32_t dim = 128;              ///< The number of dimensions of a vector.
  std::optional<std::uint32_t> epochs;  ///< An epoch takes one walk from each node.
  /// How many of the epochs come before the adversary starts.
  std::optional<std::uint32_t> clean_epochs;
  std::optional<std::uint32_t> window;     ///< Nodes up to this many steps apart make a pair.
  std::optional<std::uint32_t> length;     ///< The number of nodes in a walk.
  std::optional<std::uint32_t> negatives;  ///< The number of negative samples for each pair.
  std::optional<std::uint32_t> batch;      ///< The number of tiles, or of pairs, in a step.
  std::optional<float> rate;               ///< The learning rate.
  std::optional<float> lambda;             ///< The weight of the adversarial loss.
  /// On tiles, the perturbation's length as a share of its vector's length.
  std::optional<float> radius;
  std::optional<float> epsilon;  ///< On pairs, the perturbation's absolute length.
  std::optional<float> p;        ///< WalkLaw describes p, q, plus and restart.
  std::optional<float> q;
  bool plus = false;
  std::optional<float> restart;
  /// Keeps the vectors as trained, without smoothing them or scaling them to length 1. The paper
  /// preset always does.
  bool raw = false;
  std::uint64_t seed = 1;
  /// The share of each final vector that is the mean of its neighbours' vectors.
  std::optional<float> smoothing;
  std::optional<Weights> weights;  ///< The default is balanced, but as_given in the paper preset.
  /// The default is spectral where that helps: not in the paper preset, nor with
  /// TrainControl::init, nor if dim is below 32 or at least half the number of nodes.
  std::optional<Start> start;

  bool operator==(const SkipGramOptions&) const = default;
};

/// Throws OptionError if the options are out of range or conflict, whatever the graph.
ADVGPU_API void validate(const SkipGramOptions& options);

/// Returns false if these options train on pairs, as the paper preset, LINE, iadvt and random do.
ADVGPU_API bool trains_on_tiles(const SkipGramOptions& options);

/// Returns a JSON object with the options that are set.
ADVGPU_API std::string to_json(const SkipGramOptions& options);

}  // namespace advgpu
