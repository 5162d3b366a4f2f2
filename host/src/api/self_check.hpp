#pragma once

#include <cstdint>
#include <string>

#include "advgpu/context.hpp"

namespace advgpu {

/// Holds a family of the context's kernels to one CPU thread's, on a tiny input with rows of `dim`
/// columns. Returns what is wrong, or nothing. Only a lack of memory is thrown.
std::string find_kernel_problem(Context& context, KernelFamily family, std::uint32_t dim);

}  // namespace advgpu
