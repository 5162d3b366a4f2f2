// A step is two dependent cache misses, so each thread takes turns among several walks.
#include <algorithm>
#include <array>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels::cpu {
namespace {

constexpr std::uint64_t kInterleaved = 32;

template <bool kSecondOrder>
void walk_group(const WalkJob& job, std::uint64_t first) {
  const std::uint64_t count = std::min(kInterleaved, job.count - first);
  std::array<Walker<kSecondOrder>, kInterleaved> walkers;
  for (std::uint64_t i = 0; i < count; ++i) walkers[i] = Walker<kSecondOrder>(job, first + i);
  for (std::uint32_t position = 0; position < job.out.length; ++position) {
    if (position > 0) {
      for (std::uint64_t i = 0; i < count; ++i) walkers[i].prepare(job);
      for (std::uint64_t i = 0; i < count; ++i) walkers[i].step(job);
    }
    for (std::uint64_t i = 0; i < count; ++i) job.out.at(first + i, position) = walkers[i].node();
  }
}

}  // namespace

void walk(const WalkJob& job, int threads) {
  const auto group = job.node2vec.is_uniform() ? walk_group<false> : walk_group<true>;
  share_ranges(job.count, 2 * kInterleaved, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 for (std::uint64_t first = begin; first < end; first += kInterleaved)
                   group(job, first);
               });
}

}  // namespace advgpu::kernels::cpu
