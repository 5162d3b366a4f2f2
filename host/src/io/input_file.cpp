#include "host/src/io/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <new>
#include <set>
#include <system_error>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/io/foreign_formats.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {

/// realloc moves a large block by remapping it, so growth neither copies nor doubles the memory.
void InputFile::reserve(std::size_t size) {
  char* const old = memory_.release();
  char* const grown = static_cast<char*>(std::realloc(old, size + kPadding));
  memory_.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
  prefer_huge_pages(grown, size + kPadding);
}

void InputFile::seal(std::size_t size) {
  reserve(size);
  std::fill_n(memory_.get() + size, kPadding, '\n');
  bytes_ = {memory_.get(), size};
}

InputFile::InputFile(std::filesystem::path name, const std::string& bytes)
    : name_(std::move(name)) {
  seal(bytes.size());
  std::ranges::copy(bytes, memory_.get());
}

InputFile::InputFile(const std::filesystem::path& path, bool may_stream)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? Descriptor::copy_of(STDIN_FILENO)
                              : Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))) {
  struct stat status{};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) {
    fail(std::generic_category().message(errno));
  }
  const std::uint64_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (S_ISDIR(status.st_mode)) {
    read_parts(path);
  } else if (!may_stream || path == "-" || !read_head(size)) {
    append(descriptor_.get(), size);
  }
}

/// Spark and Hadoop write a table as such a folder.
void InputFile::read_parts(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> parts;
  std::error_code fault;
  for (const auto& entry : std::filesystem::directory_iterator(folder, fault)) {
    if (entry.path().filename().string().starts_with("part-")) parts.insert(entry.path());
  }
  if (parts.empty()) fail("this is a folder, and it has no files named part-*");
  for (const std::filesystem::path& part : parts) {
    const Descriptor source(open(part.c_str(), O_RDONLY | O_CLOEXEC));
    if (source.get() < 0)
      fail(fmt::format("{}: {}", part.string(), std::generic_category().message(errno)));
    append(source.get(), 0);
    if (!bytes_.empty() && bytes_.back() != '\n') seal(bytes_.size() + 1);
  }
}

void InputFile::append(int source, std::uint64_t disk_size) {
  // zlib passes through what is not gzipped.
  const int descriptor = fcntl(source, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (descriptor < 0) fail(std::generic_category().message(errno));
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(descriptor, "rb"), gzclose);
  if (!stream) {
    close(descriptor);
    throw std::bad_alloc();
  }
  constexpr std::size_t kLeastRead = 1 << 16;
  constexpr std::size_t kMostRead = 1 << 30;
  gzbuffer(stream.get(), kLeastRead);
  const std::string what = fmt::format("reading {}", name_.string());
  require_host_memory(kLeastRead + disk_size, what);
  std::size_t size = bytes_.size();
  std::size_t capacity = size + kLeastRead + disk_size;
  std::size_t checked = size;
  for (int got = 1; got > 0; size += std::max(got, 0)) {
    if (size == capacity) {
      const std::size_t more = std::min(capacity, kMostRead);
      require_host_memory(more, fmt::format("{} beyond {}", what, byte_count_text(size)));
      capacity += more;
    }
    reserve(capacity);
    bytes_ = {memory_.get(), size};
    // Text is refused before the rest of it is read. Binary formats have an early zero byte.
    if (bytes_.substr(0, kLeastRead).find('\0') == bytes_.npos) checked = check_lines(checked);
    const std::size_t wanted = std::min(capacity - size, kLongestLine);
    got = gzread(stream.get(), memory_.get() + size, static_cast<unsigned>(wanted));
  }
  const int system_error = errno;
  seal(size);
  int fault = Z_OK;
  gzerror(stream.get(), &fault);
  if (fault == Z_ERRNO) fail(std::generic_category().message(system_error));
  if (fault == Z_MEM_ERROR) throw std::bad_alloc();
  if (fault != Z_OK) {
    fail(bytes_.data() + size,
         fault == Z_BUF_ERROR ? "the gzip stream is cut short" : "the gzip stream is corrupt");
  }
}

std::string InputFile::ending() const {
  const std::filesystem::path name = lower_case(name_.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

void InputFile::decode_utf16() {
  const auto marked = std::move(memory_);
  std::size_t in_left = bytes_.size();
  const std::size_t capacity = in_left / 2 * 3;
  std::size_t out_left = capacity;
  reserve(capacity);
  char* in = marked.get();
  char* out = memory_.get();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  seal(capacity - out_left);
  if (in_left != 0) fail(bytes_.data() + bytes_.size(), "cannot decode UTF-16; save it as UTF-8");
}

/// Returns how far the lines are known to be short. It looks at only one line end in kLongestLine.
std::size_t InputFile::check_lines(std::size_t from) const {
  while (bytes_.size() - from > kLongestLine) {
    const std::size_t end = bytes_.substr(from, kLongestLine + 1).find_last_of("\r\n");
    if (end == bytes_.npos) {
      fail(&bytes_[from],
           fmt::format("the line is longer than the limit of {} MiB", kLongestLine >> 20));
    }
    from += end + 1;
  }
  return from;
}

void InputFile::expect_text() {
  refuse_foreign_file(*this);
  if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) decode_utf16();
  if (bytes_.starts_with("\xEF\xBB\xBF")) bytes_.remove_prefix(3);
  if (const std::size_t zero = bytes_.find('\0'); zero != std::string_view::npos) {
    fail(bytes_.data() + zero,
         "a zero byte, so this is not UTF-8 text; unpack an archive, or save a workbook as CSV");
  }
  check_lines(0);
}

std::size_t InputFile::line_of(const char* position) const {
  std::size_t line = 1;
  std::size_t returns = 0;  // Each ends a line, unless a line feed follows them.
  for (const char* at = bytes_.data(); at < position; ++at) {
    if (*at == '\r') {
      ++returns;
    } else {
      line += *at == '\n' ? 1 : returns;
      returns = 0;
    }
  }
  return line + returns;
}

void InputFile::fail(std::string_view cause) const {
  if (partial()) throw NeedsWholeFile();
  throw InputError(fmt::format("{}: {}", name_.string(), cause));
}

void InputFile::fail(const char* position, std::string_view cause) const {
  const std::less<> before;
  if (partial() && (before(position, bytes_.data()) || !before(position, &bytes_.back()))) {
    throw NeedsWholeFile();
  }
  throw InputError(fmt::format("{}, line {}: {}", name_.string(), line_of(position), cause));
}

}  // namespace advgpu
