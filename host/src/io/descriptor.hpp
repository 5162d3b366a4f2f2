#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <utility>

namespace advgpu {

/// Owns a file descriptor, or -1.
///
/// A process whose standard streams are closed hands out their numbers again, and what it then
/// prints would land in our file. So a Descriptor never keeps the number 0, 1 or 2.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {
    if (number < 0 || number > STDERR_FILENO) return;
    number_ = duplicate(number);
    close(number);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  /// Leaves `number` open.
  static Descriptor copy_of(int number) { return Descriptor(duplicate(number)); }

  int get() const { return number_; }

 private:
  static int duplicate(int number) { return fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

  int number_ = -1;
};

}  // namespace advgpu
