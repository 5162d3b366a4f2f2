#pragma once

#include "advgpu/train.hpp"

namespace advgpu {

/// Throws OutOfMemory if the job cannot fit. It allocates nothing.
void require_skip_gram_memory(kernels::Backend& backend, const CsrView& graph,
                              const SkipGramOptions& options, const TrainControl& control);

}  // namespace advgpu
