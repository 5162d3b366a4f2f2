// Small tests and conversions of text, for names, files and messages. None depends on a locale.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace advgpu {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

/// Digits of any length, after an optional minus sign.
inline bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

inline std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return count;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

/// Quotes a text for a message: shortened, with control characters spelled out.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 60;
  std::string shown = "'";
  for (const unsigned char byte : text) {
    const bool continues_a_character = (byte & 0xC0) == 0x80;
    if (shown.size() > kLength + (continues_a_character ? 3 : 0)) return shown + "...'";
    shown += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte)
                                        : std::string(1, static_cast<char>(byte));
  }
  return shown + "'";
}

}  // namespace advgpu
