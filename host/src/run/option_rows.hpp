// What a model's option table is made of. The checks, the JSON, the command's flags and Python's
// keywords all follow from a table's rows. Their order is that of the keys in a model file.
#pragma once

#include <algorithm>
#include <limits>

#include "advgpu/option_table.hpp"

namespace advgpu {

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

inline constexpr std::uint32_t kMaxEpochs = 1'000'000;
inline constexpr std::uint64_t kMaxSeed = std::numeric_limits<std::uint64_t>::max();

// The models share these texts, so the command's help gives each of them once.
inline constexpr auto kModelHelp = "The method to train";
inline constexpr auto kPresetHelp =
    "Where the defaults come from: the graph, or the method's paper";
inline constexpr auto kWeightsHelp =
    "Balanced edge weights keep a heavy edge or hub from taking over (default: balanced, but "
    "as-given in the paper preset)";
inline constexpr auto kLengthHelp = "The number of nodes in a walk";
inline constexpr auto kRateHelp = "The learning rate";
inline constexpr auto kRestartHelp = "The chance at each step that a walk goes back to its start";
inline constexpr auto kSeedHelp = "The random seed. The same seed gives the same bytes";

}  // namespace advgpu
