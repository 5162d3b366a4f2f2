#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "advgpu/errors.hpp"
#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/math/portable.hpp"

namespace advgpu::kernels::cpu {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Rows are read at random, so with small pages most reads would miss the TLB.
void* allocate_pages(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage / 4 ? kHugePage : kCacheLine;
  void* pointer = std::aligned_alloc(alignment, round_up(bytes, alignment));
  if (pointer != nullptr && alignment == kHugePage) {
    madvise(pointer, round_up(bytes, alignment), MADV_HUGEPAGE);
  }
  return pointer;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, MemoryHook hook) : threads_(threads), hook_(std::move(hook)) {}

  bool is_device() const override { return false; }

  std::string name() const override {
    return fmt::format("CPU ({} thread{}, {})", threads_, threads_ == 1 ? "" : "s",
                       hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()));
  }

  std::uint64_t threads() const override { return threads_; }

  std::uint64_t round_walks() const override {
    return 4096 * std::uint64_t(std::min(threads_, 32));
  }

  void* allocate(std::size_t bytes) override {
    void* pointer = hook_.allocate ? hook_.allocate(bytes, nullptr) : allocate_pages(bytes);
    if (pointer == nullptr) {
      throw OutOfMemory(fmt::format("cannot allocate {} bytes of host memory", bytes));
    }
    return pointer;
  }

  void release(void* pointer, std::size_t bytes) noexcept override {
    hook_.release ? hook_.release(pointer, bytes, nullptr) : std::free(pointer);
  }

  bool has_memory_hook() const override { return static_cast<bool>(hook_.allocate); }

  void copy(const CopyJob& job) override {
    Backend* const gpu = copier();
    const bool on_gpu =
        gpu != nullptr && (gpu->is_device_address(job.to) || gpu->is_device_address(job.from));
    on_gpu ? gpu->copy(job) : copy_on_host(job);
  }

  void fill(void* pointer, unsigned char byte, std::size_t bytes) override {
    share_ranges(bytes, kHugePage, threads_,
                 [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                   std::memset(static_cast<char*>(pointer) + begin, byte, end - begin);
                 });
  }

  void wait() override {}

  std::function<void()> record(std::function<void()> work) override { return work; }

  std::size_t sort_scratch_bytes(std::uint64_t count, int /*key_bits*/) const override {
    return 2 * count * sizeof(std::uint32_t);
  }

  void sort(const SortJob& job) override {
    if (job.segment == 0) return radix_sort(job);
    share_ranges(job.count, job.segment, threads_,
                 [&](std::size_t first, std::size_t /*end*/, std::size_t /*member*/) {
                   radix_sort({job.keys + first, job.values + first, job.sorted_keys + first,
                               job.sorted_values + first, job.segment, job.segment_bits,
                               static_cast<std::uint32_t*>(job.scratch) + 2 * first});
                 });
  }

 private:
  const Families& families() const override { return families_; }

  int threads_;
  MemoryHook hook_;
  Families families_ = make_families(threads_);
};

}  // namespace
}  // namespace advgpu::kernels::cpu

namespace advgpu::kernels {

std::unique_ptr<Backend> make_cpu_backend(int threads, MemoryHook hook) {
  return std::make_unique<cpu::CpuBackend>(threads, std::move(hook));
}

}  // namespace advgpu::kernels
