#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/cpu/operations.hpp"
#include "kernels/math/portable.hpp"

namespace advgpu::kernels::cpu {

void radix_sort(const SortJob& job) {
  constexpr int kMaxDigitBits = 12;
  const int passes = std::max(1, ceil_div(job.key_bits, kMaxDigitBits));
  const int digit_bits = ceil_div(job.key_bits, passes);
  auto* const scratch = static_cast<std::uint32_t*>(job.scratch);
  const std::uint64_t count = job.count;
  const std::uint32_t* keys = job.keys;
  const std::uint32_t* values = job.values;
  std::array<std::uint64_t, 1 << kMaxDigitBits> places;

  for (int pass = 0; pass < passes; ++pass) {
    // Passes alternate between the two buffers, so that the last one fills the output.
    const bool to_output = (passes - pass) % 2 == 1;
    std::uint32_t* const next_keys = to_output ? job.sorted_keys : scratch;
    std::uint32_t* const next_values = to_output ? job.sorted_values : scratch + count;
    const int shift = pass * digit_bits;
    const std::uint32_t mask = (1U << std::min(digit_bits, job.key_bits - shift)) - 1;

    std::fill_n(places.begin(), mask + 1, 0);
    for (std::uint64_t i = 0; i < count; ++i) ++places[keys[i] >> shift & mask];
    std::exclusive_scan(places.begin(), places.begin() + mask + 1, places.begin(),
                        std::uint64_t{0});
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t place = places[keys[i] >> shift & mask]++;
      next_keys[place] = keys[i];
      next_values[place] = values[i];
    }
    keys = next_keys;
    values = next_values;
  }
}

}  // namespace advgpu::kernels::cpu
