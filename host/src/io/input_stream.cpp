// The part of InputFile that hands out runs of lines. A large text file is read a piece at a time,
// since clearing fresh memory for the whole text would take longer than parsing it.
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "host/src/io/input_file.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kHeadBytes = 1 << 20;
constexpr std::size_t kPieceBytes = 1 << 18;
constexpr std::size_t kLeastRangeBytes = 1 << 16;

std::string_view whole_lines_of(std::string_view text) {
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

}  // namespace

/// Comes back short at the file's end, or if the file has shrunk or cannot be read.
std::string_view InputFile::read_at(std::uint64_t offset, std::size_t size,
                                    std::string& buffer) const {
  if (!partial()) return std::string_view(memory_.get(), bytes_.end()).substr(offset, size);
  if (buffer.size() < size + kPadding) buffer.resize(size + kPadding);
  const ssize_t got = pread(descriptor_.get(), buffer.data(), size, static_cast<off_t>(offset));
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

bool InputFile::read_head(std::uint64_t size) {
  if (size < 2 * kHeadBytes) return false;
  disk_size_ = size;
  std::string buffer;
  const std::string_view head = whole_lines_of(read_at(0, kHeadBytes, buffer));
  // Gzip, archives, arrays and UTF-16 all have a zero byte.
  if (head.empty() || head.find('\0') != head.npos) {
    release();
    return false;
  }
  seal(head.size());
  std::ranges::copy(head, memory_.get());
  return true;
}

std::uint64_t InputFile::size_from(const char* position) const {
  const std::uint64_t size = partial() ? disk_size_ : bytes_.data() + bytes_.size() - memory_.get();
  return size - std::min<std::uint64_t>(size, position - memory_.get());
}

std::uint64_t InputFile::estimate_lines() const {
  constexpr std::uint64_t kSamples = 64;
  const std::uint64_t size = size_from(bytes_.begin());
  const std::uint64_t length = std::min<std::uint64_t>(size / kSamples, 1 << 13);
  std::string buffer;
  std::uint64_t lines = 0;
  for (std::uint64_t sample = 0; sample < kSamples; ++sample) {
    bool inside = false;
    for (const char letter : read_at(size / kSamples * sample, length, buffer)) {
      const bool ends = letter == '\n' || letter == '\r';
      lines += inside && ends ? 1 : 0;
      inside = !ends;
    }
  }
  return length == 0 ? size : size / kSamples * lines / length;
}

std::string_view InputFile::next_lines(Range& range, std::string& buffer) const {
  const std::uint64_t left = range.end - range.begin;
  if (!partial()) return read_at(std::exchange(range.begin, range.end), left, buffer);
  std::string_view text = read_at(range.begin, std::min<std::uint64_t>(left, kPieceBytes), buffer);
  if (text.size() < left) text = whole_lines_of(text);
  if (text.empty() || text.find('\0') != text.npos) throw NeedsWholeFile();
  std::fill_n(buffer.data() + text.size(), kPadding, '\n');
  range.begin += text.size();
  return text;
}

std::vector<InputFile::Range> InputFile::cut(const char* position, std::size_t count) const {
  std::vector<Range> ranges;
  std::string buffer;
  const std::uint64_t size = size_from(memory_.get());
  Range rest{size - size_from(position), size};
  const std::size_t reach = partial() ? kLeastRangeBytes : kLongestLine;
  for (auto left = std::min(count, size_from(position) / kLeastRangeBytes); left > 1; --left) {
    const std::uint64_t near = rest.begin + (rest.end - rest.begin) / left;
    const std::size_t line_end = read_at(near, reach, buffer).find_first_of("\r\n");
    if (line_end == std::string_view::npos) break;
    ranges.push_back({rest.begin, near + line_end + 1});
    rest.begin = ranges.back().end;
  }
  ranges.push_back(rest);
  return ranges;
}

}  // namespace advgpu
