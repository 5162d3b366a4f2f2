#include "host/src/io/rows.hpp"

#include <algorithm>

#include "advgpu/table_cells.hpp"

namespace advgpu {

RowReader::RowReader(Dialect dialect, std::string_view text, const char* file_end)
    : dialect_(dialect), at_(text.data()), end_(text.data() + text.size()), file_end_(file_end) {
  stops_['\n'] = stops_['\r'] = true;
  stops_[static_cast<unsigned char>(dialect.separator)] = true;
  if (dialect.separator == ' ') stops_['\t'] = true;
}

bool RowReader::next(Row& row) {
  while (at_ < end_) {
    if (is_line_end(*at_)) {
      ++at_;
      continue;
    }
    split_line(row);
    row.filled = row.fields.size();
    while (row.filled > 0 && row.fields[row.filled - 1].blank()) --row.filled;
    // Writers that quote everything write an empty row as "","".
    if (std::ranges::any_of(row.fields, [](const Field& field) { return !field.text.empty(); })) {
      return true;
    }
  }
  return false;
}

void RowReader::split_line(Row& row) {
  const bool spaced = dialect_.separator == ' ';
  row.start = at_;
  row.fields.clear();
  row.unescaped.clear();
  row.open_quote = false;
  const char* at = skip_padding(at_);
  row.marked = dialect_.comments && (*at == '#' || *at == '%');
  while (true) {
    const char* after = nullptr;
    if (*at == '"' && dialect_.quotes) after = read_quoted(at, row);
    if (*at == '{' && dialect_.quotes && row.fields.size() >= 2) after = read_dictionary(at, row);
    if (after == nullptr) {
      after = at;
      while (!stops(*after) ||
             (dialect_.doubled && *after == dialect_.separator && after[1] != *after))
        ++after;
      const char* last = after;
      while (last > at && is_padding(last[-1])) --last;
      row.fields.emplace_back().text = {at, last};
    }
    at = after;
    if (is_line_end(*at)) break;
    at = skip_padding(at + (dialect_.doubled ? 2 : 1));
    if (!spaced) continue;
    if (*at == '#' && dialect_.comments && stops(at[1])) at = line_end(at);
    if (is_line_end(*at)) break;
  }
  at_ = at + 1;
}

/// Returns null if the quote is a part of the text, as in `"Big" Al`.
const char* RowReader::read_quoted(const char* at, Row& row) const {
  const char* const bound = row.marked ? line_end(at) : file_end_;
  const char* close = std::find(at + 1, bound, '"');
  bool doubled = false;
  for (; close != bound && close[1] == '"'; doubled = true) {
    close = std::find(close + 2, bound, '"');
  }
  std::string_view text(at + 1, close);
  const char* after = close;
  if (close != bound) after = dialect_.separator == ' ' ? close + 1 : skip_padding(close + 1);
  if (close == bound || !stops(*after)) {
    row.open_quote |= close == bound || std::ranges::any_of(text, is_line_end);
    return nullptr;
  }
  if (doubled) {
    std::string& plain = row.unescaped.emplace_front();
    for (std::size_t index = 0; index < text.size(); index += text[index] == '"' ? 2 : 1) {
      plain += text[index];
    }
    text = plain;
  }
  row.fields.push_back({without_formula_guard(text), true});
  return after;
}

/// networkx ends a row with a Python dictionary, and does not quote the separators in it.
const char* RowReader::read_dictionary(const char* at, Row& row) const {
  if (at[1] != '\'' && at[1] != '"' && at[1] != '}') return nullptr;
  const char* const end = line_end(at);
  const char* last = end;
  while (is_padding(last[-1]) || last[-1] == dialect_.separator) --last;
  row.fields.push_back({{at, last}});
  return end;
}

std::string_view rest_of(const InputFile& file, const char* position) {
  const char* const end = file.bytes().data() + file.bytes().size();
  return {std::min(position, end), end};
}

}  // namespace advgpu
