#include "advgpu/node_ids.hpp"

#include "host/src/checks.hpp"
#include "kernels/samples.hpp"

namespace advgpu {
namespace {

template <typename Convert, typename From, typename To>
void convert_ids(const Context& context, MatrixView<From> from, MatrixView<To> to) {
  require_shape("the ids to convert", from, from.rows, from.columns);
  require_shape("the converted ids", to, from.rows, from.columns);
  if (from.memory != to.memory || from.stride != from.columns || to.stride != to.columns) {
    throw InputError("both views of the ids must lie in one memory, with no gaps between rows");
  }
  const Convert convert{from.data, to.data};
  const std::size_t count = from.rows * from.columns;
  if (from.memory == Memory::host) {
    for (std::size_t index = 0; index < count; ++index) convert(index);
    return;
  }
  if (context.memory() == Memory::host) {
    throw InputError("a view of device memory needs a GPU context");
  }
  context.own_backend().samples().for_each(count, convert);
}

}  // namespace

void narrow_ids(Context& context, MatrixView<const std::int64_t> wide, MatrixView<NodeId> ids) {
  convert_ids<kernels::NarrowIds>(context, wide, ids);
}

void widen_ids(Context& context, MatrixView<const NodeId> ids, MatrixView<std::int64_t> wide) {
  convert_ids<kernels::WidenIds>(context, ids, wide);
}

}  // namespace advgpu
