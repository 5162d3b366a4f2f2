#pragma once

#include <vector>

#include "host/src/skip_gram/settings.hpp"

namespace advgpu {

/// Throws TrainingError, naming the option to change, if the run so far has diverged or collapsed.
void require_healthy(const Settings& settings, const std::vector<EpochReport>& history);

}  // namespace advgpu
