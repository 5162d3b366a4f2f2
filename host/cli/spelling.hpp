// How the command spells the library's options.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "../option_words.hpp"
#include "advgpu/errors.hpp"

namespace advgpu::cli {

/// Turns "clean_epochs" into "--clean-epochs".
inline std::string flag_of(std::string_view option, std::string_view prefix = "--") {
  std::string name(keyword_of(option));
  std::ranges::replace(name, '_', '-');
  return std::string(name == "k" ? "-" : prefix) + name;
}

inline std::string as_flag(Mention option) {
  if (option.value.empty() || option.value == "true") return flag_of(option.name);
  if (option.value == "false") return flag_of(option.name, "--no-");
  std::string value = enumerator_word(option.value).value_or(std::string(option.value));
  if (value == "','") value = "comma";
  if (value == "'.'") value = "point";
  if (value.starts_with('"')) value = value.substr(1, value.size() - 2);
  return flag_of(option.name) + " " + value;
}

/// Returns the error with its advice about layout given for a file whose flags have this prefix.
inline InputError with_own_layout_flags(const InputError& error, const std::string& prefix) {
  return InputError{error.message([&](Mention option) {
    const std::string name(keyword_of(option.name));
    const bool own = name == "header" || name == "separator" || name.ends_with("_column");
    return mention(own ? prefix + name : name, option.value);
  })};
}

}  // namespace advgpu::cli
