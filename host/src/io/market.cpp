#include "host/src/io/market.hpp"

#include <algorithm>
#include <optional>

namespace advgpu {

MarketFile::MarketFile(const InputFile& source, std::string_view advice) : file(source) {
  RowReader reader({}, file.bytes());
  Row row;
  bool more = reader.next(row);
  for (; more && row.marked; more = reader.next(row)) {
    const std::string banner = lower_case({row.start, line_end(row.start)});
    if (fields != 0 || banner.find("matrixmarket") == banner.npos) continue;
    const auto says = [&](std::string_view word) { return banner.find(word) != banner.npos; };
    dense = says("array");
    mirrored = says("symmetric") || says("hermitian");
    fields = (dense ? 0 : 2) + (says("pattern") && !dense ? 0 : says("complex") ? 2 : 1);
    if (says("complex") || says("skew")) unusual_banner = row.start;
  }
  if (!more) return;
  const auto height = parse_count(row[0]);
  const auto width = parse_count(row[1]);
  const auto listed = dense ? std::optional<std::uint64_t>(0) : parse_count(row[2]);
  if (!height || !width || !listed || row.filled != (dense ? 2U : 3U)) {
    file.fail(row.start, fmt::format("this is not Matrix Market's line of sizes; {}", advice));
  }
  if (mirrored && *height != *width) file.fail(row.start, "a symmetric matrix must be square");
  size_line = row.start;
  body = reader.position();
  rows = *height;
  columns = *width;
  entries = !dense ? *listed : mirrored ? rows * (rows + 1) / 2 : rows * columns;
  if (fields != 0) return;
  while (reader.next(row) && row.marked) {
  }
  fields = row.filled > 2 ? 3 : 2;
}

std::uint64_t MarketFile::possible_entries() const {
  const std::uint64_t room = file.size_from(body);
  return dense ? room : std::min(entries, room);
}

}  // namespace advgpu
