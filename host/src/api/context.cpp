#include "advgpu/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "advgpu/device_memory.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/tables.hpp"
#include "host/src/api/input_faults.hpp"
#include "host/src/api/self_check.hpp"
#include "host/src/system/threads.hpp"
#include "kernels/device.hpp"

namespace advgpu {

/// A context's own processor, and the CPU that takes over what a GPU fails at.
class Context::Processors {
 public:
  Processors(const ContextOptions& options, int threads) : options_(options), threads_(threads) {
    const kernels::MemoryHook hook{options.allocator.allocate, options.allocator.deallocate};
    if (static_cast<bool>(hook.allocate) != static_cast<bool>(hook.release)) {
      throw OptionError("an allocator needs both allocate and deallocate");
    }
    const std::string problem = options.device != Device::cpu ? open_gpu(hook) : "";
    if (!own_) {
      if (options.stream.value_or(nullptr) != nullptr) {
        throw OptionError("a CUDA stream was given, but no GPU is in use" +
                          (problem.empty() ? "" : ": " + problem));
      }
      // With a GPU present, the caller's allocator may well give device memory.
      own_ = kernels::make_cpu_backend(threads, problem.empty() ? hook : kernels::MemoryHook{});
      if (!problem.empty()) report_fallback(problem);
    }
    current_ = own_.get();
  }

 private:
  friend class Context;

  /// Under Device::automatic, returns why a GPU that is present cannot be used.
  std::string open_gpu(const kernels::MemoryHook& hook) {
    const kernels::CudaSupport support = kernels::cuda_support(options_.device_index);
    if (!support.problem.empty()) {
      if (options_.device == Device::cuda) throw OptionError("cannot use CUDA: " + support.problem);
      return support.has_gpu ? support.problem : "";
    }
    try {
      own_ = kernels::make_cuda_backend(options_.device_index, options_.stream, hook);
      return "";
    } catch (const Error& error) {
      if (options_.device == Device::cuda) throw;
      return error.what();
    }
  }

  /// Each power of two of columns can have kernels of its own, and so has its own check.
  static std::uint32_t checked_width(std::size_t dim) {
    return static_cast<std::uint32_t>(std::bit_ceil(std::clamp<std::size_t>(dim, 16, kMaxDim)));
  }

  std::string run_check(Context& context, KernelFamily family, std::size_t dim) {
    struct Checking {
      Processors& processors;
      kernels::Backend* earlier = std::exchange(processors.current_, processors.own_.get());
      ~Checking() {
        processors.checking_ = false;
        processors.current_ = earlier;
      }
    } const scope{*this};
    checking_ = true;
    return find_kernel_problem(context, family, checked_width(dim));
  }

  bool passes(Context& context, KernelFamily family, std::size_t dim) {
    if (card_is_lost_) return false;
    const std::pair key{family, checked_width(dim)};
    if (const auto known = verdicts_.find(key); known != verdicts_.end()) return known->second;
    const bool insists = options_.device == Device::cuda;
    std::string problem;
    try {
      problem = run_check(context, family, dim);
      if (problem.empty() || !insists) verdicts_[key] = problem.empty();
    } catch (const OutOfMemory& error) {
      if (insists) throw;
      problem = error.what();  // No verdict is kept, since the memory may be free next time.
    }
    if (problem.empty()) return true;

    const std::string cause = fmt::format("{} failed its self-check for {}: {}", own_->name(),
                                          kKernelFamilyNames[static_cast<int>(family)], problem);
    if (insists) throw DeviceError(cause);
    if (!stand_in_) stand_in_ = kernels::make_cpu_backend(threads_, {});
    stand_in_->copy_through(own_.get());
    try {
      own_->wait();
    } catch (const DeviceError&) {
      card_is_lost_ = true;
    }
    report_fallback(cause);
    return false;
  }

  void report_fallback(const std::string& cause) {
    fallback_ = "Using the CPU, because " + cause;
    if (options_.on_fallback) options_.on_fallback(fallback_);
  }

  ContextOptions options_;
  int threads_;
  std::unique_ptr<kernels::Backend> own_;
  std::unique_ptr<kernels::Backend> stand_in_;
  kernels::Backend* current_ = nullptr;
  std::shared_ptr<InputFaults> own_faults_;  ///< Both are made when a plan first needs them.
  std::shared_ptr<InputFaults> stand_in_faults_;
  std::map<std::pair<KernelFamily, std::uint32_t>, bool> verdicts_;
  bool checking_ = false;
  bool card_is_lost_ = false;  ///< A kernel's crash ends the process's use of the card.
  std::string fallback_;
};

Context::Context(const ContextOptions& options)
    : threads_(resolve_threads(options.threads)),
      processors_(std::make_unique<Processors>(options, static_cast<int>(threads_))) {}

Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Memory Context::memory() const { return own_backend().is_device() ? Memory::device : Memory::host; }
std::string Context::name() const { return backend().name(); }
const std::string& Context::fallback() const { return processors_->fallback_; }
kernels::Backend& Context::backend() const { return *processors_->current_; }
kernels::Backend& Context::own_backend() const { return *processors_->own_; }

void Context::wait() {
  const Processors& all = *processors_;
  if (!all.card_is_lost_) all.own_faults_ ? all.own_faults_->raise() : own_backend().wait();
  if (all.stand_in_faults_) all.stand_in_faults_->raise();
}

std::shared_ptr<InputFaults> Context::input_faults() {
  auto& faults =
      &backend() == &own_backend() ? processors_->own_faults_ : processors_->stand_in_faults_;
  if (!faults) faults = std::make_shared<InputFaults>(backend());
  return faults;
}

void* Context::use_stream(void* stream) { return processors_->own_->use_stream(stream); }

std::string Context::check(KernelFamily family, std::size_t dim) try {
  return processors_->run_check(*this, family, dim);
} catch (const OutOfMemory& error) {
  return error.what();
}

kernels::Backend& Context::backend_for(KernelFamily family, std::size_t dim) {
  Processors& all = *processors_;
  if (all.checking_) return own_backend();
  const bool trusted = !all.options_.self_check || !own_backend().is_device();
  // Every family but the search works on a graph, which the samples' kernels prepare.
  const bool sound =
      trusted ||
      ((family == KernelFamily::neighbors || all.passes(*this, KernelFamily::samples, 0)) &&
       all.passes(*this, family, dim));
  all.current_ = sound ? all.own_.get() : all.stand_in_.get();
  return backend();
}

CudaInfo cuda_info(int device_index) {
  const kernels::CudaSupport support = kernels::cuda_support(device_index);
  return {support.build, support.driver, support.devices, support.problem};
}

std::shared_ptr<void> allocate_on_device(int device_index, std::size_t bytes) {
  return kernels::allocate_unowned(device_index, bytes);
}

void copy_on_device(int device_index, void* to, const void* from, std::size_t bytes) {
  kernels::copy_unowned(device_index, {to, from, bytes});
}

}  // namespace advgpu
