#pragma once

#include <functional>

namespace advgpu {

/// Hears what share of a long call is done: 0 first, never less than before, and 1 at the end. It
/// is called on the caller's thread. If it returns false, the call stops and throws Cancelled.
/// It changes no result.
using ProgressCallback = std::function<bool(double fraction)>;

}  // namespace advgpu
