#include "standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <string_view>
#include <system_error>

namespace advgpu::cli {
namespace {

bool& log_is_silenced() {
  static bool silenced = false;
  return silenced;
}

/// Claims to have written everything, whatever became of it.
ssize_t write_log(void* /*cookie*/, const char* bytes, std::size_t size) {
  // A broken stdout still ends the process by this signal, as `advgpu walk -o - | head` expects.
  const auto usual = std::signal(SIGPIPE, SIG_IGN);
  for (std::string_view left(bytes, log_is_silenced() ? 0 : size); !left.empty();) {
    const ssize_t written = write(STDERR_FILENO, left.data(), left.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) left.remove_prefix(written);
  }
  std::signal(SIGPIPE, usual);
  return static_cast<ssize_t>(size);
}

}  // namespace

void secure_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // This takes the lowest free number. It opens the wrong way, so that using it still fails.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A write beyond `ulimit -f` then fails as on a full disk, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::FILE* const log = fopencookie(nullptr, "w", {.write = write_log});
  if (log == nullptr) throw std::bad_alloc();
  std::setvbuf(log, nullptr, _IONBF, 0);
  stderr = log;
}

void silence_log(bool silenced) { log_is_silenced() = silenced; }

void finish_stdout() {
  // A network file system may report a full disk only when the file is closed.
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0 && close(STDOUT_FILENO) == 0) return;
  throw stdout_fault(errno);
}

OutputError stdout_fault(int code) {
  return OutputError{"cannot write to standard output: " + std::generic_category().message(code)};
}

}  // namespace advgpu::cli
