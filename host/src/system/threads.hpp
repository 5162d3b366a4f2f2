#pragma once

#include <vector>

namespace advgpu {

/// Returns the numbers of the processors that this thread may run on.
std::vector<int> allowed_processors();

/// Turns a `threads` option into a number of threads. 0 means one for each processor that this
/// thread may run on, but no more than the control groups' CPU quota or OMP_NUM_THREADS.
int resolve_threads(unsigned requested);

}  // namespace advgpu
