#pragma once

#include <memory>

#include "advgpu/workers.hpp"
#include "kernels/link.hpp"

namespace advgpu {

/// Moves host memory over a duplicate of a communicator. Open MPI is loaded at its first use, so a
/// program starts without it.
class MpiLink : public kernels::Link {
 public:
  /// A null `communicator` stands for all the launched processes. It then starts MPI if nobody has,
  /// and in that case ends it too. Throws OptionError if Open MPI is missing.
  static std::unique_ptr<MpiLink> open(ompi_communicator_t* communicator);

  virtual int index() const = 0;
  virtual int count() const = 0;
  virtual void abort(int exit_code) = 0;
};

}  // namespace advgpu
