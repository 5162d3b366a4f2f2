// How the Python package spells the library's options.
#pragma once

#include <string>
#include <string_view>

#include "../option_words.hpp"
#include "advgpu/errors.hpp"

namespace advgpu::python {

/// Python reserves the word "lambda".
inline std::string python_keyword(std::string_view option) {
  return std::string(option == "lambda" ? "lambda_" : keyword_of(option));
}

inline std::string as_argument(Mention option) {
  std::string value(option.value);
  if (value == "true") value = "True";
  if (value == "false") value = "False";
  if (const auto word = enumerator_word(value)) value = '"' + *word + '"';
  return python_keyword(option.name) + (value.empty() ? "" : "=") + value;
}

}  // namespace advgpu::python
