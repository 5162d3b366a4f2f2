#include <cmath>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels::cpu {

void row_norms(const float* rows, TableShape shape, float* norms, int threads) {
  constexpr std::size_t kGrain = 512;
  share_ranges(shape.nodes, kGrain, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 for (auto node = static_cast<Node>(begin); node < end; ++node) {
                   const float* row = rows + shape.offset(node);
                   float squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(kRowAlignment)
                   for (std::uint32_t i = 0; i < shape.stride(); ++i) squares += row[i] * row[i];
                   norms[node] = std::sqrt(squares);
                 }
               });
}

}  // namespace advgpu::kernels::cpu
