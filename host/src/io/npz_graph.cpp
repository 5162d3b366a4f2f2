// The NumPy archives of scipy.sparse.save_npz and of PecanPy.
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "host/src/io/edge_columns.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/npy.hpp"
#include "host/src/io/zip.hpp"

namespace advgpu {
namespace {

class NpzGraph {
 public:
  explicit NpzGraph(const GraphReading& reading) : reading_(reading), archive_(reading.file) {}

  EdgeRun read() {
    if (!archive_.has("data.npy") || !(archive_.has("format.npy") || archive_.has("IDs.npy"))) {
      reading_.file.fail(
          "this zip archive is not a SciPy or PecanPy matrix; unpack it, or save a workbook as "
          "CSV");
    }
    const NpyArray data = array("data");
    const bool scipy = archive_.has("format.npy");
    reading_.report.format = scipy ? "SciPy npz" : "PecanPy npz";
    reading_.report.weight = "the matrix's values";
    scipy ? number_nodes(data.size()) : name_nodes();
    const std::string format = scipy                        ? array("format").text(0)
                               : archive_.has("indptr.npy") ? "csr"
                                                            : "dense";
    if (format == "csr" || format == "csc") {
      read_compressed(data, format == "csc");
    } else if (format == "coo") {
      const NpyArray rows = array("row");
      const NpyArray columns = array("col");
      for (std::size_t at = 0; at < data.size(); ++at) {
        add(rows.index(at), columns.index(at), data.real(at));
      }
    } else if (format == "dense" && data.shape() == std::vector<std::uint64_t>{nodes_, nodes_}) {
      for (std::size_t at = 0; at < data.size(); ++at) add(at / nodes_, at % nodes_, data.real(at));
    } else {
      reading_.file.fail(
          fmt::format("cannot read this {} matrix as a graph; save it as square csr, csc or coo",
                      excerpt(format)));
    }
    return std::move(run_);
  }

 private:
  NpyArray array(const std::string& name) const {
    return {reading_.file, archive_.read(name + ".npy")};
  }

  void number_nodes(std::size_t entries) {
    const NpyArray shape = array("shape");
    nodes_ = shape.index(0);
    reading_.check_shape(nodes_, shape.index(1), entries);
    reading_.require_memory_for(nodes_, entries, wants_weights(reading_.options));
    run_ = EdgeRun::numbered(0, nodes_, entries);
  }

  void name_nodes() {
    const NpyArray names = array("IDs");
    nodes_ = names.size();
    NameIndex seen;
    for (std::size_t node = 0; node < nodes_; ++node) {
      tokens_.push_back(run_.token(names.text(node)));
      if (seen.insert(names.text(node)) != node) {
        reading_.file.fail(fmt::format("two nodes have the name {}", excerpt(names.text(node))));
      }
      run_.mention(tokens_.back());
    }
  }

  void read_compressed(const NpyArray& data, bool by_column) {
    const NpyArray offsets = array("indptr");
    const NpyArray indices = array("indices");
    std::uint64_t at = 0;
    for (std::uint64_t line = 0; line < nodes_; ++line) {
      if (offsets.index(line) != at) break;
      for (const std::uint64_t end = offsets.index(line + 1); at < end; ++at) {
        const std::uint64_t other = indices.index(at);
        add(by_column ? other : line, by_column ? line : other, data.real(at));
      }
    }
    if (offsets.size() != nodes_ + 1 || at != data.size()) {
      reading_.file.fail("the array 'indptr' does not match the matrix");
    }
  }

  void add(std::uint64_t row, std::uint64_t column, double value) {
    const auto refuse = [&](std::string_view cause) {
      reading_.file.fail(fmt::format("the entry {} at ({}, {}) {}", value, row, column, cause));
    };
    if (std::max(row, column) >= nodes_) refuse("is outside the matrix");
    if (value == 0) return;
    const Edge edge = tokens_.empty() ? Edge{static_cast<NodeId>(row), static_cast<NodeId>(column)}
                                      : Edge{tokens_[row], tokens_[column]};
    if (!wants_weights(reading_.options)) return run_.add(edge);
    const auto weight = static_cast<float>(value);
    if (!std::isfinite(weight) || weight == 0) {
      refuse("is not a finite number within a 32-bit float's range");
    }
    if (weight < 0 && !reading_.options.min_weight) {
      refuse(fmt::format("is negative; {}", kNegativeAdvice));
    }
    run_.add(edge, std::max(weight, 0.0F));
  }

  const GraphReading& reading_;
  ZipReader archive_;
  std::uint64_t nodes_ = 0;
  std::vector<NodeId> tokens_;
  EdgeRun run_;
};

}  // namespace

std::vector<EdgeRun> read_npz_graph(const GraphReading& reading) {
  std::vector<EdgeRun> runs;
  runs.push_back(NpzGraph(reading).read());
  return runs;
}

}  // namespace advgpu
