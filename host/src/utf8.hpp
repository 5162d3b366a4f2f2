#pragma once

#include <algorithm>
#include <locale>
#include <optional>
#include <string>
#include <string_view>

namespace advgpu {

/// The standard facet between UTF-8 and UTF-32, which depends on no locale.
inline const auto& utf8_facet() {
  return std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
}

/// The code points of text that is valid UTF-8.
inline std::optional<std::u32string> decode_utf8(std::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  std::u32string points(text.size(), 0);
  std::mbstate_t state{};
  const char8_t* read = nullptr;
  char32_t* written = nullptr;
  if (utf8_facet().in(state, bytes.data(), bytes.data() + bytes.size(), read, points.data(),
                      points.data() + points.size(), written) != std::codecvt_base::ok) {
    return std::nullopt;
  }
  points.resize(written - points.data());
  const auto is_surrogate = [](char32_t point) { return point >= 0xD800 && point <= 0xDFFF; };
  if (std::ranges::any_of(points, is_surrogate)) return std::nullopt;
  return points;
}

/// Returns nothing if the code points are not Unicode.
inline std::optional<std::string> encode_utf8(std::u32string_view points) {
  std::u8string text(4 * points.size(), 0);
  std::mbstate_t state{};
  const char32_t* read = nullptr;
  char8_t* written = nullptr;
  if (utf8_facet().out(state, points.data(), points.data() + points.size(), read, text.data(),
                       text.data() + text.size(), written) != std::codecvt_base::ok) {
    return std::nullopt;
  }
  return std::string(text.data(), written);
}

}  // namespace advgpu
