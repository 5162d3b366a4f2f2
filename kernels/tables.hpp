// The kernels that fill, measure and transform the rows of a table.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/output_rows.hpp"
#include "kernels/math/table_rows.hpp"

namespace advgpu::kernels {

using TableOp =
    std::variant<CheckMagnitudes, DivideRows, InitRows, MultiplyRows, PartialSums, SmoothRows>;

class TableKernels : public Family<TableOp> {
 public:
  virtual void row_norms(const float* rows, TableShape shape, float* norms) = 0;
};

}  // namespace advgpu::kernels
