// The kernels take 32-bit node ids, and PyTorch's are 64-bit. These calls convert between the two.
//
// Both views must have one shape, lie in the same memory, and have no gaps between their rows. In
// device memory the work is only queued on the context's stream, as a plan's run is. In host memory
// it is done when the call returns.
#pragma once

#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"

namespace advgpu {

/// Turns -1 into kNoNode. Any other value that is negative or too large becomes an id that no graph
/// has, so the kernel that is given it reports it.
///
///     advgpu::narrow_ids(context, long_pairs, pairs.view());
ADVGPU_API void narrow_ids(Context& context, MatrixView<const std::int64_t> wide,
                           MatrixView<NodeId> ids);

/// Turns kNoNode into -1.
///
///     advgpu::widen_ids(context, walks.view(), long_walks);
ADVGPU_API void widen_ids(Context& context, MatrixView<const NodeId> ids,
                          MatrixView<std::int64_t> wide);

}  // namespace advgpu
