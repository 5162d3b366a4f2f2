// The words for options that the command and the Python package both take. It is not installed.
#pragma once

#include <array>
#include <charconv>
#include <string_view>

#include "advgpu/context.hpp"

namespace advgpu {

/// In the order of GraphFormat.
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
