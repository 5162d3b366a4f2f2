// Takes one call of a public kernel from the caller's arrays to the library's views and back.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "advgpu/context.hpp"
#include "advgpu/pairs.hpp"
#include "binding.hpp"

namespace advgpu::python {

using AnyArray = nb::ndarray<nb::ro>;

/// Destroying this waits for all of a GPU's streams. Queued work may be on any of the caller's, or
/// in a graph that the caller replays, so an owner of device memory destroys its fence first.
using DeviceFence = std::shared_ptr<void>;

/// A context that Python's threads take turns at.
struct KernelContext {
  KernelContext(const ContextOptions& options, nb::object package_exchange);
  ~KernelContext() { finish_before_release(own_fence); }

  /// Describes a memory as a device option does.
  std::string place(Memory memory) const;
  DeviceFence make_fence() const;
  void finish_before_release(DeviceFence& fence);
  /// Returns uninitialised memory. On the host it is aligned, and in huge pages if it is large.
  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) const;
  /// Returns NumPy's array in host memory, and a DLPack array on a GPU.
  nb::object to_array(void* data, std::span<const std::size_t> shape, nb::dlpack::dtype type,
                      Memory memory, nb::handle owner) const;

  /// Owns an object that was made with the context, and destroys it in its turn.
  template <typename T>
  std::shared_ptr<T> own(T made) {
    auto destroy = [this, fence = make_fence()](T* doomed) mutable {
      const ReleasedGil released;
      const std::scoped_lock lock(turn);
      finish_before_release(fence);
      delete doomed;
    };
    return {new T(std::move(made)), std::move(destroy)};
  }

  Context context;
  int device_index;
  /// The package's object that names the caller's stream, and exports arrays for it.
  nb::object exchange;
  std::recursive_mutex turn;
  /// For each stream, the arrays that its queued work may still use, by their addresses.
  std::map<void*, std::map<const void*, AnyArray>> in_use;
  DeviceFence own_fence;
};

/// Room for the 32-bit form of each int64 argument. No block is freed before the rest, since a
/// captured graph may still use it.
class IdSpace {
 public:
  NodeId* reserve(const KernelContext& owner, const std::string& name, std::size_t count,
                  Memory memory);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t count;
  };

  std::map<std::string, std::vector<Block>> blocks_;
};

struct KernelGraph {
  std::shared_ptr<PreparedGraph> prepared;
};

/// What a call needs to know of the plan that it runs.
struct KernelPlan {
  KernelPlan(KernelContext& context, std::shared_ptr<Plan> made)
      : owner(context), plan(std::move(made)) {}

  KernelContext& owner;
  bool one_table = false;
  IdSpace id_space;
  std::shared_ptr<Plan> plan;
};

inline nb::tuple to_tuple(const Loss& loss) {
  return nb::make_tuple(loss.clean, loss.adversarial, loss.pairs);
}

/// Opens each of a call's arrays where it lies, or names what prevents that, and then runs the
/// call.
class KernelCall {
 public:
  /// For a function that waits. Its inputs may also lie in host memory.
  explicit KernelCall(KernelContext& owner, bool one_table = false);
  /// For a plan's call, which only queues its work.
  explicit KernelCall(KernelPlan& plan);

  MatrixView<const float> floats(const std::string& name, nb::handle array);
  MatrixView<float> floats_out(const std::string& name, nb::handle array);
  MatrixView<const NodeId> ids(const std::string& name, nb::handle array);
  MatrixView<NodeId> ids_out(const std::string& name, nb::handle array);
  Tables<const float> tables(const std::string& name, nb::handle arrays);
  Tables<float> tables_out(const std::string& name, nb::handle arrays);
  DirectionBasis basis_out(nb::handle arrays);
  /// `inputs` has the members of PairInputs in order, and None for each that is left out.
  PairInputs pair_inputs(const nb::tuple& inputs);

  /// Does the work on the caller's stream, without the GIL.
  void run(const std::function<void(Context&)>& work);

 private:
  enum class Access { read, write };
  struct WideIds {
    MatrixView<std::int64_t> wide;
    MatrixView<NodeId> narrow;
    Access access;
  };

  void* stream(nb::handle array);
  AnyArray import(const std::string& name, nb::handle array, Access access);
  Memory find_memory(const std::string& name, const AnyArray& array, Access access) const;
  template <typename T>
  MatrixView<T> view(const std::string& name, const AnyArray& array, Access access) const;
  MatrixView<float> open_floats(const std::string& name, nb::handle array, Access access);
  MatrixView<NodeId> open_ids(const std::string& name, nb::handle array, Access access);
  Tables<float> open_tables(const std::string& name, nb::handle arrays, Access access);
  DirectionBasis open_basis(const std::string& name, nb::handle arrays, Access access);

  KernelContext& owner_;
  KernelPlan* plan_ = nullptr;
  bool one_table_;
  std::optional<void*> stream_;
  std::vector<AnyArray> arrays_;
  /// The arrays whose library could hand their memory out again while our work is queued.
  std::vector<AnyArray> unordered_;
  std::vector<WideIds> wide_ids_;
  IdSpace own_id_space_;
};

}  // namespace advgpu::python
