#include "host/src/io/vector_runs.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/src/graph/huge_pages.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {

const char* VectorRun::add_plain_lines(const char* at, const char* end, char separator,
                                       std::size_t dim, std::string_view header_start) {
  // Quotes, comment marks and padding all come before '&'.
  const auto bare = [&](char letter) {
    return static_cast<unsigned char>(letter) >= '&' && letter != separator;
  };
  for (; at < end; ++at) {
    if (is_line_end(*at)) continue;
    const char* next = std::find_if_not(at, end, bare);
    const std::string_view name(at, next);
    if (name.empty() || name == header_start) break;
    const std::size_t before = values.size();
    for (float value = 0; values.size() - before < dim && *next == separator;) {
      const auto [after, error] = fast_float::from_chars(next + 1, end, value);
      if (error != std::errc() || !std::isfinite(value)) break;
      values.push_back(value);
      next = after;
    }
    if (separator == ' ' && *next == ' ') ++next;
    if (values.size() - before != dim || !is_line_end(*next)) {
      values.resize(before);
      break;
    }
    names.push_back(name);
    at = next;
  }
  return at;
}

NamedVectors collect_vectors(
    const InputFile& file, std::size_t dim,
    const std::function<std::vector<VectorRun>(const MakeVectorRun&)>& read) {
  // A value takes at least two bytes, whatever `dim` the file declares.
  const std::uint64_t size = file.size_from(file.bytes().begin());
  const std::uint64_t values = std::min(file.estimate_lines(), size / 2 / dim) * dim;
  // The runs, and the matrix that they are joined in.
  require_host_memory(2 * values * sizeof(float), "reading the vectors");
  std::vector<VectorRun> runs = read([&](std::size_t bytes) {
    constexpr double kSlack = 1.1;
    const double share = static_cast<double>(bytes) / static_cast<double>(size + 1);
    VectorRun run;
    reserve_huge(run.values,
                 static_cast<std::size_t>(kSlack * share * static_cast<double>(values)));
    return run;
  });
  NamedVectors all;
  for (const VectorRun& run : runs) {
    for (std::size_t row = 0; row < run.names.size(); ++row) all.names.push_back(run.names[row]);
  }
  all.vectors = Matrix<float>(all.names.size(), dim);
  auto out = all.vectors.values().begin();
  for (VectorRun& run : runs) out = std::ranges::copy(std::exchange(run.values, {}), out).out;
  return all;
}

}  // namespace advgpu
