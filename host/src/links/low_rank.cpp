#include "host/src/links/low_rank.hpp"

#include "host/src/links/draws.hpp"
#include "host/src/plans/truncated_svd.hpp"

namespace advgpu::links {

LowRank low_rank(const SparseMatrix& matrix, std::size_t rank, std::uint64_t seed, int threads) {
  const std::unique_ptr<kernels::Backend> cpu = kernels::make_cpu_backend(threads, {});
  const SparseMatrix mirror = transposed(matrix.view());
  const auto product = [&](bool mirrored, const float* in, float* out, std::uint32_t dim,
                           kernels::ProductWorkspace& workspace) {
    const SparseMatrix& chosen = mirrored ? mirror : matrix;
    const kernels::SparseRef ref{static_cast<std::uint32_t>(row_count(chosen)),
                                 static_cast<std::uint32_t>(chosen.columns),
                                 chosen.values.size(),
                                 chosen.offsets.data(),
                                 chosen.indices.data(),
                                 chosen.values.data()};
    return cpu->layers().prepare(kernels::SparseProduct{ref, in, out, dim}, workspace);
  };
  const TruncatedSvd svd(*cpu, static_cast<std::uint32_t>(row_count(matrix)),
                         static_cast<std::uint32_t>(matrix.columns),
                         static_cast<std::uint32_t>(rank), product);
  std::vector<float> squares = svd.run(stream_key(seed, Draw::factors));
  return {svd.left(), svd.right(), std::move(squares)};
}

}  // namespace advgpu::links
