// What to train. docs/methods.md says how the methods differ, and how the defaults are chosen.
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
  standard,  ///< Defaults that follow from the graph; "default" in the command.
  paper,     ///< Algorithm 1 of Dai et al., with their settings.
};

/// How training takes a graph's weights. An unweighted graph gives the same bytes with either.
enum class Weights {
  balanced,  ///< Scaled so that no heavy edge or hub takes over. The default preset has these.
  as_given,  ///< The paper preset has these.
};

// The enumerators' names, in order.
inline constexpr std::array<std::string_view, 4> kMethodNames{"deepwalk", "node2vec", "line1",
                                                              "line2"};
inline constexpr std::array<std::string_view, 4> kAdversaryNames{"advt", "iadvt", "random", "none"};
inline constexpr std::array<std::string_view, 2> kPresetNames{"default", "paper"};
inline constexpr std::array<std::string_view, 2> kWeightsNames{"balanced", "as-given"};

/// What is left unset follows from the preset and the graph. Setting an option that the chosen
/// method would ignore is an OptionError.
struct SkipGramOptions {
  std::optional<Method> model;  ///< node2vec if p, q or plus is set, and else deepwalk.
  Adversary adversary = Adversary::advt;
  Preset preset = Preset::standard;
  std::uint32_t dim = 128;
  std::optional<std::uint32_t> epochs;        ///< In all. An epoch is one walk from each node.
  std::optional<std::uint32_t> clean_epochs;  ///< The first ones, which have no adversary.
  std::optional<std::uint32_t> window;
  std::optional<std::uint32_t> length;     ///< Of a walk, in nodes.
  std::optional<std::uint32_t> negatives;  ///< For each positive pair.
  std::optional<std::uint32_t> batch;      ///< Tiles, or pairs, in a step.
  std::optional<float> rate;
  std::optional<float> lambda;   ///< The adversarial loss's weight.
  std::optional<float> radius;   ///< On tiles: the perturbation's norm, relative to its row's.
  std::optional<float> epsilon;  ///< On pairs: the perturbation's norm.
  std::optional<float> p;        ///< These four are WalkLaw's.
  std::optional<float> q;
  bool plus = false;
  std::optional<float> restart;
  bool raw = false;  ///< As trained, as in the paper preset: not smoothed, nor of length 1.
  std::uint64_t seed = 1;
  /// Unless raw: the share of a vector that is the mean of its node's neighbours.
  std::optional<float> smoothing;
  std::optional<Weights> weights;

  bool operator==(const SkipGramOptions&) const = default;
};

/// Throws OptionError for what no graph could make right.
ADVGPU_API void validate(const SkipGramOptions& options);

/// Whether these options train on tiles. The others train on pairs.
ADVGPU_API bool trains_on_tiles(const SkipGramOptions& options);

/// One JSON object, of the options that are set.
ADVGPU_API std::string to_json(const SkipGramOptions& options);

}  // namespace advgpu
