// The training options as data, for a program that takes them as flags, keywords or settings.
//
//   SkipGramOptions options;
//   for (const auto& option : option_table(options)) {
//     if (option.name == "rate") option.set(options, 0.05F);
//   }
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "advgpu/export.hpp"

namespace advgpu {

struct SkipGramOptions;
struct AutoencoderOptions;

/// A switch, a whole number, a real number, or the word that stands for an enumerator.
using OptionValue = std::variant<bool, std::uint64_t, float, std::string_view>;

struct ADVGPU_API OptionInfo {
  std::string_view name;  ///< The member's name, which is also its key in JSON.
  std::string_view help;
  /// The ends of the option's range. Every value of the option has the type that these two hold.
  OptionValue lowest;
  OptionValue highest;
  std::span<const std::string_view> words;  ///< The choices, if the option is an enumeration.
  bool optional = false;                    ///< Whether the member can be unset.

  /// Throws OptionError for a value of another type, or outside the range.
  void check(const OptionValue& value) const;
};

/// One member of SkipGramOptions or AutoencoderOptions.
template <typename Options>
struct Option : OptionInfo {
  /// Returns nothing if the member is unset.
  std::optional<OptionValue> get(const Options& options) const { return load(*this, options); }

  /// Throws as check() does.
  void set(Options& options, const OptionValue& value) const {
    check(value);
    store(*this, options, value);
  }

  std::optional<OptionValue> (*load)(const OptionInfo&, const Options&) = nullptr;
  void (*store)(const OptionInfo&, Options&, const OptionValue&) = nullptr;
};

/// Returns a row for each member. Only the argument's type matters. The rows are never freed.
ADVGPU_API std::span<const Option<SkipGramOptions>> option_table(const SkipGramOptions& options);
ADVGPU_API std::span<const Option<AutoencoderOptions>> option_table(
    const AutoencoderOptions& options);

/// Throws OptionError if a member is outside its range. Options that are each in range can still
/// conflict, which training checks.
template <typename Options>
void check_ranges(const Options& options) {
  for (const Option<Options>& option : option_table(options)) {
    if (const std::optional<OptionValue> value = option.get(options)) option.check(*value);
  }
}

}  // namespace advgpu
