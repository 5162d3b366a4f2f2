#pragma once

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "advgpu/errors.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/fault_report.hpp"

namespace advgpu {

/// Where plans report bad input without waiting. It keeps the first bad row of each kind of view.
class InputFaults {
 public:
  enum Kind { tiles, pairs, starts, basis_rows };

  explicit InputFaults(kernels::Backend& backend)
      : codes_(kernels::Buffer<std::uint64_t>::filled(backend, kFaults.size(), 0xFF)) {}

  kernels::FaultReport report(Kind kind) const { return {codes_.data() + kind}; }

  /// Waits, and throws InputError once for all that has been reported.
  void raise() {
    const std::vector<std::uint64_t> codes = codes_.to_host();
    for (std::size_t kind = 0; kind < codes.size(); ++kind) {
      if (codes[kind] == kernels::FaultReport::kNone) continue;
      codes_.fill(0xFF);
      throw InputError(fmt::format("in an earlier run of a plan, row {} of {}",
                                   static_cast<std::uint32_t>(codes[kind]), kFaults[kind]));
    }
  }

 private:
  static constexpr std::array<std::string_view, 4> kFaults{
      "tiles had an id that is not a row of the tables; the run skipped it",
      "pairs had an id that is not a node; the run skipped it",
      "starts had an id that is not a node of the graph; the run skipped it",
      "the basis's rows had a value that is not finite, or whose square could overflow"};

  kernels::Buffer<std::uint64_t> codes_;
};

}  // namespace advgpu
