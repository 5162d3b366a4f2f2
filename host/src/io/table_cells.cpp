#include "advgpu/table_cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <memory>

namespace advgpu {
namespace {

constexpr char kFormulaGuard = '\'';

std::string_view after_leading(std::string_view letters, std::string_view text) {
  const auto skipped = [&](char letter) { return std::ranges::count(letters, letter) > 0; };
  return {std::ranges::find_if_not(text, skipped), text.end()};
}

/// Whether the text is like A1 or XFD1048576.
bool is_cell_address(std::string_view text) {
  const std::size_t letters = text.find_last_not_of("0123456789") + 1;
  const auto is_letter = [](char byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; };
  return letters >= 1 && letters <= 3 && letters < text.size() &&
         std::ranges::all_of(text.substr(0, letters), is_letter);
}

bool is_unsigned_decimal(std::string_view text) {
  double value = 0;
  const char* const end = std::to_address(text.end());
  return !text.starts_with('-') &&
         fast_float::from_chars(std::to_address(text.begin()), end, value).ptr == end;
}

/// A formula that already has apostrophes gets one more, so that no two texts are written alike.
bool needs_formula_guard(std::string_view text) {
  return is_formula(after_leading({&kFormulaGuard, 1}, text));
}

}  // namespace

bool is_formula(std::string_view text) {
  text = after_leading(" \t\r\n", text);
  if (text.empty()) return false;
  const std::string_view rest = text.substr(1);
  const auto holds = [&](std::string_view marks) { return rest.find_first_of(marks) != rest.npos; };
  if (text[0] == '+' || text[0] == '-') {
    return is_cell_address(rest) || (holds("(|!+-*/^&%<>=$") && !is_unsigned_decimal(rest));
  }
  return text[0] == '=' || (text[0] == '@' && holds("(|!"));
}

void append_cell(std::string& row, std::string_view text, char separator) {
  const auto needs_quotes = [&](const char& letter) {
    if (letter == separator) return true;
    if (letter > ',' && letter != ';') return false;
    // A spreadsheet may split at other marks than the separator, and run what follows one.
    if (letter == ',' || letter == ';') {
      const std::string_view rest(&letter + 1, text.end());
      if (is_formula(rest.substr(0, rest.find_first_of(",;")))) return true;
    }
    const bool rival = separator == ',' && (letter == ';' || letter == ' ');
    return rival || letter == '"' || letter == '\t' || letter == '\n' || letter == '\r';
  };
  const bool plain = !text.empty() && text[0] != '#' && text[0] != '%' && text[0] != '{' &&
                     text[0] != ' ' && text.back() != ' ' &&
                     std::ranges::none_of(text, needs_quotes) && !needs_formula_guard(text);
  if (!plain) return append_quoted_cell(row, text);
  row += text;
}

void append_quoted_cell(std::string& row, std::string_view text) {
  row += '"';
  if (needs_formula_guard(text)) row += kFormulaGuard;
  for (const char letter : text) row.append(letter == '"' ? 2 : 1, letter);
  row += '"';
}

std::string_view without_formula_guard(std::string_view quoted) {
  return quoted.starts_with(kFormulaGuard) && needs_formula_guard(quoted) ? quoted.substr(1)
                                                                          : quoted;
}

}  // namespace advgpu
