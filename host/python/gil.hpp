// Releasing and taking the GIL. nanobind's guards abort the process if Python exits meanwhile.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace advgpu::python {

[[noreturn]] inline void sleep_until_exit() {
  for (;;) pause();
}

/// An exiting Python ends any daemon thread that asks for the GIL, by unwinding its stack. That
/// cannot pass a destructor, so the thread sleeps instead, as it does from Python 3.14 on.
template <typename Work>
auto unless_python_exits(Work work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    sleep_until_exit();
  }
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    unless_python_exits([this] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

template <typename Work>
auto without_gil(Work work) {
  const ReleasedGil released;
  return work();
}

/// The caller may already hold the GIL.
template <typename Work>
void with_gil(Work work) {
  if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) sleep_until_exit();
  struct Held {
    PyGILState_STATE state = unless_python_exits(PyGILState_Ensure);
    ~Held() { PyGILState_Release(state); }
  } const held;
  unless_python_exits(work);
}

}  // namespace advgpu::python
