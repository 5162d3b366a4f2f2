// Training options as a model file holds them. `Options` is any struct that has an option table.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "advgpu/option_table.hpp"

namespace advgpu {

/// Every option of a table with its value, which is empty if the option is unset.
using OptionValues = std::vector<std::pair<const OptionInfo*, std::optional<OptionValue>>>;

template <typename Options>
OptionValues values_of(const Options& options) {
  OptionValues values;
  for (const auto& option : option_table(options))
    values.emplace_back(&option, option.get(options));
  return values;
}

/// The values have passed their options' checks.
template <typename Options>
Options options_from(const OptionValues& values) {
  Options options;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (const auto& value = values[row].second) option_table(options)[row].set(options, *value);
  }
  return options;
}

/// Returns a JSON object with the options that are set. Throws OptionError for one out of range.
std::string values_json(const OptionValues& values);

/// Returns the options of `table` with the values that `json` has for them. Throws OptionError for
/// a value that is out of range or of the wrong type.
OptionValues parse_values(std::string_view json, OptionValues table);

}  // namespace advgpu
