// The words for options that the command and the Python package both take. It is not installed.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "advgpu/context.hpp"

namespace advgpu {

/// Both front ends use an option's C++ name, except where it would be unclear outside its struct.
inline std::string_view keyword_of(std::string_view option) {
  if (option == "first_node") return "first_feature_node";
  if (option == "columns.source") return "source_column";
  if (option == "columns.target") return "target_column";
  return option == "mean_degree" ? "degree" : option;
}

/// Turns "Weights::as_given" into "as-given". Returns nothing for a value that is no enumerator.
inline std::optional<std::string> enumerator_word(std::string_view value) {
  const std::size_t scope = value.find("::");
  if (scope == value.npos) return std::nullopt;
  std::string word(value.substr(scope + 2));
  std::ranges::replace(word, '_', '-');
  return word;
}

/// The words are in the order of GraphFormat.
inline constexpr std::array<std::string_view, 6> kFormatWords{"auto",   "edges", "adjlist",
                                                              "matrix", "mtx",   "npz"};

inline constexpr const char* kDeviceChoices = "auto, cpu, cuda or cuda:N";

/// Returns whether `word` is one of kDeviceChoices.
[[nodiscard]] inline bool parse_device(std::string_view word, ContextOptions& options) {
  if (word == "auto" || word == "cpu") {
    options.device = word == "auto" ? Device::automatic : Device::cpu;
    return true;
  }
  options.device = Device::cuda;
  constexpr std::string_view kPrefix = "cuda:";
  if (!word.starts_with(kPrefix)) return word == "cuda";
  const char* const end = word.data() + word.size();
  const auto [stop, error] =
      std::from_chars(word.data() + kPrefix.size(), end, options.device_index);
  return error == std::errc() && stop == end;
}

}  // namespace advgpu
