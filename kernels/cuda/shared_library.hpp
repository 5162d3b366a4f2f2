// NVIDIA's libraries are loaded at their first use, so that a program starts without them.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "advgpu/errors.hpp"

/// Declares a member that points to a function of the member `library`. The function's own header
/// gives the type, so the compiler checks each call.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define ADVGPU_IMPORT(function) \
  decltype(&::function) function = library.find<decltype(&::function)>(#function)
// NOLINTEND(bugprone-macro-parentheses)

namespace advgpu::kernels::cuda {

/// The library stays loaded until the program ends.
class SharedLibrary {
 public:
  SharedLibrary(std::string_view stem, int major)
      : name_(fmt::format("lib{}.so.{}", stem, major)),
        handle_(dlopen(name_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ != nullptr) return;
    throw DeviceError(
        fmt::format("{} cannot be loaded ({}); put its folder on LD_LIBRARY_PATH", name_,
                    dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread.
  }

  template <typename Function>
  Function find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) throw DeviceError(fmt::format("{} has no {}", name_, symbol));
    return reinterpret_cast<Function>(address);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace advgpu::kernels::cuda
