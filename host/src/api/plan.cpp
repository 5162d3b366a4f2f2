#include "advgpu/plan.hpp"

#include "host/src/api/plan_state.hpp"
#include "kernels/graphs.hpp"
#include "kernels/samples.hpp"

namespace advgpu {

Plan::Plan(std::unique_ptr<State> state) : state_(std::move(state)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

Memory Plan::memory() const { return state_->memory(); }

void Plan::State::refuse_place(std::string_view name, Memory found) const {
  if (found == memory()) {
    throw InputError(fmt::format(
        "{} has gaps between its rows, so a plan cannot use it in place; make it contiguous",
        name));
  }
  const auto word = [](Memory place) { return place == Memory::host ? "host" : "device"; };
  throw InputError(fmt::format("{} is in {} memory, but this plan runs on {} and needs {} memory",
                               name, word(found), backend_.name(), word(memory())));
}

void Plan::State::check_nodes(InputFaults::Kind kind, MatrixView<const NodeId> ids,
                              std::uint32_t nodes) const {
  const std::size_t count = faults_ ? ids.rows * ids.columns : 0;
  backend_.graphs().for_each(
      count, kernels::CheckNodes{ids.data, count, ids.columns, nodes, report(kind)});
}

TablesInPlace::TablesInPlace(const Plan::State& plan, kernels::TableShape most,
                             MatrixView<const float> first, bool one_table)
    : plan_(plan),
      shape_{static_cast<std::uint32_t>(first.rows), most.dim},
      one_table_(one_table),
      aligned_(most.dim % 4 == 0) {
  if (first.rows >= 1 && first.rows <= most.nodes) return;
  throw InputError(
      fmt::format("this plan takes tables of 1 to {} rows, not {}", most.nodes, first.rows));
}

PaddedTable::PaddedTable(const Plan::State& plan, std::string_view name, kernels::TableShape shape)
    : plan_(plan),
      name_(name),
      shape_(shape),
      copy_(kernels::Buffer<float>::filled(plan.backend(),
                                           shape.dim == shape.stride() ? 0 : shape.elements())) {}

float* PaddedTable::read(MatrixView<const float> table) const {
  const float* const rows = plan_.in_place(name_, table, shape_.nodes, shape_.dim);
  if (copy_.size() != 0) {
    copy({rows, shape_.dim, copy_.data(), shape_.stride()});
    return copy_.data();
  }
  if (plan_.backend().is_device() && reinterpret_cast<std::uintptr_t>(rows) % 16 != 0) {
    throw InputError(fmt::format("on a GPU, {} must begin at a multiple of 16 bytes", name_));
  }
  return const_cast<float*>(rows);  // The kernels write only to a view that was given as writable.
}

void PaddedTable::write_back(MatrixView<float> table) const {
  copy({copy_.data(), shape_.stride(), table.data, shape_.dim});
}

void PaddedTable::copy(const kernels::CopyRows& op) const {
  plan_.backend().tables().for_each(copy_.size() / kernels::kRowAlignment, op);
}

kernels::TableShape checked_shape(std::size_t nodes, std::size_t dim) {
  require_range("nodes", nodes, 1, kMaxNodes);
  require_range("dim", dim, 1, kMaxDim);
  return {static_cast<std::uint32_t>(nodes), static_cast<std::uint32_t>(dim)};
}

void require_valid(const BatchSize& size, std::size_t most_rows) {
  checked_shape(size.nodes, size.dim);
  require_range("batch", size.batch, 1, most_rows);
  require_range("steps", size.steps, 1, most_rows / size.batch);
}

SkipGramState::SkipGramState(Context& context, InputFaults::Kind kind, const BatchSize& size,
                             std::size_t columns)
    : State(context, kind == InputFaults::tiles ? KernelFamily::tiles : KernelFamily::pairs,
            size.dim, size.check_nodes ? Reporting::at_next_wait : Reporting::none),
      kind_(kind),
      size_(size),
      columns_(columns),
      ids_(backend(), size.steps * size.batch * columns) {}

const NodeId* SkipGramState::take_batch(MatrixView<const NodeId> batch, std::uint32_t nodes) const {
  const std::string_view name = kind_ == InputFaults::tiles ? "tiles" : "pairs";
  const std::size_t room = size_.steps * size_.batch;
  if (batch.rows > room) {
    throw InputError(
        fmt::format("this plan takes at most {} {} in a run, not {}", room, name, batch.rows));
  }
  const NodeId* const ids = in_place(name, batch, batch.rows, columns_);
  if (!size_.check_nodes && batch.rows == room) return ids;
  backend().graphs().for_each(ids_.size(), kernels::CheckNodes{ids, batch.rows * columns_, columns_,
                                                               nodes, report(kind_), ids_.data()});
  return ids_.data();
}

void SkipGramState::finish_run(std::size_t rows) {
  loss().run();
  backend().samples().for_each(
      1, kernels::CountSteps{round_state(), kernels::ceil_div(rows, size_.batch)});
}

void SkipGramPlan::set_adversary(float size, float lambda) {
  state<SkipGramState>().set_adversary(size, lambda);
}

void SkipGramPlan::seek(std::uint64_t step) {
  auto& own = state<SkipGramState>();
  own.backend().samples().for_each(1, kernels::CountSteps{own.round_state(), step, true});
}

Loss SkipGramPlan::loss() const {
  const auto& own = state<SkipGramState>();
  own.wait();
  const std::vector<double> totals = own.loss().totals().to_host();
  return {totals[0], totals[1], totals[2]};
}

MatrixView<const double> SkipGramPlan::loss_view() const {
  return {state<SkipGramState>().loss().totals().data(), 1, 3, 3, memory()};
}

}  // namespace advgpu
