// The train command's flags for the options of the models. They are made from the library's tables.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <string_view>

#include "advgpu/option_table.hpp"
#include "spelling.hpp"

namespace advgpu::cli {

// A flag in one of these groups of the help is refused for a model of the other family.
inline constexpr const char* kSkipGramGroup = "For deepwalk, node2vec, line1 and line2";
inline constexpr const char* kAutoencoderGroup =
    "For the autoencoders gae, vgae, rwr-gae and rwr-vgae";

/// It must outlive the parse.
class ModelFlags {
 public:
  void add_to(CLI::App& command);

  bool has(std::string_view option) const { return given_.contains(option); }
  bool is_autoencoder() const;

  /// Throws OptionError if `command` was given a flag that the chosen model would ignore.
  void refuse_other_family(const CLI::App& command) const;

  /// Throws OptionError for a value that is out of range.
  template <typename Options>
  Options options() const {
    Options options;
    for (const auto& option : option_table(options)) {
      if (has(option.name)) option.set(options, given_.at(option.name));
    }
    return options;
  }

 private:
  CLI::Option* add_flag(CLI::App& command, const OptionInfo& option, const OptionInfo* twin);

  std::map<std::string_view, OptionValue> given_;
};

/// Returns the flags that would repeat a run with these options.
template <typename Options>
std::string as_flags(const Options& options) {
  std::string text;
  for (const auto& option : option_table(options)) {
    const std::optional<OptionValue> value = option.get(options);
    // Only a switch that can be unset has a "--no-" form.
    if (!value || (value == OptionValue(false) && !option.optional)) continue;
    const auto print = [](auto held) { return fmt::to_string(held); };
    text += " " + as_flag({option.name, std::visit(print, *value)});
  }
  return text;
}

}  // namespace advgpu::cli
