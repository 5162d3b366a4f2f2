// Splits text into rows and fields. Every text reader stands on this.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/io/input_file.hpp"

namespace advgpu {

struct Dialect {
  char separator = ' ';  ///< A space stands for any run of spaces and tabs.
  bool comments = true;  ///< Whether # and % mark a row, and a lone # ends one that has spaces.
  bool quotes = true;    ///< As in RFC 4180.
  bool doubled = false;  ///< Whether it takes two of the separator, as in "1::2".
};

struct Field {
  std::string_view text;  ///< Without quotes, or the blanks around it.
  bool quoted = false;

  bool blank() const { return text.empty() && !quoted; }
  bool operator==(const Field&) const = default;
};

struct Row {
  const char* start = nullptr;
  std::vector<Field> fields;
  std::size_t filled = 0;  ///< The fields up to the last that is not blank.
  bool marked = false;     ///< It starts with a comment mark.
  bool open_quote = false;
  std::forward_list<std::string> unescaped;  ///< Backs the fields that had doubled quotes.

  std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? fields[column].text : std::string_view();
  }
  /// Whether `test` holds for the text of every field that counts as filled.
  bool all(const auto& test) const {
    return std::ranges::all_of(std::span(fields).first(filled), test, &Field::text);
  }
};

class RowReader {
 public:
  /// Reads the rows that start in `text`, a part of an InputFile that ends where a line does.
  /// A quoted field may run on to `file_end`.
  RowReader(Dialect dialect, std::string_view text, const char* file_end);
  RowReader(Dialect dialect, std::string_view text) : RowReader(dialect, text, text.end()) {}

  /// Skips empty rows. Returns false at the end.
  bool next(Row& row);
  const char* position() const { return at_; }
  /// Lets `shortcut(at, end)` take whole lines, and goes on from the position that it returns.
  template <typename Shortcut>
  void skip(const Shortcut& shortcut) {
    at_ = shortcut(at_, end_);
  }

 private:
  bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && dialect_.separator != '\t');
  }
  bool stops(char letter) const { return stops_[static_cast<unsigned char>(letter)]; }
  const char* skip_padding(const char* at) const {
    while (is_padding(*at)) ++at;
    return at;
  }
  void split_line(Row& row);
  const char* read_quoted(const char* at, Row& row) const;
  const char* read_dictionary(const char* at, Row& row) const;

  Dialect dialect_;
  std::array<bool, 256> stops_{};
  const char* at_;
  const char* end_;
  const char* file_end_;
};

inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

inline const char* line_end(const char* at) {
  while (!is_line_end(*at)) ++at;
  return at;
}

/// What is left of a file from `position`, which may be just past its end.
std::string_view rest_of(const InputFile& file, const char* position);

/// Cuts text into runs of whole lines, at most one a thread.
std::vector<std::string_view> cut_at_lines(std::string_view text, int threads);

template <typename Item>
std::vector<Item> joined(const std::vector<std::vector<Item>>& runs) {
  std::vector<Item> all;
  for (const auto& run : runs) all.insert(all.end(), run.begin(), run.end());
  return all;
}

struct NoShortcut {
  const char* operator()(auto& /*state*/, const char* at, const char* /*end*/) const { return at; }
};

/// Reads the rows from `begin` on, in parallel. Each run of lines gets a state from
/// `make(bytes)`, and `visit(state, row)` for each row. Returns the states in the file's order.
/// After each row, `shortcut(state, at, end)` may take lines that it can read faster.
/// A row's text does not outlast the call that it is given to.
template <typename Make, typename Visit, typename Shortcut = NoShortcut>
auto read_rows(const InputFile& file, Dialect dialect, const char* begin, int threads,
               const Make& make, const Visit& visit, const Shortcut& shortcut = {}) {
  using State = decltype(make(std::size_t{0}));
  // Returns whether the last row ended with the run.
  const auto read_run = [&](State& state, std::string_view run, const char* text_end) {
    RowReader reader(dialect, run, text_end);
    for (Row row; reader.next(row);) {
      if (row.open_quote && !row.marked) file.fail(row.start, "a quote is never closed");
      visit(state, row);
      reader.skip([&](const char* at, const char* end) { return shortcut(state, at, end); });
    }
    return reader.position() == run.data() + run.size();
  };
  const auto in_parallel = [&](std::size_t count, const auto& read_part) {
    std::vector<State> states(count);
    parallel_tasks(count, threads, [&](std::size_t index) { states[index] = read_part(index); });
    return states;
  };
  if (file.partial()) {
    const std::vector<InputFile::Range> ranges = file.cut(begin, threads);
    return in_parallel(ranges.size(), [&](std::size_t index) {
      InputFile::Range range = ranges[index];
      State state = make(range.end - range.begin);
      for (std::string buffer; range.begin < range.end;) {
        const std::string_view run = file.next_lines(range, buffer);
        read_run(state, run, run.data() + run.size());
      }
      return state;
    });
  }
  struct CutInsideQuotes {};
  const std::string_view text = rest_of(file, begin);
  const auto attempt = [&](const std::vector<std::string_view>& runs) {
    return in_parallel(runs.size(), [&](std::size_t index) {
      State state = make(runs[index].size());
      if (!read_run(state, runs[index], text.data() + text.size()) && index + 1 < runs.size()) {
        throw CutInsideQuotes();
      }
      return state;
    });
  };
  try {
    return attempt(cut_at_lines(text, threads));
  } catch (const CutInsideQuotes&) {
    return attempt({text});
  }
}

}  // namespace advgpu
