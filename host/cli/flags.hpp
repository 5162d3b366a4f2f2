// Flags that several subcommands share.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <nlohmann/json.hpp>

namespace advgpu::cli {

using Json = nlohmann::ordered_json;

/// Checks a whole number, which would otherwise wrap around. Returns the fault, if there is one.
inline std::string refuse_minus(const std::string& number) {
  return number.starts_with('-') ? number + " is negative" : "";
}

inline void add_threads_flag(CLI::App& command, unsigned& threads) {
  command.add_option("--threads", threads, "The number of CPU threads (default: all)")
      ->check(CLI::Range(1, 4096));
}

inline void add_seed_flag(CLI::App& command, std::uint64_t& seed) {
  command.add_option("--seed", seed, "The random seed. The same seed gives the same bytes")
      ->check(refuse_minus)
      ->capture_default_str();
}

inline void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print the result as one JSON object");
}

/// Bytes of a name or path that are not UTF-8 print as U+FFFD, since JSON cannot hold them.
inline void print_json(const Json& object, int indent = -1) {
  fmt::print("{}\n", object.dump(indent, ' ', false, Json::error_handler_t::replace));
}

}  // namespace advgpu::cli
