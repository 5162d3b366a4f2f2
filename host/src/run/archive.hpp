// The model file's container: a JSON header, then named arrays, then a checksum of it all.
// docs/model-file.md has the layout.
#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "host/src/io/input_file.hpp"
#include "kernels/backend.hpp"

namespace advgpu {

static_assert(std::endian::native == std::endian::little);

using ArchiveHeader = nlohmann::ordered_json;

inline constexpr std::string_view kSkipGramKind = "skip-gram";
inline constexpr std::string_view kAutoencoderKind = "autoencoder";

/// CRC-32, which starts at 0.
std::uint32_t extend_checksum(std::uint32_t checksum, std::span<const std::byte> bytes);

template <typename T>
consteval std::string_view archive_type() {
  using Value = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Value, float>) return "float32";
  if constexpr (std::is_same_v<Value, std::uint32_t>) return "uint32";
  if constexpr (std::is_same_v<Value, std::uint64_t>) return "uint64";
  if constexpr (std::is_same_v<Value, char>) return "char";
}

class ArchiveWriter {
 public:
  /// `header` has a "kind". Throws OutputError at once if the place cannot be written.
  ArchiveWriter(const std::filesystem::path& path, const ArchiveHeader& header);

  void add_names(const Names& names);

  /// A view of device memory needs its back end, and is copied a piece at a time.
  template <typename T>
  void add(std::string_view name, MatrixView<T> array, kernels::Backend* backend = nullptr) {
    begin_array(name, archive_type<T>(), array.rows, array.columns);
    write_rows({nullptr, array.data, array.columns * sizeof(T), array.rows,
                array.columns * sizeof(T), array.stride * sizeof(T)},
               array.memory == Memory::device ? backend : nullptr);
  }

  void commit();

 private:
  void write(std::string_view bytes);
  void write_json(const ArchiveHeader& object);
  void begin_array(std::string_view name, std::string_view type, std::size_t rows,
                   std::size_t columns);
  void write_rows(kernels::CopyJob rows, kernels::Backend* device);
  void pad();

  OutputFile file_;
  std::uint64_t size_ = 0;
  std::uint32_t checksum_ = 0;
};

/// By its first bytes. A pipe is not one, since looking would consume them.
bool is_model_file(const std::filesystem::path& path);

/// Holds the whole file. Every fault is an InputError that names it.
class ArchiveReader {
 public:
  /// An empty `kind` accepts any.
  ArchiveReader(const std::filesystem::path& path, std::string_view kind);

  const ArchiveHeader& header() const { return header_; }
  Names names() const;
  bool has(const std::string& name) const { return arrays_.contains(name); }

  /// The view lasts as long as this object.
  template <typename T>
  MatrixView<const T> array(const std::string& name) const {
    const Array& found = find(name, archive_type<T>());
    return {reinterpret_cast<const T*>(found.data), found.rows, found.columns};
  }

  template <typename T>
  MatrixView<const T> array(const std::string& name, std::size_t rows, std::size_t columns) const {
    const MatrixView<const T> view = array<T>(name);
    if (view.rows != rows || view.columns != columns)
      fail("its array " + name + " has the wrong shape");
    return view;
  }

  /// Returns read(header()), and turns a missing or mistyped key into an InputError.
  template <typename Read>
  auto from_header(Read read) const {
    try {
      return read(header_);
    } catch (const nlohmann::json::exception& error) {
      fail(std::string("its header is not valid: ") + error.what());
    }
  }

  [[noreturn]] void fail(std::string_view cause) const { file_.fail(cause); }

 private:
  struct Array {
    std::string type;
    std::size_t rows;
    std::size_t columns;
    const char* data;
  };

  void read_sections(std::string_view body);
  const Array& find(const std::string& name, std::string_view type) const;

  InputFile file_;
  ArchiveHeader header_;
  std::map<std::string, Array> arrays_;
};

}  // namespace advgpu
