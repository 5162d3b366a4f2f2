// A component declares its buffers once, by making them from an arena in its constructor. Built on
// an arena that only counts, the same constructor tells how much memory the component needs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "kernels/device.hpp"

namespace advgpu::kernels {

/// What a counting arena has seen, in bytes.
struct Tally {
  std::uint64_t held = 0;
  std::uint64_t peak = 0;
  std::uint64_t host_peak = 0;  ///< The most that any call of declare_host() has declared.
};

/// A small handle that is passed by value. It borrows the back end and the tally.
class Arena {
 public:
  Arena() = default;
  /// A back end is the arena that allocates from it.
  Arena(Backend& backend) : backend_(&backend) {}  // NOLINT(google-explicit-constructor)
  Arena(Backend& backend, Tally& tally) : backend_(&backend), tally_(&tally) {}

  Backend& backend() const { return *backend_; }
  /// False if it only counts. Its buffers then have no memory, and no kernel may be given them.
  bool allocates() const { return tally_ == nullptr; }

  /// Stands for memory that is only counted. It is not null, since null means "no such array".
  static void* placeholder() {
    alignas(256) static constexpr std::byte kNothing{};
    return const_cast<std::byte*>(&kNothing);
  }

  void* allocate(std::size_t bytes) const {
    if (allocates()) return backend_->allocate(bytes);
    tally_->peak = std::max(tally_->peak, tally_->held += bytes);
    return placeholder();
  }

  void release(void* pointer, std::size_t bytes) const noexcept {
    if (allocates()) return backend_->release(pointer, bytes);
    tally_->held -= bytes;
  }

  /// Does what Backend::record() does, unless the arena only counts.
  std::function<void()> record(std::function<void()> work) const {
    return allocates() ? backend_->record(std::move(work)) : nullptr;
  }

  /// Declares host arrays that the caller needs only until it returns.
  void declare_host(std::uint64_t bytes) const {
    if (!allocates()) tally_->host_peak = std::max(tally_->host_peak, bytes);
  }

 private:
  Backend* backend_ = nullptr;
  Tally* tally_ = nullptr;
};

}  // namespace advgpu::kernels
