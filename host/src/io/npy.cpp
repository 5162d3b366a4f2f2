#include "host/src/io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "host/src/utf8.hpp"

namespace advgpu {
namespace {

template <typename T>
T load_item(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double half_to_double(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double magnitude = exponent == 31  ? HUGE_VAL
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

/// What stands between `open` and `close` after a key of the header's dictionary.
std::string_view npy_entry(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t begin = header.find(open, header.find(':', header.find(key)));
  if (begin == header.npos) return "?";
  return header.substr(begin + 1, header.find(close, begin + 1) - begin - 1);
}

}  // namespace

NpyArray::NpyArray(const InputFile& file, std::optional<std::string> member)
    : file_(file),
      member_(std::move(member)),
      bytes_(member_ ? std::string_view(*member_) : file.bytes()) {
  constexpr std::string_view kCorrupt = "a NumPy array is cut short or corrupt";
  if (!is_npy(bytes_) || bytes_.size() < 12) file.fail(kCorrupt);
  data_ = bytes_[6] == 1 ? std::size_t{10} + load_item<std::uint16_t>(&bytes_[8])
                         : std::size_t{12} + load_item<std::uint32_t>(&bytes_[8]);
  if (data_ > bytes_.size()) file.fail(kCorrupt);
  const std::string_view header = bytes_.substr(0, data_);
  type_ = npy_entry(header, "'descr'", '\'', '\'');
  column_major_ = header.find("'fortran_order': True") != header.npos;
  if (type_.size() < 3 || type_[0] == '>') refuse_type();
  item_size_ = std::min<std::uint64_t>(parse_count(type_.substr(2)).value_or(0), 1 << 30) *
               (type_[1] == 'U' ? 4 : 1);
  if (item_size_ == 0) refuse_type();
  for (std::string_view left = npy_entry(header, "'shape'", '(', ')'); !left.empty();) {
    const std::size_t digits = std::min(left.find_first_of(",L"), left.size());
    const auto extent = parse_count(left.substr(0, digits));
    if (!extent || *extent > bytes_.size() + 1024 ||
        __builtin_mul_overflow(size_, *extent, &size_)) {
      file.fail(kCorrupt);
    }
    shape_.push_back(*extent);
    left.remove_prefix(std::min(left.find_first_not_of("L, ", digits), left.size()));
  }
  if (size_ > (bytes_.size() - data_) / item_size_) file.fail(kCorrupt);
}

void NpyArray::refuse_type() const {
  file_.fail(
      fmt::format("cannot use a NumPy array of type {} here; save plain little-endian "
                  "numbers, and names as str",
                  excerpt(type_)));
}

const char* NpyArray::item(std::size_t position) const {
  if (position >= size_) file_.fail("its NumPy arrays do not match in size");
  if (column_major_ && shape_.size() == 2) {
    position = position % shape_[1] * shape_[0] + position / shape_[1];
  }
  return bytes_.data() + data_ + position * item_size_;
}

std::uint64_t NpyArray::index(std::size_t position) const {
  if ((type_[1] != 'i' && type_[1] != 'u' && type_[1] != 'b') || item_size_ > 8) refuse_type();
  const char* const bytes = item(position);
  const bool negative = type_[1] == 'i' && (bytes[item_size_ - 1] & 0x80) != 0;
  std::uint64_t value = negative ? ~std::uint64_t{0} : 0;
  std::memcpy(&value, bytes, item_size_);
  return value;
}

double NpyArray::real(std::size_t position) const {
  if (type_[1] == 'i') return static_cast<double>(static_cast<std::int64_t>(index(position)));
  if (type_[1] != 'f') return static_cast<double>(index(position));
  if (item_size_ == 2) return half_to_double(load_item<std::uint16_t>(item(position)));
  if (item_size_ == 4) return load_item<float>(item(position));
  if (item_size_ != 8) refuse_type();
  return load_item<double>(item(position));
}

void NpyArray::copy_to(std::span<float> values) const {
  if (type_[1] == 'f' && item_size_ == sizeof(float) && !column_major_ && !values.empty() &&
      values.size() <= size_) {
    std::memcpy(values.data(), item(0), values.size_bytes());
    return;
  }
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = static_cast<float>(real(at));
}

std::string NpyArray::text(std::size_t position) const {
  if (type_[1] == 'i') return std::to_string(static_cast<std::int64_t>(index(position)));
  if (type_[1] == 'S') return {item(position), strnlen(item(position), item_size_)};
  if (type_[1] != 'U') return std::to_string(index(position));
  const char* const bytes = item(position);
  std::u32string points(item_size_ / 4, 0);
  std::memcpy(points.data(), bytes, item_size_);
  points.resize(points.find_last_not_of(U'\0') + 1);
  const std::optional<std::string> name = encode_utf8(points);
  if (!name) file_.fail("a name in a NumPy array is not Unicode");
  return *name;
}

Names NpyArray::texts() const {
  Names names;
  for (std::size_t at = 0; at < size_; ++at) names.push_back(text(at));
  return names;
}

std::string npy_header(std::string_view type, std::string_view shape) {
  // The format pads its header so that the data start at a multiple of 64 bytes.
  constexpr int kLength = 128 - 10;
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, shape);
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(kLength) + '\0' +
         fmt::format("{:<{}}\n", dictionary, kLength - 1);
}

}  // namespace advgpu
