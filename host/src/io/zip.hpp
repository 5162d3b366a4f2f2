// NumPy's archives, through minizip.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/output_file.hpp"
#include "host/src/io/npy.hpp"

namespace advgpu {

inline bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }

class NpzReader {
 public:
  /// Borrows the file.
  explicit NpzReader(const InputFile& source);
  NpzReader(const NpzReader&) = delete;
  NpzReader& operator=(const NpzReader&) = delete;

  bool has(const std::string& array) const;
  /// Refuses an array that is missing or fails its checksum.
  NpyArray read(const std::string& array) const;

  const InputFile& file;

 private:
  std::uint64_t position_ = 0;
  std::unique_ptr<void, int (*)(void*)> archive_;
};

struct ZipMember {
  using Take = std::function<void(std::string_view piece)>;

  std::string name;
  /// Passes on the member's bytes. It is called twice, since their checksum comes before them.
  std::function<void(const Take&)> list_pieces;
};

/// Writes a whole archive of stored members, with no dates, so that its bytes are repeatable.
void write_zip(OutputFile& file, std::span<const ZipMember> members);

}  // namespace advgpu
