#include "tests/simt/device_memory.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "kernels/math/portable.hpp"

namespace advgpu::simulated {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kDeviceAlignment = 256;
// Pages are mapped when touched, so a huge table costs nothing if only its start is poisoned.
constexpr std::size_t kMostPoisoned = std::size_t{16} << 20;

/// An allocation ends at a guard page, to the alignment's granularity.
struct Mapping {
  char* base;
  std::size_t open_bytes;
  std::size_t used_bytes;
};

struct Heap {
  std::recursive_mutex mutex;
  std::map<const char*, Mapping> mappings;
  std::size_t used = 0;
  int depth = 0;

  void protect(int protection) const {
    for (const auto& [start, mapping] : mappings) {
      mprotect(mapping.base, mapping.open_bytes, protection);
    }
  }
};

/// It is never destroyed, since a static object's destructor may still release memory.
Heap& heap() {
  static auto* const instance = new Heap;
  return *instance;
}

}  // namespace

void* allocate_device(std::size_t bytes) {
  const std::scoped_lock lock(heap().mutex);
  if (bytes > kDeviceBytes - heap().used) return nullptr;
  const std::size_t open_bytes = kernels::round_up(bytes, kPage);
  void* mapped = mmap(nullptr, open_bytes + kPage, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  char* const base = static_cast<char*>(mapped);
  char* const start = base + open_bytes - kernels::round_up(bytes, kDeviceAlignment);
  mprotect(base, open_bytes, PROT_READ | PROT_WRITE);
  std::memset(start, 0xFF, std::min(bytes, kMostPoisoned));
  mprotect(base, open_bytes, PROT_NONE);
  ASAN_POISON_MEMORY_REGION(base, start - base);
  ASAN_POISON_MEMORY_REGION(start + bytes, base + open_bytes - start - bytes);
  heap().mappings[start] = {base, open_bytes, bytes};
  heap().used += bytes;
  return start;
}

std::size_t release_device(void* pointer) {
  const std::scoped_lock lock(heap().mutex);
  const auto* start = static_cast<const char*>(pointer);
  const Mapping mapping = heap().mappings.at(start);
  ASAN_UNPOISON_MEMORY_REGION(mapping.base, kPage);
  ASAN_UNPOISON_MEMORY_REGION(mapping.base + mapping.open_bytes - kPage, kPage);
  munmap(mapping.base, mapping.open_bytes + kPage);
  heap().used -= mapping.used_bytes;
  heap().mappings.erase(start);
  return mapping.used_bytes;
}

bool is_device_memory(const void* address, std::size_t bytes) {
  const std::scoped_lock lock(heap().mutex);
  const auto* first = static_cast<const char*>(address);
  auto after = heap().mappings.upper_bound(first);
  if (after == heap().mappings.begin()) return false;
  const auto& [start, mapping] = *--after;
  return first + bytes <= start + mapping.used_bytes;
}

std::size_t free_device_bytes() {
  const std::scoped_lock lock(heap().mutex);
  return kDeviceBytes - heap().used;
}

DeviceAccess::DeviceAccess() {
  heap().mutex.lock();
  if (heap().depth++ == 0) heap().protect(PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  if (--heap().depth == 0) heap().protect(PROT_NONE);
  heap().mutex.unlock();
}

}  // namespace advgpu::simulated
