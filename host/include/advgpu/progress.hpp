#pragma once

#include <functional>

namespace advgpu {

/// A long call calls this on the caller's thread, with the share of its work that is done. The
/// share starts at 0, never falls, and ends at 1. If the callback returns false, the call stops and
/// throws Cancelled. Setting a callback does not change the result.
using ProgressCallback = std::function<bool(double fraction)>;

}  // namespace advgpu
