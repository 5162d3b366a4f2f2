// Training options as a model file holds them. `Options` is SkipGramOptions or AutoencoderOptions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "advgpu/option_table.hpp"

namespace advgpu {

/// Returns a JSON object with the options that are set. They must be in range.
template <typename Options>
std::string encode_options(const Options& options);

/// An option whose key is missing stays unset. Throws OptionError for a value that is out of
/// range or of the wrong type.
template <typename Options>
Options decode_options(std::string_view json);

/// Returns the names of the optional members that are set.
template <typename Options>
std::vector<std::string> given_options(const Options& options) {
  std::vector<std::string> names;
  for (const auto& option : option_table(options)) {
    if (option.optional && option.get(options)) names.emplace_back(option.name);
  }
  return names;
}

}  // namespace advgpu
