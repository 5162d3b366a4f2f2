#include "host/src/io/plain_lines.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "host/src/io/rows.hpp"

namespace advgpu {
namespace {

constexpr std::uint64_t kEachByte = 0x0101010101010101;

inline std::uint64_t eight_bytes(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Counts the leading digits of a word from whose bytes '0' has been taken. A carry can come only
/// from a byte that is not a digit, and spoils only the bytes after it.
inline int leading_digits(std::uint64_t word) {
  return std::countr_zero(((word + 0x76 * kEachByte) | word) & 0x80 * kEachByte) / 8;
}

/// The value of the first one to eight digits of such a word.
inline std::uint32_t digits_value(std::uint64_t word, int digits) {
  word <<= 64 - 8 * digits;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(word * 10000 + (word >> 32));
}

/// Moves past up to eight digits. Returns kNoNode if there are none, or if a leading zero makes
/// them a name.
inline NodeId take_digits(const char*& at) {
  const std::uint64_t word = eight_bytes(at) ^ '0' * kEachByte;
  const int digits = leading_digits(word);
  if (digits == 0 || (*at == '0' && digits > 1)) return kNoNode;
  at += digits;
  return digits_value(word, digits);
}

/// Moves past a number. The result is not above 0 unless it is a normal, positive float.
inline float take_weight(const char*& at, const char* end) {
  // Seven digits and their power of ten are exact floats, so one division rounds correctly.
  static constexpr std::array<float, 8> kTens{1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F};
  std::uint64_t word = eight_bytes(at) ^ '0' * kEachByte;
  const int whole = leading_digits(word);
  const int point = at[whole] == '.' ? 1 : 0;
  if (whole < 8) {
    const std::uint64_t before = (std::uint64_t{1} << 8 * whole) - 1;
    if (point == 1) word = (word & before) | ((eight_bytes(at + 1) ^ '0' * kEachByte) & ~before);
    const int digits = leading_digits(word);
    if (digits > 0 && digits < 8 && is_line_end(at[digits + point])) {
      at += digits + point;
      return static_cast<float>(digits_value(word, digits)) / kTens[digits - whole];
    }
  }
  float weight = 0;
  at = fast_float::from_chars(at, end, weight).ptr;
  return std::isnormal(weight) ? weight : 0;
}

/// Two small integers, and perhaps a weight.
template <bool kWeighted>
const char* add_numbered_lines(EdgeRun& run, const char* at, const char* end, char separator) {
  const std::size_t limit = run.integer_limit();
  NodeId integer_end = 0;
  while (at < end) {
    const char* next = at;
    if (is_line_end(*next)) {
      ++at;
      continue;
    }
    const NodeId source = take_digits(next);
    if (source >= limit || *next++ != separator) break;
    const NodeId target = take_digits(next);
    if (target >= limit) break;
    std::optional<float> weight;
    if constexpr (kWeighted) {
      if (*next++ != separator) break;
      weight = take_weight(next, end);
      if (*weight <= 0) break;
    }
    if (!is_line_end(*next)) break;
    integer_end = std::max({integer_end, source + 1, target + 1});
    run.add({source, target}, weight);
    at = next + 1;
  }
  run.cover_integers(integer_end);
  return at;
}

/// The first byte that is the separator, or a control character up to a carriage return.
inline const char* field_end(const char* at, char separator) {
  for (;; at += 8) {
    const std::uint64_t word = eight_bytes(at);
    const std::uint64_t other = word ^ static_cast<unsigned char>(separator) * kEachByte;
    const std::uint64_t stops =
        (((other - kEachByte) & ~other) | ((word - ('\r' + 1) * kEachByte) & ~word)) &
        0x80 * kEachByte;
    if (stops != 0) return at + std::countr_zero(stops) / 8;
  }
}

/// Returns the next line's start, or null if this one is not plain.
const char* add_plain_line(const PlainLines& layout, EdgeRun& run, const char* at) {
  std::string_view source;
  std::string_view target;
  std::optional<float> weight;
  for (std::size_t column = 0; column < layout.width; ++column) {
    const char* const stop = field_end(at, layout.separator);
    const std::string_view field(at, stop);
    // Quotes, comment marks and padding all come before '&'.
    const bool plain =
        field.empty() ? layout.separator != ' '
                      : static_cast<unsigned char>(*at) >= '&' && *at != '{' && field.back() != ' ';
    if (!plain || (column == 0 && field == layout.header_start) ||
        (column + 1 < layout.width ? *stop != layout.separator : !is_line_end(*stop))) {
      return nullptr;
    }
    if (column == layout.source) source = field;
    if (column == layout.target) target = field;
    if (column == layout.weight) {
      weight = take_weight(at, stop);
      if (*weight <= 0 || at != stop) return nullptr;
    }
    at = stop + 1;
  }
  if (source.empty() || target.empty() ||
      (layout.integers && !(is_integer(source) && is_integer(target)))) {
    return nullptr;
  }
  run.end_row();
  run.add({run.token(source), run.token(target)}, weight);
  return at;
}

}  // namespace

const char* PlainLines::operator()(EdgeRun& run, const char* at, const char* end) const {
  const bool numbered = integers && source == 0 && target == 1 && width == (weight ? 3U : 2U) &&
                        !is_integer(header_start);
  while (at < end) {
    if (numbered) {
      at = weight ? add_numbered_lines<true>(run, at, end, separator)
                  : add_numbered_lines<false>(run, at, end, separator);
      if (at >= end) break;
    }
    const char* const next = is_line_end(*at) ? at + 1 : add_plain_line(*this, run, at);
    if (next == nullptr) break;
    at = next;
  }
  return at;
}

}  // namespace advgpu
