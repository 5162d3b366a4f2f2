// Training options as a model file holds them. `Options` is SkipGramOptions or AutoencoderOptions.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace advgpu {

/// Returns an object with the options that are set. They must be in range.
template <typename Options>
nlohmann::ordered_json encode_options(const Options& options);

/// An option whose key is missing stays unset. Throws OptionError for a value out of range, and
/// nlohmann's exception for one of the wrong type.
template <typename Options>
Options decode_options(const nlohmann::ordered_json& object);

/// Returns the names of the optional members that are set.
template <typename Options>
std::vector<std::string> given_options(const Options& options);

}  // namespace advgpu
