#include "host/src/io/edge_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "host/src/io/edge_header.hpp"
#include "host/src/io/index_column.hpp"
#include "host/src/io/numbers.hpp"

namespace advgpu {
namespace {

using Columns = std::vector<std::size_t>;

class ColumnFinder {
 public:
  ColumnFinder(const Table& table, const ReadOptions& options)
      : table_(table), options_(options), free_(table.used_columns()) {
    // The names 0, 1, 2 say nothing.
    named_ = !std::ranges::all_of(table.keys(),
                                  [](auto& key) { return key.empty() || is_integer(key); });
  }

  EdgeColumns find() {
    const bool dictionaries =
        table_.width() >= 3 && is_dictionary(table_.sample()[0][table_.width() - 1]);
    if (dictionaries) {
      std::erase(free_, table_.width() - 1);
      found_.weight = table_.width() - 1;
      found_.dictionary_key = options_.weight_column.empty() ? "weight" : options_.weight_column;
    } else {
      found_.weight = take_given(options_.weight_column, "--weight-column");
    }
    find_ends();
    if (!wants_weights(options_)) return {found_.source, found_.target};
    if (!found_.weight) found_.weight = named_ ? weight_by_name() : weight_by_position();
    return found_;
  }

 private:
  std::optional<std::size_t> take_given(const std::string& wanted, std::string_view option) {
    if (wanted.empty()) return std::nullopt;
    const std::size_t column = table_.column(wanted, option);
    if (std::erase(free_, column) == 0) {
      table_.fail(fmt::format("{} names {}, which is empty or has another use", option,
                              table_.describe(column)));
    }
    return column;
  }

  void find_ends() {
    const auto source = take_given(options_.source_column, "--source-column");
    const auto target = take_given(options_.target_column, "--target-column");
    Columns ends = source && target ? Columns{}
                   : named_         ? ends_by_name()
                                    : ends_by_position(source || target);
    if (ends.size() < (source ? 0U : 1U) + (target ? 0U : 1U)) {
      table_.fail(
          "too few fields: an edge needs two nodes; if they are there, name the --separator");
    }
    found_.source = source ? *source : ends[0];
    found_.target = target ? *target : ends[source ? 0 : 1];
    std::erase(free_, found_.source);
    std::erase(free_, found_.target);
  }

  Columns ends_by_name() const {
    const auto& keys = table_.keys();
    Columns ends = free_;
    const auto drop = [&](const auto& test) {
      if (ends.size() - std::ranges::count_if(ends, test) >= 2) std::erase_if(ends, test);
    };
    drop([&](std::size_t column) { return keys[column].empty(); });
    drop([&](std::size_t column) { return weight_rank(keys[column]) > 0; });
    drop(
        [&](std::size_t column) { return is_attribute_key(keys[column]) && keys[column] != "id"; });
    drop([&](std::size_t column) { return keys[column] == "id"; });
    const auto twins = find_named_ends(keys);
    if (twins &&
        std::ranges::count(free_, twins->source) + std::ranges::count(free_, twins->target) == 2 &&
        (twins->sign == HeaderSign::strong || std::min(twins->source, twins->target) <= ends[1])) {
      return {twins->source, twins->target};
    }
    // Two columns of words among columns of numbers are the nodes.
    const auto numeric = [&](std::size_t column) { return table_.all_in(column, is_number); };
    if (ends.size() > 2 && !numeric(ends[0]) && !numeric(ends[1])) drop(numeric);
    if (ends.size() > 2) {
      table_.file().fail(table_.header_start(),
                         "the header does not say which columns hold the nodes; name them with "
                         "--source-column and --target-column");
    }
    return ends;
  }

  Columns ends_by_position(bool one_given) {
    if (free_.size() < 3 || one_given) return free_;
    if (table_.sample().size() == 2 && free_.size() > 8 &&
        has_whole_ids(table_, {free_[0], free_.back()})) {
      table_.fail("two long rows, which may be sources and targets; save one edge a row");
    }
    const bool arrows =
        table_.all_in(free_[1], [](auto text) { return is_among(text, {"->", "--", "<->", "|"}); });
    if (arrows) {
      free_.erase(free_.begin() + 1);
    } else if (!table_.keys().empty() ? table_.keys()[free_[0]].empty()
                                      : has_bare_index(table_, free_)) {
      free_.erase(free_.begin());
    }
    return free_;
  }

  std::optional<std::size_t> weight_by_name() const {
    const auto rank = [&](std::size_t column) { return weight_rank(table_.keys()[column]); };
    Columns best = free_;
    const int top = best.empty() ? 0 : rank(std::ranges::max(best, {}, rank));
    std::erase_if(best, [&](std::size_t column) { return top == 0 || rank(column) < top; });
    if (best.size() > 1) {
      table_.file().fail(
          table_.header_start(),
          fmt::format("{} or {} may be the weight; choose with --weight-column, or pass "
                      "--unweighted",
                      table_.describe(best[0]), table_.describe(best[1])));
    }
    if (!best.empty()) return best[0];
    // Words above numbers may be a header that we cannot read, or a first row with a bad weight.
    const auto unknown = std::ranges::find_if(free_, [&](std::size_t column) {
      return !is_attribute_key(table_.keys()[column]) && table_.all_in(column, is_number);
    });
    if (table_.header_inferred() && unknown != free_.end()) {
      table_.file().fail(
          table_.header_start(),
          fmt::format("{} is not a number or a known name for weights; if this is a header, "
                      "choose with --weight-column, or pass --unweighted",
                      table_.describe(*unknown)));
    }
    return std::nullopt;
  }

  std::optional<std::size_t> weight_by_position() const {
    if (free_.empty()) return std::nullopt;
    if (!konect_kind(table_.file()).empty()) return free_[0];
    Columns left = free_;
    if (table_.all_in(left.back(), is_unix_time)) left.pop_back();
    // Before the nodes, a column that numbers the rows is an index.
    if (!left.empty() && left[0] < found_.source && could_be_index(table_, left[0])) {
      left.erase(left.begin());
    }
    if (left.empty()) return std::nullopt;
    if (left.size() > 1) {
      table_.fail(
          fmt::format("{} columns and no header, so the weight is unclear; choose it with "
                      "--weight-column, or pass --unweighted",
                      table_.width()));
    }
    if (table_.all_in(left[0], std::not_fn(is_number))) {
      table_.fail(
          fmt::format("the weight {} is not a number; pass --unweighted to ignore {}, or name "
                      "the --separator if names hold spaces",
                      excerpt(table_.sample()[0][left[0]]), table_.describe(left[0])));
    }
    return left[0];
  }

  const Table& table_;
  const ReadOptions& options_;
  Columns free_;  ///< The columns that have no use yet.
  bool named_ = false;
  EdgeColumns found_;
};

}  // namespace

Table edge_table(const InputFile& file, const ReadOptions& options) {
  return {file, options.table, [&](auto keys) { return edge_header_sign(keys, options); }};
}

EdgeColumns find_edge_columns(const Table& table, const ReadOptions& options) {
  if (table.sample().empty()) return {};
  for (const Row& row : table.sample()) {
    if (row.open_quote) table.file().fail(row.start, "a quote is never closed");
    table.check_width(row);
  }
  return ColumnFinder(table, options).find();
}

std::string_view konect_kind(const InputFile& file) {
  Row row;
  RowReader({}, file.bytes(), file.bytes().data() + file.bytes().size()).next(row);
  for (const std::string_view kind : {"sym", "asym", "bip"}) {
    if (row[0] == "%" && row[1] == kind) return kind;
  }
  return {};
}

}  // namespace advgpu
