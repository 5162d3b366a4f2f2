#pragma once

#include <CLI/CLI.hpp>

namespace advgpu::cli {

/// Throws OptionError if an output of the parsed command is one of its inputs or another of its
/// outputs, by whatever path, link or redirection. It runs before every subcommand, and knows the
/// flags that name files from the lists in file_clashes.cpp.
void refuse_file_clashes(const CLI::App& app);

}  // namespace advgpu::cli
