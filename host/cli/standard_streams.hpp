// What the command does about standard streams that are closed, full or broken.
#pragma once

#include "advgpu/errors.hpp"

namespace advgpu::cli {

/// Call it first. No file then takes the number of a closed stream, and printing to stderr never
/// fails or raises a signal, so a lost log costs no result.
void secure_standard_streams();

/// While the log is silenced, whatever is printed to stderr is dropped.
void silence_log(bool silenced);

/// Call it last. Throws OutputError unless all that was printed to stdout has arrived.
void finish_stdout();

/// The error for a write to stdout that failed with this errno.
OutputError stdout_fault(int code);

}  // namespace advgpu::cli
