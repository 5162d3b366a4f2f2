// What the public plans share: the back end, and the checks of the views that they use in place.
#pragma once

#include <memory>
#include <string_view>

#include "advgpu/names.hpp"
#include "advgpu/plan.hpp"
#include "host/src/api/input_faults.hpp"
#include "host/src/checks.hpp"
#include "host/src/plans/loss_total.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/row_layout.hpp"

namespace advgpu {

/// A blocking function checks its input before it begins, so its plan needs no report.
enum class Reporting { at_next_wait, none };

class Plan::State {
 public:
  State(Context& context, KernelFamily family, std::size_t dim, Reporting reporting)
      : backend_(context.backend_for(family, dim)),
        faults_(reporting == Reporting::none ? nullptr : context.input_faults()) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  kernels::Backend& backend() const { return backend_; }
  Memory memory() const { return backend_.is_device() ? Memory::device : Memory::host; }

  /// Returns a view's address, or throws InputError if the plan cannot use it as it lies.
  template <typename T>
  T* in_place(std::string_view name, MatrixView<T> view, std::size_t rows, std::size_t columns,
              std::string_view member = "") const {
    const bool whole = view.rows == rows && view.columns == columns && view.data != nullptr &&
                       (view.stride == columns || rows == 1);
    if (whole && view.memory == memory()) return view.data;
    const std::string full_name = fmt::format("{}{}", name, member);
    require_shape(full_name, view, rows, columns);
    if (rows * columns != 0) refuse_place(full_name, view.memory);
    return view.data;
  }

  /// Returns the report of a check. Its code is null if the plan makes none.
  kernels::FaultReport report(InputFaults::Kind kind) const {
    return faults_ ? faults_->report(kind) : kernels::FaultReport{};
  }
  /// Reports the ids that are neither below `nodes` nor kNoNode.
  void check_nodes(InputFaults::Kind kind, MatrixView<const NodeId> ids, std::uint32_t nodes) const;

  void wait() const { faults_ ? faults_->raise() : backend_.wait(); }

 private:
  [[noreturn]] void refuse_place(std::string_view name, Memory found) const;

  kernels::Backend& backend_;
  std::shared_ptr<InputFaults> faults_;
};

/// The tables of one run over tiles or pairs, and the layout that suits them all.
class TablesInPlace {
 public:
  /// `first` gives the number of rows, which is at most `most.nodes`.
  TablesInPlace(const Plan::State& plan, kernels::TableShape most, MatrixView<const float> first,
                bool one_table);

  kernels::TableShape shape() const { return shape_; }
  /// It is known once all the tables have been taken.
  kernels::RowLayout layout() const { return {shape_.stride() - shape_.dim, aligned_}; }

  template <typename T>
  T* take(std::string_view name, MatrixView<T> table, std::string_view member = "") {
    aligned_ &= reinterpret_cast<std::uintptr_t>(table.data) % 16 == 0;
    return plan_.in_place(name, table, shape_.nodes, shape_.dim, member);
  }

  template <typename T>
  kernels::Sides<T*> take(std::string_view name, Tables<T> tables) {
    T* const target = take(name, tables.target, ".target");
    return {target, one_table_ ? target : take(name, tables.context, ".context")};
  }

 private:
  const Plan::State& plan_;
  kernels::TableShape shape_;
  bool one_table_;
  bool aligned_;
};

/// Gives whole tables to the kernels that read every row, and need them padded. A table that needs
/// no padding is used in place. Any other goes through a copy, which is made once.
class PaddedTable {
 public:
  PaddedTable(const Plan::State& plan, std::string_view name, kernels::TableShape shape);

  /// Checks the view, and returns padded rows that hold its values.
  float* read(MatrixView<const float> table) const;
  void write_back(MatrixView<float> table) const;

 private:
  void copy(const kernels::CopyRows& op) const;

  const Plan::State& plan_;
  std::string_view name_;
  kernels::TableShape shape_;
  kernels::Buffer<float> copy_;
};

/// What the plans over tiles and pairs share: the batch, the count of steps, and the loss.
class SkipGramState : public Plan::State {
 public:
  /// `columns` is the width of a batch's rows.
  SkipGramState(Context& context, InputFaults::Kind kind, const BatchSize& size,
                std::size_t columns);

  virtual void set_adversary(float size, float lambda) = 0;
  virtual kernels::RoundState* round_state() = 0;
  virtual const LossTotal& loss() const = 0;

 protected:
  const BatchSize& size() const { return size_; }
  kernels::TableShape most() const {
    return {static_cast<std::uint32_t>(size_.nodes), static_cast<std::uint32_t>(size_.dim)};
  }

  /// Returns all the rows that the plan is sized for. Those that `batch` lacks are masked, and so
  /// are its bad ids.
  const NodeId* take_batch(MatrixView<const NodeId> batch, std::uint32_t nodes) const;
  /// Adds up the loss, and counts the steps that these rows made.
  void finish_run(std::size_t rows);

 private:
  InputFaults::Kind kind_;
  BatchSize size_;
  std::size_t columns_;
  kernels::Buffer<NodeId> ids_;
};

/// Checks the ranges of a plan's tables.
kernels::TableShape checked_shape(std::size_t nodes, std::size_t dim);
/// Checks the ranges that tiles and pairs share. A run may have at most `most_rows`.
void require_valid(const BatchSize& size, std::size_t most_rows);

/// Returns the total over an array of losses, which it borrows.
inline LossTotal total_of(kernels::Backend& backend, kernels::LossSum* parts, std::size_t count) {
  static_assert(sizeof(kernels::LossSum) == 3 * sizeof(float));
  return {backend, reinterpret_cast<float*>(parts), count, 3};
}

/// Makes a plan's state, and waits for that, so that any stream may then run the plan.
template <typename Own, typename... Arguments>
std::unique_ptr<Plan::State> make_state(Arguments&&... arguments) {
  auto state = std::make_unique<Own>(std::forward<Arguments>(arguments)...);
  state->backend().wait();
  return state;
}

}  // namespace advgpu
