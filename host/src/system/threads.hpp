#pragma once

namespace advgpu {

/// Turns a `threads` option into a number of threads. 0 means one for each processor that this
/// thread may run on, but no more than the control groups' CPU quota or OMP_NUM_THREADS.
int resolve_threads(unsigned requested);

}  // namespace advgpu
