#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <tuple>

#include "advgpu/context.hpp"
#include "binding.hpp"
#include "idle_contexts.hpp"

namespace advgpu::python {

/// The context of one call from Python. A GPU's context is kept for later calls, since a new one
/// would check the card again.
class ContextLease {
 public:
  explicit ContextLease(ContextOptions options)
      : key_(options.device, options.device_index, options.threads, options.stream),
        context_(Idle::take(key_)) {
    options.on_fallback = warn;
    if (!context_) context_ = std::make_unique<Context>(options);
  }
  ContextLease(const ContextLease&) = delete;
  ContextLease& operator=(const ContextLease&) = delete;

  ~ContextLease() {
    // After an error or a fallback, the next call tries the card afresh, and warns again if need
    // be.
    const bool sound = std::uncaught_exceptions() == exceptions_ && context_->fallback().empty();
    if (!sound || context_->memory() == Memory::host) return;
    try {
      context_->wait();  // The memory that the call released goes back to the device only now.
      Idle::put_back(key_, std::move(context_));
    } catch (const std::exception&) {
      context_.reset();
    }
  }

  Context& operator*() const { return *context_; }
  Context* operator->() const { return context_.get(); }

 private:
  using Key = std::tuple<Device, int, unsigned, std::optional<void*>>;
  using Idle = IdleContexts<Key, Context>;

  Key key_;
  std::unique_ptr<Context> context_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace advgpu::python
