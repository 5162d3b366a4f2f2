#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "kernels/arena.hpp"

namespace advgpu::kernels {

/// Owns uninitialised memory of an arena, whose back end must outlive it. If the arena only counts,
/// filling and assigning do nothing.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Arena arena, std::size_t size)
      : arena_(arena),
        data_(size == 0 ? nullptr : static_cast<T*>(arena.allocate(size * sizeof(T)))),
        size_(size) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) arena_.release(data_, size_ * sizeof(T));
  }

  static Buffer filled(Arena arena, std::size_t size, unsigned char byte = 0) {
    Buffer buffer(arena, size);
    buffer.fill(byte);
    return buffer;
  }

  static Buffer copy_of(Arena arena, std::span<const T> values) {
    Buffer buffer(arena, values.size());
    buffer.assign(values);
    return buffer;
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }

  void fill(unsigned char byte = 0) {
    if (size_ != 0 && arena_.allocates()) arena_.backend().fill(data_, byte, size_ * sizeof(T));
  }

  void assign(std::span<const T> values) {
    if (values.empty() || !arena_.allocates()) return;
    arena_.backend().copy({data_, values.data(), values.size_bytes()});
  }

  /// Waits.
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    if (size_ != 0) arena_.backend().copy({values.data(), data_, size_ * sizeof(T)});
    return values;
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(arena_, other.arena_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  Arena arena_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace advgpu::kernels
