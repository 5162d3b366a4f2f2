#pragma once

#include <fmt/format.h>

#include "advgpu/names.hpp"
#include "advgpu/table_cells.hpp"

namespace advgpu::cli {

/// Call it for a table of names, since programs other than advgpu keep the apostrophes.
inline void note_formula_names(const Names& names) {
  std::size_t formulas = 0;
  for (std::size_t node = 0; node < names.size(); ++node)
    formulas += is_formula(names[node]) ? 1 : 0;
  if (formulas == 0) return;
  fmt::print(stderr,
             "A spreadsheet would run {} of the names as a formula, so tables have an apostrophe "
             "before each; advgpu reads them back without it\n",
             formulas);
}

}  // namespace advgpu::cli
