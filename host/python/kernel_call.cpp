#include "kernel_call.hpp"

#include "advgpu/device_memory.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/node_ids.hpp"

namespace advgpu::python {
namespace {

std::string type_name(nb::dlpack::dtype type) {
  using enum nb::dlpack::dtype_code;
  const std::string bits = std::to_string(type.bits);
  switch (static_cast<nb::dlpack::dtype_code>(type.code)) {
    case Int:
      return "int" + bits;
    case UInt:
      return "uint" + bits;
    case Float:
      return "float" + bits;
    case Bfloat:
      return "bfloat" + bits;
    default:
      return "this type";
  }
}

bool is_packed(const AnyArray& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0 && array.size() != 0;) {
    if (array.shape(axis) != 1 && array.stride(axis) != expected) return false;
    expected *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

bool is_sequence_of(nb::handle value, std::size_t length) {
  const bool listed = nb::isinstance<nb::tuple>(value) || nb::isinstance<nb::list>(value);
  return listed && nb::len(value) == length;
}

}  // namespace

KernelContext::KernelContext(const ContextOptions& options, nb::object package_exchange)
    : context(options),
      device_index(options.device_index),
      exchange(std::move(package_exchange)),
      own_fence(make_fence()) {}

std::string KernelContext::place(Memory memory) const {
  return memory == Memory::host ? "cpu" : "cuda:" + std::to_string(device_index);
}

DeviceFence KernelContext::make_fence() const {
  return context.memory() == Memory::device ? allocate_on_device(device_index, 1) : nullptr;
}

void KernelContext::finish_before_release(DeviceFence& fence) {
  fence.reset();
  context.use_stream(nullptr);  // The caller may have destroyed the latest stream.
}

std::shared_ptr<void> KernelContext::allocate(std::size_t bytes, Memory memory) const {
  bytes = std::max<std::size_t>(bytes, 1);
  if (memory == Memory::device) return allocate_on_device(device_index, bytes);
  const auto block = std::make_shared<Matrix<std::byte>>(bytes, 1);
  return {block, block->values().data()};
}

nb::object KernelContext::to_array(void* data, std::span<const std::size_t> shape,
                                   nb::dlpack::dtype type, Memory memory, nb::handle owner) const {
  if (memory == Memory::host) {
    return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, type).cast();
  }
  return nb::ndarray<nb::array_api>(data, shape.size(), shape.data(), owner, nullptr, type,
                                    nb::device::cuda::value, device_index)
      .cast();
}

NodeId* IdSpace::reserve(const KernelContext& owner, const std::string& name, std::size_t count,
                         Memory memory) {
  std::vector<Block>& blocks = blocks_[name];
  if (blocks.empty() || blocks.back().count < count) {
    if (!blocks.empty()) count = std::max(count, 2 * blocks.back().count);
    blocks.push_back({owner.allocate(count * sizeof(NodeId), memory), count});
  }
  return static_cast<NodeId*>(blocks.back().memory.get());
}

KernelCall::KernelCall(KernelContext& owner, bool one_table)
    : owner_(owner), one_table_(one_table) {}

KernelCall::KernelCall(KernelPlan& plan)
    : owner_(plan.owner), plan_(&plan), one_table_(plan.one_table) {}

void* KernelCall::stream(nb::handle array) {
  if (owner_.context.memory() == Memory::host) return nullptr;
  if (!stream_) {
    stream_ = PyLong_AsVoidPtr(owner_.exchange.attr("stream")(array, owner_.device_index).ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return *stream_;
}

AnyArray KernelCall::import(const std::string& name, nb::handle array, Access access) {
  const auto handle = reinterpret_cast<std::uintptr_t>(stream(array));
  const auto exported = nb::cast<nb::tuple>(
      owner_.exchange.attr("export")(name, array, handle, access == Access::write));
  const nb::object source = exported[0];
  AnyArray found;
  if (nb::ndarray<> writable; access == Access::write && nb::try_cast(source, writable, false)) {
    found = AnyArray(writable);
  } else if (!nb::try_cast(source, found, false)) {
    throw InputError(name + " must be an array of numbers that DLPack can share");
  } else if (access == Access::write) {
    throw InputError(name + " is read-only, so it cannot be written in place");
  }
  (nb::cast<bool>(exported[1]) ? arrays_ : unordered_).push_back(found);
  return found;
}

Memory KernelCall::find_memory(const std::string& name, const AnyArray& array,
                               Access access) const {
  const int type = array.device_type();
  const bool on_host = type == nb::device::cpu::value || type == nb::device::cuda_host::value;
  if (!on_host && type != nb::device::cuda::value && type != nb::device::cuda_managed::value) {
    throw InputError(name + " lies neither in host memory nor on a CUDA device");
  }
  const Memory memory = on_host ? Memory::host : Memory::device;
  if (on_host && plan_ == nullptr && access == Access::read) return memory;
  const Memory needed = plan_ != nullptr ? plan_->plan->memory() : owner_.context.memory();
  if (memory == needed && (on_host || array.device_id() == owner_.device_index)) return memory;
  const std::string found = on_host ? "cpu" : "cuda:" + std::to_string(array.device_id());
  throw InputError(name + " is on " + found + ", but the kernel works in place on " +
                   owner_.place(needed));
}

template <typename T>
MatrixView<T> KernelCall::view(const std::string& name, const AnyArray& array,
                               Access access) const {
  if (array.ndim() != 1 && array.ndim() != 2) {
    throw InputError(name + " must have 1 or 2 dimensions, not " + std::to_string(array.ndim()));
  }
  if (!is_packed(array)) {
    throw InputError(name + " is transposed or has gaps, so it cannot be used in place; make a " +
                     "contiguous array in row order");
  }
  if (reinterpret_cast<std::uintptr_t>(array.data()) % sizeof(T) != 0) {
    throw InputError(name + " is not aligned to its elements, so it cannot be used in place");
  }
  const std::size_t columns = array.ndim() == 2 ? array.shape(1) : 1;
  return {static_cast<T*>(const_cast<void*>(array.data())), array.shape(0), columns, columns,
          find_memory(name, array, access)};
}

MatrixView<float> KernelCall::open_floats(const std::string& name, nb::handle array,
                                          Access access) {
  const AnyArray found = import(name, array, access);
  if (found.dtype() == nb::dtype<float>()) return view<float>(name, found, access);
  throw InputError(name + " must be float32, not " + type_name(found.dtype()));
}

MatrixView<NodeId> KernelCall::open_ids(const std::string& name, nb::handle array, Access access) {
  const AnyArray found = import(name, array, access);
  // A negative int32 other than -1 reads as an id that is too large for any graph.
  if (found.dtype() == nb::dtype<std::int32_t>() || found.dtype() == nb::dtype<NodeId>()) {
    return view<NodeId>(name, found, access);
  }
  if (found.dtype() != nb::dtype<std::int64_t>()) {
    throw InputError(name + " must be int32, uint32 or int64, not " + type_name(found.dtype()));
  }
  const auto wide = view<std::int64_t>(name, found, access);
  IdSpace& space = plan_ != nullptr ? plan_->id_space : own_id_space_;
  const MatrixView<NodeId> narrow{space.reserve(owner_, name, found.size(), wide.memory), wide.rows,
                                  wide.columns, wide.columns, wide.memory};
  wide_ids_.push_back({wide, narrow, access});
  return narrow;
}

Tables<float> KernelCall::open_tables(const std::string& name, nb::handle arrays, Access access) {
  if (is_sequence_of(arrays, 2) == one_table_) {
    throw InputError(name + (one_table_ ? " must be one array, since one_table is set"
                                        : " must be two arrays, as (target, context)"));
  }
  if (one_table_) return {open_floats(name, arrays, access), {}};
  return {open_floats(name + ".target", arrays[0], access),
          open_floats(name + ".context", arrays[1], access)};
}

DirectionBasis KernelCall::open_basis(const std::string& name, nb::handle arrays, Access access) {
  if (!is_sequence_of(arrays, 3)) {
    throw InputError(name + " must be three arrays, as (rows, neighbors, distances)");
  }
  return {floats(name + ".rows", arrays[0]), open_ids(name + ".neighbors", arrays[1], access),
          open_floats(name + ".distances", arrays[2], access)};
}

MatrixView<const float> KernelCall::floats(const std::string& name, nb::handle array) {
  return open_floats(name, array, Access::read);
}

MatrixView<float> KernelCall::floats_out(const std::string& name, nb::handle array) {
  return open_floats(name, array, Access::write);
}

MatrixView<const NodeId> KernelCall::ids(const std::string& name, nb::handle array) {
  return open_ids(name, array, Access::read);
}

MatrixView<NodeId> KernelCall::ids_out(const std::string& name, nb::handle array) {
  return open_ids(name, array, Access::write);
}

Tables<const float> KernelCall::tables(const std::string& name, nb::handle arrays) {
  const Tables<float> found = open_tables(name, arrays, Access::read);
  return {found.target, found.context};
}

Tables<float> KernelCall::tables_out(const std::string& name, nb::handle arrays) {
  return open_tables(name, arrays, Access::write);
}

DirectionBasis KernelCall::basis_out(nb::handle arrays) {
  return open_basis("basis", arrays, Access::write);
}

PairInputs KernelCall::pair_inputs(const nb::tuple& inputs) {
  PairInputs found;
  if (!inputs[0].is_none()) found.scales = floats("scales", inputs[0]);
  if (!inputs[1].is_none())
    found.target_basis = open_basis("target_basis", inputs[1], Access::read);
  if (!inputs[2].is_none()) {
    found.context_basis = open_basis("context_basis", inputs[2], Access::read);
  }
  if (!inputs[3].is_none()) found.perturbations = tables("perturbations", inputs[3]);
  return found;
}

void KernelCall::run(const std::function<void(Context&)>& work) {
  void* const handle = stream(nb::none());
  Context& context = owner_.context;
  std::map<const void*, AnyArray> finished;  // It is destroyed once the GIL is back.
  const ReleasedGil released;
  const std::scoped_lock lock(owner_.turn);
  context.use_stream(handle);
  if (plan_ != nullptr && context.memory() == Memory::device) {
    for (const AnyArray& array : unordered_) owner_.in_use[handle].try_emplace(array.data(), array);
  }
  for (const WideIds& ids : wide_ids_) {
    if (ids.access == Access::read) narrow_ids(context, ids.wide, ids.narrow);
  }
  work(context);
  for (const WideIds& ids : wide_ids_) {
    if (ids.access == Access::write) widen_ids(context, ids.narrow, ids.wide);
  }
  if (plan_ != nullptr) return;
  if (auto held = owner_.in_use.extract(handle)) finished = std::move(held.mapped());
  context.wait();
}

}  // namespace advgpu::python
