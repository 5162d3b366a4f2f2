#include "host/src/run/model_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "host/src/run/version_one.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kModelMagic =
    "\x89"
    "advgpu-model\r\n\x1A";
constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::size_t kModelPieceBytes = std::size_t{8} << 20;
constexpr std::string_view kDamaged = "the model file is damaged or cut short";

template <typename T>
constexpr std::string_view type_name() {
  if constexpr (std::is_same_v<T, float>) return "float32";
  if constexpr (std::is_same_v<T, std::uint32_t>) return "uint32";
  if constexpr (std::is_same_v<T, std::uint64_t>) return "uint64";
  if constexpr (std::is_same_v<T, char>) return "char";
}

std::size_t padding_after(std::uint64_t bytes) { return kernels::round_up(bytes, kWord) - bytes; }

bool read_magic(gzFile_s* file) {
  std::string magic(kModelMagic.size(), '\0');
  gzread(file, magic.data(), kModelMagic.size());
  return magic == kModelMagic;
}

template <typename T>
void write_host_array(ModelWriter& file, std::string_view name, MatrixView<T> array) {
  file.write_array<T>(name, array.rows, array.columns,
                      [&](std::size_t /*first*/) -> MatrixView<const T> { return array; });
}

}  // namespace

std::uint32_t extend_checksum(std::uint32_t checksum, std::span<const std::byte> bytes) {
  if (bytes.empty()) return checksum;  // zlib starts again at a null pointer.
  return static_cast<std::uint32_t>(
      crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

ModelWriter::ModelWriter(const std::filesystem::path& path, const ModelHeader& header,
                         const Names& names)
    : file_(path) {
  write(kModelMagic);
  write_word(kModelFileVersion);
  write_text(header_json(header));
  std::string text;
  std::vector<std::uint64_t> ends(names.size());
  for (std::size_t node = 0; node < names.size(); ++node) ends[node] = (text += names[node]).size();
  write_host_array(*this, "name_text", MatrixView<char>{text.data(), 1, text.size()});
  write_host_array(*this, "name_ends", MatrixView<std::uint64_t>{ends.data(), ends.size(), 1});
}

template <typename T>
void ModelWriter::write_array(std::string_view name, std::size_t rows, std::size_t columns,
                              const RowBlocks<T>& blocks) {
  write_text(fmt::format(R"({{"name":"{}","type":"{}","rows":{},"columns":{}}})", name,
                         type_name<T>(), rows, columns));
  if (columns == 0) return;
  for_each_block<T>(rows, blocks, [&](std::size_t /*first*/, MatrixView<const T> block) {
    for_each_run_of_bytes(block, [&](std::string_view bytes) { write(bytes); });
  });
  write(std::string(padding_after(rows * columns * sizeof(T)), '\0'));
}

template void ModelWriter::write_array(std::string_view, std::size_t, std::size_t,
                                       const RowBlocks<float>&);
template void ModelWriter::write_array(std::string_view, std::size_t, std::size_t,
                                       const RowBlocks<NodeId>&);

void ModelWriter::commit() {
  write_word(checksum_);
  file_.commit();
}

void ModelWriter::write_text(std::string_view text) {
  write_word(text.size());
  write(text);
  write(std::string(padding_after(text.size()), '\0'));
}

void ModelWriter::write_word(std::uint64_t word) {
  write({reinterpret_cast<const char*>(&word), kWord});
}

void ModelWriter::write(std::string_view bytes) {
  file_.write(bytes);
  checksum_ = extend_checksum(checksum_, std::as_bytes(std::span(bytes)));
}

void write_model_file(const std::filesystem::path& path, const ModelHeader& header,
                      const Names& names, std::span<const StateList::Array> arrays) {
  ModelWriter file(path, header, names);
  for (const StateList::Array& array : arrays) {
    std::visit([&](auto view) { write_host_array(file, array.name, view); }, array.view);
  }
  file.commit();
}

bool is_model_file(const std::filesystem::path& path) {
  std::error_code unreachable;  // Opening the file reports that.
  if (!std::filesystem::is_regular_file(path, unreachable)) return false;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  return file && read_magic(file.get());
}

// zlib reads a plain file as it is, and inflates a gzipped one.
ModelReader::ModelReader(const std::filesystem::path& path, std::string_view kind)
    : name_(path == "-" ? "standard input" : path.string()) {
  gzFile_s* const opened =
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (opened == nullptr) refuse(std::generic_category().message(errno));
  file_ = {opened, gzclose};
  if (!read_magic(opened)) {
    int status = Z_OK;
    gzerror(opened, &status);
    if (status == Z_ERRNO) refuse(std::generic_category().message(errno));
    refuse(fmt::format("it is not an advgpu model file; training with {} writes one",
                       mention("checkpoint")));
  }
  checksum_ = extend_checksum(0, std::as_bytes(std::span(kModelMagic)));
  std::error_code
      is_no_file;  // A pipe has no size, and file_size() then returns the largest number.
  constexpr std::uint64_t kBestCompression = 1032;  // No deflated stream grows by more.
  const std::uint64_t stored =
      std::min(std::filesystem::file_size(path, is_no_file), std::uint64_t{1} << 50);
  most_bytes_ = stored * (gzdirect(opened) != 0 ? 1 : kBestCompression);

  read(&version_, kWord);
  if (version_ == 0 || version_ > kModelFileVersion) {
    refuse(fmt::format("the model file has format version {}, and this release reads up to {}",
                       version_, kModelFileVersion));
  }
  std::uint64_t size = 0;
  read(&size, kWord);
  const std::string json = read_text(size);
  try {
    header_ = parse_header(json, version_);
  } catch (const InputError& error) {
    fail(error.marked());
  }
  if (!kind.empty() && header_.kind != kind) {
    fail(fmt::format("it holds a model of kind {}, not {}", excerpt(header_.kind), kind));
  }
}

OptionValues ModelReader::options(OptionValues table) try {
  return parse_values(header_.options, std::move(table));
} catch (const OptionError& error) {
  fail(error.marked());
}

void ModelReader::read(void* bytes, std::size_t size) {
  if (gzfread(bytes, 1, size, file_.get()) != size) refuse(kDamaged);
  checksum_ = extend_checksum(checksum_, {static_cast<const std::byte*>(bytes), size});
}

bool ModelReader::is_at_end() {
  const int next = gzgetc(file_.get());
  return next < 0 || gzungetc(next, file_.get()) < 0;
}

// The text grows only as its bytes arrive, so a damaged length cannot exhaust the memory.
std::string ModelReader::read_text(std::uint64_t size) {
  std::string text;
  read_rows({.rows = size, .row_bytes = 1}, [&](std::size_t /*first*/, std::size_t count,
                                                const char* bytes) { text.append(bytes, count); });
  return text;
}

void ModelReader::read_rows(const Section& section, const Piece& take) {
  if (section.row_bytes == 0) return;
  const std::size_t piece_rows = kernels::ceil_div(kModelPieceBytes, section.row_bytes);
  std::string piece;
  for (std::size_t first = 0; first < section.rows; first += piece_rows) {
    const std::size_t rows = std::min(piece_rows, section.rows - first);
    piece.resize(rows * section.row_bytes);
    read(piece.data(), piece.size());
    if (take) take(first, rows, piece.data());
  }
  std::uint64_t padding = 0;
  read(&padding, padding_after(section.rows * section.row_bytes));
}

bool ModelReader::next_section(Section& section) {
  if (!file_) return false;
  const std::uint32_t expected = checksum_;
  std::uint64_t word = 0;
  read(&word, kWord);
  if (is_at_end()) {
    if (word != expected) refuse(fmt::format("{}: its checksum is wrong", kDamaged));
    file_.reset();
    return false;
  }
  try {
    const nlohmann::json about = nlohmann::json::parse(read_text(word));
    section = {about.at("name"), about.at("type"), about.at("rows"), about.at("columns")};
  } catch (const nlohmann::json::exception&) {
    refuse(kDamaged);
  }
  if (version_ == 1) section.name = migrate_array_name(section.name);
  const std::uint64_t width = section.type == type_name<char>()            ? 1
                              : section.type == type_name<std::uint64_t>() ? 8
                                                                           : 4;
  if (section.rows != 0 && section.columns > most_bytes_ / width / section.rows) refuse(kDamaged);
  section.row_bytes = section.rows != 0 ? section.columns * width : 0;
  require_host_memory(section.row_bytes, "a row of the model file");
  return true;
}

const Names& ModelReader::names() {
  if (names_) return *names_;
  const auto read_bytes = [&](std::string_view name) {
    Section section;
    if (!next_section(section) || section.name != name) refuse(kDamaged);
    return read_text(section.rows * section.row_bytes);
  };
  const std::string text = read_bytes("name_text");
  const std::string ends = read_bytes("name_ends");
  Names names;
  for (std::uint64_t place = 0, begin = 0, end = 0; place + kWord <= ends.size();
       place += kWord, begin = end) {
    std::memcpy(&end, &ends[place], kWord);
    if (end < begin || end > text.size()) fail("its names are not valid");
    names.push_back({text.data() + begin, end - begin});
  }
  return names_.emplace(std::move(names));
}

void ModelReader::restore(const StateList& state, kernels::Backend& backend) {
  names();
  std::vector<StateList::Array> missing = state.arrays();
  for (Section section; next_section(section);) {
    Piece take;
    const auto array = std::ranges::find(missing, section.name, &StateList::Array::name);
    const auto aim_at = [&]<typename T>(MatrixView<T> view) {
      const std::size_t total = array->rows ? array->rows->total() : view.rows;
      if (section.type != type_name<T>() || section.rows != total ||
          section.columns != view.columns)
        return;
      const std::size_t own_first = array->rows ? array->rows->first() : 0;
      take = [&, view, own_first](std::size_t first, std::size_t rows, const char* bytes) {
        const std::size_t begin = std::max(first, own_first);
        const std::size_t end = std::min(first + rows, own_first + view.rows);
        if (begin >= end) return;
        backend.copy({view.row(begin - own_first).data(),
                      bytes + (begin - first) * section.row_bytes, section.row_bytes, end - begin,
                      view.stride * sizeof(T)});
      };
    };
    if (array != missing.end()) std::visit(aim_at, array->view);
    if (take) missing.erase(array);
    read_rows(section, take);
  }
  if (!missing.empty()) fail(fmt::format("it has no array {} of the right shape", missing[0].name));
}

std::map<std::string, ModelReader::Stored> ModelReader::read_arrays(
    const std::function<bool(std::string_view)>& wanted) {
  names();
  std::map<std::string, Stored> arrays;
  for (Section section; next_section(section);) {
    Piece take;
    const auto aim_at_new = [&]<typename T>(T /*tag*/) {
      if (section.type != type_name<T>() || !wanted(section.name)) return;
      require_host_memory(section.rows * section.row_bytes, "the model file");
      const MatrixView<T> view =
          arrays[section.name].emplace<Matrix<T>>(section.rows, section.columns).view();
      take = [&, view](std::size_t first, std::size_t rows, const char* bytes) {
        std::memcpy(view.row(first).data(), bytes, rows * section.row_bytes);
      };
    };
    aim_at_new(float{});
    aim_at_new(NodeId{});
    read_rows(section, take);
  }
  return arrays;
}

// Damage can look like any other fault, so the rest of the file is checked first.
void ModelReader::fail(std::string_view cause) {
  for (Section section; next_section(section);) read_rows(section, {});
  refuse(cause);
}

void ModelReader::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", name_, cause));
}

}  // namespace advgpu
