#pragma once

namespace advgpu {

/// What a `threads` option means. 0 is one for each processor that this thread may run on, within
/// the CPU quota of the process's control groups and within OMP_NUM_THREADS.
int resolve_threads(unsigned requested);

}  // namespace advgpu
