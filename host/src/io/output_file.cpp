#include "advgpu/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <random>
#include <ranges>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "advgpu/errors.hpp"
#include "host/src/io/commit_lock.hpp"
#include "host/src/io/descriptor.hpp"

namespace advgpu {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void fail_to_write(const fs::path& path, int code) {
  throw OutputError(fmt::format("cannot write {}: {}",
                                path == "-" ? "to standard output" : "'" + path.string() + "'",
                                std::generic_category().message(code)));
}

bool names_a_descriptor(const fs::path& path) {
  std::error_code error;
  return fs::is_symlink(path, error) && fs::equivalent(path.parent_path(), "/proc/self/fd", error);
}

fs::path hidden_name_beside(const fs::path& path) {
  std::random_device entropy;
  return path.parent_path() / fmt::format(".advgpu-{:08x}{:08x}", entropy(), entropy());
}

/// Opens a file while holding the descriptor numbers of any closed standard streams. Otherwise the
/// file could get such a number for an instant, and another thread could print into it.
Descriptor open_for_output(const fs::path& path, int flags, mode_t mode = 0) {
  std::vector<int> stand_ins;
  do {
    stand_ins.push_back(open("/", O_PATH | O_CLOEXEC));
  } while (stand_ins.back() >= 0 && stand_ins.back() < STDERR_FILENO);
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  for (const int number : stand_ins) {
    if (number >= 0) close(number);
  }
  return file;
}

/// Earlier files, under hidden names. They come back at the end of the scope, unless dropped.
class SetAside {
 public:
  SetAside() = default;
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside() {
    // The first file comes back last, and only if all the others did.
    for (const auto& [place, hidden] : std::views::reverse(moves_)) {
      if (hidden.empty()) {
        unlink(place.c_str());
      } else if (std::rename(hidden.c_str(), place.c_str()) != 0) {
        return;
      }
    }
  }

  void add(const fs::path& place) {
    if (std::error_code error; fs::is_directory(fs::symlink_status(place, error))) {
      fail_to_write(place, EISDIR);
    }
    fs::path& hidden = moves_.emplace_back(place, hidden_name_beside(place)).second;
    if (std::rename(place.c_str(), hidden.c_str()) == 0) return;
    const int code = errno;
    if (code == ENOENT) return hidden.clear();
    moves_.pop_back();
    fail_to_write(place, code);
  }

  void drop() {
    for (const auto& [place, hidden] : std::exchange(moves_, {})) unlink(hidden.c_str());
  }

 private:
  std::vector<std::pair<fs::path, fs::path>> moves_;
};

}  // namespace

fs::path end_of_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    if (names_a_descriptor(path)) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

class OutputFile::State {
 public:
  explicit State(fs::path given) : path(std::move(given)), target_(end_of_links(path)) {
    if (path == "-" || names_a_descriptor(target_)) {
      open_stream(Descriptor::copy_of(path == "-" ? STDOUT_FILENO : std::stoi(target_.filename())));
      if ((fcntl(file_.get(), F_GETFL) & O_ACCMODE) == O_RDONLY) fail(EBADF);
      return;
    }
    struct stat earlier{};
    if (stat(target_.c_str(), &earlier) == 0) {
      if (!S_ISREG(earlier.st_mode)) {
        open_stream(open_for_output(target_, O_WRONLY));
        return;
      }
      check(faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS));
      earlier_ = earlier;
    } else if (errno != ENOENT || !target_.has_filename()) {
      fail(errno);
    }
    // The process may change its working folder before the commit.
    target_ = fs::absolute(target_);
    file_ = open_for_output(target_.parent_path(), O_TMPFILE | O_RDWR, mode());
    if (file_.get() < 0 || access(proc_link().c_str(), F_OK) != 0) {
      // This file system has no nameless files. So test now that the folder can be written, and
      // make the temporary file only when there are bytes to write.
      open_named();
      discard();
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { discard(); }

  void write(std::string_view bytes) {
    if (finished_) fail(EBADF);
    if (buffer_.size() + bytes.size() > kBufferBytes) drain();
    if (bytes.size() > kBufferBytes) {
      put(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  void flush() {
    drain();
    if (!stream) check(fsync(file_.get()));
  }

  /// Takes the target's name. Call it after flush().
  void finish() {
    if (!stream) publish();
    finished_ = true;
    discard();
  }

  /// Whether the target already holds what was flushed.
  bool changes_nothing() const {
    const Descriptor earlier(open(target_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    std::string ours(kBufferBytes, '\0');
    std::string theirs = ours;
    for (off_t offset = 0;; offset += kBufferBytes) {
      const ssize_t got = pread(file_.get(), ours.data(), kBufferBytes, offset);
      if (got < 0 || pread(earlier.get(), theirs.data(), kBufferBytes, offset) != got) return false;
      if (ours != theirs) return false;
      if (got == 0) return true;
    }
  }

  const fs::path& target() const { return target_; }

  const fs::path path;
  bool stream = false;

 private:
  static constexpr std::size_t kBufferBytes = 1 << 16;

  /// After any fault the file may have a hole, so it can no longer be committed.
  [[noreturn]] void fail(int code) {
    finished_ = true;
    fail_to_write(path, code);
  }

  void check(int result) {
    if (result < 0) fail(errno);
  }

  void open_stream(Descriptor descriptor) {
    check(descriptor.get());
    file_ = std::move(descriptor);
    stream = true;
  }

  mode_t mode() const { return earlier_ ? earlier_->st_mode & 0777 : 0666; }
  std::string proc_link() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

  void open_named() {
    fs::path name = hidden_name_beside(target_);
    file_ = open_for_output(name, O_CREAT | O_EXCL | O_RDWR, mode());
    check(file_.get());
    temporary_ = std::move(name);
  }

  void put(std::string_view bytes) {
    if (finished_) fail(EBADF);
    if (file_.get() < 0) open_named();
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail(errno);
      if (written > 0) bytes.remove_prefix(written);
    }
  }

  void drain() {
    put(buffer_);
    buffer_.clear();
  }

  bool link_to(const fs::path& name) const {
    return linkat(AT_FDCWD, proc_link().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  void publish() {
    if (earlier_) {
      // The new file keeps the earlier file's permissions. If it cannot keep that file's group, our
      // own group is not given the other group's rights.
      const bool same_group = fchown(file_.get(), earlier_->st_uid, earlier_->st_gid) == 0 ||
                              fchown(file_.get(), -1, earlier_->st_gid) == 0;
      fchmod(file_.get(), same_group ? mode() : mode() & ~S_IRWXG);
    }
    if (temporary_.empty()) {
      if (link_to(target_)) return;
      // A link cannot replace a file, so the whole file has a second name for an instant.
      fs::path name = hidden_name_beside(target_);
      if (!link_to(name)) fail(errno);
      temporary_ = std::move(name);
    }
    check(std::rename(temporary_.c_str(), target_.c_str()));
    temporary_.clear();
  }

  void discard() noexcept {
    file_ = Descriptor();
    if (!temporary_.empty()) unlink(temporary_.c_str());
    temporary_.clear();
  }

  fs::path target_;
  fs::path temporary_;
  std::optional<struct stat> earlier_;
  Descriptor file_;
  std::string buffer_;
  bool finished_ = false;
};

OutputFile::OutputFile(const fs::path& path) : state_(std::make_unique<State>(path)) {}
OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

const fs::path& OutputFile::path() const { return state_->path; }
bool OutputFile::is_stream() const { return state_->stream; }
void OutputFile::write(std::string_view bytes) { state_->write(bytes); }
void OutputFile::flush() { state_->flush(); }

void OutputFile::commit() {
  state_->flush();
  state_->finish();
}

void OutputFile::commit_together(std::span<OutputFile> files, std::span<const fs::path> obsolete) {
  std::vector<State*> replacing;
  for (OutputFile& file : files) {
    file.is_stream() ? file.commit() : file.flush();
    if (!file.is_stream()) replacing.push_back(file.state_.get());
  }
  std::optional<CommitLock> lock;
  if (!replacing.empty()) lock.emplace(replacing.front()->target());
  // If only the first file changes, as when a graph is trained again, it never has to be missing.
  const bool others_stay =
      std::ranges::all_of(replacing | std::views::drop(1), &State::changes_nothing) &&
      std::ranges::all_of(obsolete,
                          [](const fs::path& path) { return access(path.c_str(), F_OK) != 0; });
  SetAside earlier;
  if (!others_stay) {
    for (const State* file : replacing) earlier.add(file->target());
    for (const fs::path& path : obsolete) earlier.add(path);
  }
  for (State* file : std::views::reverse(replacing)) file->finish();
  earlier.drop();
}

}  // namespace advgpu
