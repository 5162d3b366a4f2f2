#include "host/src/io/separator.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "host/src/io/numbers.hpp"

namespace advgpu {
namespace {

/// Whether the separator splits this row, and is not merely inside one of its fields.
bool splits(const Row& row, char separator) {
  if (row.fields.size() < 2) return false;
  if (separator == ' ' || separator == '\t') return true;
  const bool cut_in_quotes = std::ranges::any_of(row.fields, [](const Field& field) {
    return !field.quoted && std::ranges::count(field.text, '"') % 2 == 1;
  });
  if (cut_in_quotes) return false;
  const std::string_view first = row[0];
  if (row.fields[0].quoted) return true;
  if (first.find('\t') != first.npos) return false;
  if (separator != ',') return true;
  const bool decimal_comma = std::ranges::count(first, ' ') >= 2 && !row[1].empty() &&
                             is_integer(first.substr(first.rfind(' ') + 1)) && is_digit(row[1][0]);
  return !decimal_comma && first.find(';') == first.npos;
}

struct Trial {
  Trial(const InputFile& file, char candidate, bool comments)
      : separator(candidate), rows(first_rows(file, {candidate, comments}, 100)) {
    if (!std::ranges::all_of(rows, &Row::marked)) std::erase_if(rows, std::mem_fn(&Row::marked));
    split = std::ranges::count_if(rows, [&](const Row& row) { return splits(row, separator); });
  }

  /// The rows that are surely past any title or header.
  std::span<const Row> late_rows() const { return std::span(rows).subspan(rows.size() / 2); }
  bool even() const {
    return std::ranges::all_of(late_rows(),
                               [&](const Row& row) { return row.filled == rows.back().filled; });
  }
  bool all_fields(const auto& test) const {
    return std::ranges::all_of(late_rows(), [&](const Row& row) { return row.all(test); });
  }

  char separator;
  std::vector<Row> rows;
  std::size_t split = 0;
};

/// The separator that a line shows by itself, or 0. networkx writes one before a dictionary, and
/// MovieLens has "::" after a number.
char shown_separator(const Row& row) {
  const std::string_view line(row.start, line_end(row.start));
  const bool tabbed = line.find('\t') != line.npos;
  if (line.find("::") != line.npos && !tabbed && is_integer(line.substr(0, line.find("::"))))
    return ':';
  const std::size_t open = std::min(line.find("{'"), line.find("{}"));
  if (open == line.npos || open < 3 || !line.ends_with('}')) return 0;
  const std::size_t at = line.find_last_not_of(' ', open - 1);
  if (at != line.npos && std::string_view("\t,;|").find(line[at]) != line.npos) return line[at];
  return line[open - 1] == ' ' && !tabbed ? ' ' : '\0';
}

}  // namespace

bool could_be_name(const Row& row) {
  const std::string_view first = row[0];
  return first.size() > 1 && std::string_view(" \t#%").find(first[1]) == first.npos;
}

std::vector<Row> first_rows(const InputFile& file, Dialect dialect, std::size_t count) {
  constexpr std::size_t kEnoughFields = 1 << 14;
  constexpr std::size_t kLeastRows = 24;
  RowReader reader(dialect, file.bytes());
  std::vector<Row> rows;
  std::size_t fields = 0;
  for (Row row; rows.size() < (fields < kEnoughFields ? count : kLeastRows);) {
    if (!reader.next(row)) {
      if (file.partial()) throw NeedsWholeFile();
      break;
    }
    if (row.marked && !could_be_name(row)) continue;
    fields += row.fields.size();
    rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

Dialect find_dialect(const InputFile& file, bool comments) {
  const Trial spaces(file, ' ', comments);
  if (spaces.rows.empty()) return {' ', comments};
  const char shown = shown_separator(spaces.rows.back());
  const Row& top = spaces.rows[0];
  if (shown == ':' &&
      std::string_view(top.start, line_end(top.start)).find("::") != std::string_view::npos) {
    return {.separator = ':', .comments = comments, .quotes = false, .doubled = true};
  }
  if (shown != 0 && shown == shown_separator(top)) return {shown, comments};
  const bool spaces_fit = spaces.split == spaces.rows.size() && spaces.even();
  Trial best(file, '\t', comments);
  const bool tabbed_header = best.split > 1 && best.rows[0].filled == best.rows.back().filled &&
                             !is_number(spaces.rows[0][0]);
  const bool tabs_suffice =
      best.split >= spaces.split && best.even() &&
      (tabbed_header || best.all_fields([](auto text) { return text.find(' ') == text.npos; }));
  for (const char separator : {';', ',', '|'}) {
    if (separator == '|' && (spaces_fit || best.split * 2 > best.rows.size())) break;
    Trial trial(file, separator, comments);
    // Shares, not counts: a wrong separator makes extra rows out of quoted line breaks.
    if (trial.split * best.rows.size() > best.split * trial.rows.size()) best = std::move(trial);
  }
  // Numbers hold no spaces, so among them tabs and spaces may mix.
  if (best.separator == '\t' && !tabs_suffice && spaces.all_fields(is_number) &&
      (spaces.even() || !best.even())) {
    return {' ', comments};
  }
  const bool fits = best.split * 2 > best.rows.size() || best.split >= spaces.split;
  return {best.split > 0 && fits ? best.separator : ' ', comments};
}

}  // namespace advgpu
