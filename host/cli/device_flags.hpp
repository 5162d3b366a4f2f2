#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "../option_words.hpp"
#include "advgpu/context.hpp"
#include "flags.hpp"

namespace advgpu::cli {

/// --device and --threads. `options` must outlive the parse.
inline void add_device_flags(CLI::App& command, ContextOptions& options) {
  const auto parse = [&options](const std::string& word) {
    if (parse_device(word, options)) return;
    throw CLI::ValidationError("--device", word + " is not " + kDeviceChoices);
  };
  command.add_option_function<std::string>("--device", parse,
                                           "Where to compute: auto, cpu, cuda or cuda:N (default: "
                                           "auto, which takes a GPU if one works)");
  add_threads_flag(command, options.threads);
  options.on_fallback = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
}

}  // namespace advgpu::cli
