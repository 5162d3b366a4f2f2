#pragma once

#include <cstddef>
#include <vector>

#include "host/src/io/input_file.hpp"
#include "host/src/io/rows.hpp"

namespace advgpu {

/// Whether a marked row could be data, its mark being the start of a name such as #python.
bool could_be_name(const Row& row);

/// Up to `count` rows from the file's start, and fewer if they are long. Of marked rows it keeps
/// those that could be names.
std::vector<Row> first_rows(const InputFile& file, Dialect dialect, std::size_t count);

/// Finds the separator that splits most of the first rows. Space comes last, since names hold it.
Dialect find_dialect(const InputFile& file, bool comments);

}  // namespace advgpu
