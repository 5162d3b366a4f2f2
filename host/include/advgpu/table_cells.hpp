// Text in a .csv or .tsv table, written so that readers and spreadsheets both take it as text.
#pragma once

#include <string>
#include <string_view>

#include "advgpu/export.hpp"

namespace advgpu {

/// Whether a spreadsheet would compute this text, as it does =1+1, -2+3, +A1 and @SUM(A1). A signed
/// number and a word such as @alice are not formulas.
ADVGPU_API bool is_formula(std::string_view text);

/// Appends one cell to `row`, in quotes if a reader could otherwise misread it. A formula also gets
/// an apostrophe before it, so that a spreadsheet does not run it. advgpu's readers remove that
/// apostrophe.
ADVGPU_API void append_cell(std::string& row, std::string_view text, char separator);

/// Appends one cell as append_cell() does, but always in quotes.
ADVGPU_API void append_quoted_cell(std::string& row, std::string_view text);

/// Given the text between a cell's quotes, removes any apostrophe that append_cell() added.
ADVGPU_API std::string_view without_formula_guard(std::string_view quoted);

}  // namespace advgpu
