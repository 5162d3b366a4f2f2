// The model file: a header, then named arrays, then a checksum of it all. It is written and read as
// a stream, a piece at a time. docs/model-file.md has the layout.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "advgpu/errors.hpp"
#include "advgpu/output_file.hpp"
#include "host/src/run/model_header.hpp"
#include "host/src/run/option_json.hpp"
#include "host/src/run/state.hpp"
#include "host/src/shard/row_blocks.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace advgpu {

/// Extends a CRC-32, which starts at 0.
std::uint32_t extend_checksum(std::uint32_t checksum, std::span<const std::byte> bytes);

/// Writes the file whole or not at all.
class ModelWriter {
 public:
  ModelWriter(const std::filesystem::path& path, const ModelHeader& header, const Names& names);

  /// `T` is float or NodeId.
  template <typename T>
  void write_array(std::string_view name, std::size_t rows, std::size_t columns,
                   const RowBlocks<T>& blocks);
  void commit();

 private:
  void write_text(std::string_view text);
  void write_word(std::uint64_t word);
  void write(std::string_view bytes);

  OutputFile file_;
  std::uint32_t checksum_ = 0;
};

/// The arrays are whole, and in host memory.
void write_model_file(const std::filesystem::path& path, const ModelHeader& header,
                      const Names& names, std::span<const StateList::Array> arrays);

/// Tells a model file, plain or gzipped, by its first bytes. It returns false for a pipe, since
/// looking would consume them.
bool is_model_file(const std::filesystem::path& path);

/// An `Epoch` is a struct with a float for each of the names.
template <typename Epoch, std::size_t kCount>
Metrics metrics_of(const std::array<std::string_view, kCount>& names,
                   const std::vector<Epoch>& epochs) {
  static_assert(sizeof(Epoch) == kCount * sizeof(float));
  const auto* const values = reinterpret_cast<const float*>(epochs.data());
  return {{names.begin(), names.end()}, {values, values + epochs.size() * kCount}};
}

/// Reads the header at once, and the rest on request. Every fault is an InputError
/// that names the file. The checksum is checked at the file's end, or before a fault is reported.
class ModelReader {
 public:
  using Stored = std::variant<Matrix<float>, Matrix<NodeId>>;

  /// An empty `kind` accepts any.
  ModelReader(const std::filesystem::path& path, std::string_view kind);

  const ModelHeader& header() const { return header_; }

  template <typename T>
  T fact(const std::string& name) {
    const auto found = header_.facts.find(name);
    if (found == header_.facts.end() || !std::holds_alternative<T>(found->second))
      fail("its header has no valid " + name);
    return std::get<T>(found->second);
  }

  /// Returns the options of `table` with the values that the file has for them.
  OptionValues options(OptionValues table);

  /// The reverse of metrics_of().
  template <typename Epoch, std::size_t kCount>
  std::vector<Epoch> history(const std::array<std::string_view, kCount>& names) {
    const auto& [stored_names, values] = header_.history;
    if (values.empty()) return {};
    if (!std::ranges::equal(stored_names, names)) fail("its history is not valid");
    std::vector<Epoch> epochs(values.size() / kCount);
    std::memcpy(static_cast<void*>(epochs.data()), values.data(), values.size() * sizeof(float));
    return epochs;
  }

  const Names& names();
  /// Reads to the end, and fills each array of `state`.
  void restore(const StateList& state, kernels::Backend& backend);
  /// Reads to the end, and returns the arrays whose names are `wanted`.
  std::map<std::string, Stored> read_arrays(const std::function<bool(std::string_view)>& wanted);

  /// Throws for `cause`, or for damage if the rest of the file has any.
  [[noreturn]] void fail(std::string_view cause);
  /// Throws for `cause` at once.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  struct Section {
    std::string name;
    std::string type;
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;
    std::uint64_t row_bytes = 0;
  };
  using Piece = std::function<void(std::size_t first_row, std::size_t rows, const char* bytes)>;

  /// Returns false at the checksum, which it checks.
  bool next_section(Section& section);
  void read_rows(const Section& section, const Piece& take);
  std::string read_text(std::uint64_t size);
  void read(void* bytes, std::size_t size);
  bool is_at_end();

  std::string name_;
  std::shared_ptr<gzFile_s> file_;  ///< It is closed once the checksum has been checked.
  std::uint64_t version_ = 0;
  std::uint64_t most_bytes_ = 0;  ///< No section can be longer than this.
  std::uint32_t checksum_ = 0;
  ModelHeader header_;
  std::optional<Names> names_;
};

}  // namespace advgpu
