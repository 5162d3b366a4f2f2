#include "host/src/io/summary_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/src/io/numbers.hpp"
#include "host/src/io/table.hpp"

namespace advgpu {
namespace {

/// Whether `values` is within a share `tolerance` of `scale` times `sums`, which is not zero.
bool is_near(std::span<const double> values, std::span<const double> sums, double scale,
             double tolerance) {
  double error = 0;
  double size = 0;
  for (std::size_t column = 0; column < sums.size(); ++column) {
    const double wanted = scale * sums[column];
    error += (values[column] - wanted) * (values[column] - wanted);
    size += wanted * wanted;
  }
  return error < tolerance * tolerance * size;
}

}  // namespace

bool is_summary_name(std::string_view name) {
  const std::string key = column_key(name);
  return is_among(key, {"total",      "totals",  "grandtotal", "sum",   "all",    "overall",
                        "mean",       "average", "avg",        "summe", "gesamt", "gesamtergebnis",
                        "mittelwert", "totale",  "totaal",     "somme", "suma",   "合计",
                        "合計",       "总计",    "Итого"});
}

std::vector<std::size_t> find_summary_rows(const InputFile& file, const Names& names,
                                           std::size_t columns, const AddRow& add_row, bool ours) {
  constexpr std::size_t kAtEachEnd = 3;
  constexpr std::size_t kEnoughRows = 8;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < names.size(); ++row) {
    const bool at_an_end = row < kAtEachEnd || row + kAtEachEnd >= names.size();
    if (at_an_end && is_summary_name(names[row])) rows.push_back(row);
  }
  // Under a name that we do not know, the sums must be exact and too many for chance.
  const bool named = !rows.empty();
  if (!named && names.size() > kEnoughRows && columns > 1 && !is_number(names[names.size() - 1])) {
    rows.push_back(names.size() - 1);
  }
  const std::size_t others = names.size() - rows.size();
  if (rows.empty() || others < 2) return {};
  std::vector<double> sums(columns);
  bool numbered = true;
  for (std::size_t row = 0; row < names.size(); ++row) {
    if (std::ranges::binary_search(rows, row)) continue;
    add_row(row, sums);
    numbered = numbered && is_number(names[row]);
  }
  std::erase_if(rows, [&](std::size_t row) {
    std::vector<double> values(columns);
    add_row(row, values);
    if (!named) return !is_near(values, sums, 1, 1e-4);
    // The cells may have been rounded after they were added.
    constexpr double kRounding = 0.02;
    const bool summary =
        is_near(values, sums, 1, kRounding) ||
        (columns > 1 && is_near(values, sums, 1 / static_cast<double>(others), kRounding));
    if (!summary && numbered && !ours) {
      file.fail(
          fmt::format("the row {} is neither a numbered node nor the sum or mean of the "
                      "others; remove or rename it",
                      excerpt(names[row])));
    }
    return !summary;
  });
  return rows;
}

}  // namespace advgpu
