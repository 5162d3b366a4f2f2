#include "host/src/shard/mpi_link.hpp"

#include "advgpu/errors.hpp"

#ifdef ADVGPU_OPEN_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <vector>

#include "kernels/cuda/shared_library.hpp"

namespace advgpu {
namespace {

struct MpiLibrary {
  /// Open MPI has kept this number, and its binary interface, since version 3.
  static constexpr int kMajor = 40;

  kernels::cuda::SharedLibrary library{"mpi", kMajor};
  ADVGPU_IMPORT(MPI_Abort);
  ADVGPU_IMPORT(MPI_Comm_dup);
  ADVGPU_IMPORT(MPI_Comm_free);
  ADVGPU_IMPORT(MPI_Comm_rank);
  ADVGPU_IMPORT(MPI_Comm_size);
  ADVGPU_IMPORT(MPI_Finalize);
  ADVGPU_IMPORT(MPI_Finalized);
  ADVGPU_IMPORT(MPI_Init_thread);
  ADVGPU_IMPORT(MPI_Initialized);
  ADVGPU_IMPORT(MPI_Irecv);
  ADVGPU_IMPORT(MPI_Isend);
  ADVGPU_IMPORT(MPI_Waitall);
  MPI_Comm world = predefined<MPI_Comm>("ompi_mpi_comm_world");
  MPI_Datatype byte = predefined<MPI_Datatype>("ompi_mpi_byte");

  /// A program that is linked to Open MPI may hold its own copy of such an object, which then
  /// counts.
  template <typename Handle>
  Handle predefined(const char* symbol) const {
    void* const programs = dlsym(RTLD_DEFAULT, symbol);
    return programs != nullptr ? static_cast<Handle>(programs) : library.find<Handle>(symbol);
  }
};

void check_mpi(int status, const char* doing) {
  if (status != MPI_SUCCESS) throw Error(fmt::format("MPI failed {}, with code {}", doing, status));
}

class OpenMpiLink final : public MpiLink {
 public:
  explicit OpenMpiLink(MPI_Comm given) {
    int is_running = 0;
    mpi_.MPI_Initialized(&is_running);
    if (has_ended()) throw OptionError("MPI has been finalized, and cannot start again");
    if (is_running == 0) {
      int provided = 0;  // The library's own threads never call MPI.
      check_mpi(mpi_.MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "to start");
      has_started_mpi_ = true;
    }
    check_mpi(mpi_.MPI_Comm_dup(given != nullptr ? given : mpi_.world, &communicator_),
              "to duplicate the communicator");
    mpi_.MPI_Comm_rank(communicator_, &index_);
    mpi_.MPI_Comm_size(communicator_, &count_);
  }
  OpenMpiLink(const OpenMpiLink&) = delete;
  OpenMpiLink& operator=(const OpenMpiLink&) = delete;

  ~OpenMpiLink() override {
    if (is_abandoned_ || has_ended()) return;
    mpi_.MPI_Comm_free(&communicator_);
    if (has_started_mpi_) mpi_.MPI_Finalize();
  }

  int index() const override { return index_; }
  int count() const override { return count_; }
  void abandon() override { is_abandoned_ = true; }
  void abort(int exit_code) override { mpi_.MPI_Abort(communicator_, exit_code); }

  void exchange(std::span<const kernels::Message> sends,
                std::span<const kernels::Message> receives) override {
    std::vector<MPI_Request> requests;
    const auto post = [&](auto call, std::span<const kernels::Message> messages) {
      // MPI counts in an int. Messages between two workers keep their order, so pieces will do.
      constexpr std::size_t kPieceBytes = std::size_t{1} << 30;
      for (const auto& [peer, data, bytes] : messages) {
        for (std::size_t done = 0; done < bytes; done += kPieceBytes) {
          const auto piece = static_cast<int>(std::min(kPieceBytes, bytes - done));
          check_mpi(call(static_cast<char*>(data) + done, piece, mpi_.byte, peer, 0, communicator_,
                         &requests.emplace_back()),
                    "to begin an exchange");
        }
      }
    };
    post(mpi_.MPI_Irecv, receives);
    post(mpi_.MPI_Isend, sends);
    check_mpi(
        mpi_.MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
        "in an exchange");
  }

 private:
  bool has_ended() const {
    int ended = 0;
    mpi_.MPI_Finalized(&ended);
    return ended != 0;
  }

  MpiLibrary mpi_;
  MPI_Comm communicator_ = nullptr;
  int index_ = 0;
  int count_ = 0;
  bool has_started_mpi_ = false;
  bool is_abandoned_ = false;
};

}  // namespace

std::unique_ptr<MpiLink> MpiLink::open(ompi_communicator_t* communicator) try {
  return std::make_unique<OpenMpiLink>(communicator);
} catch (const DeviceError& not_loaded) {
  throw OptionError("a sharded run needs Open MPI, which Debian has in openmpi-bin: " +
                    not_loaded.marked());
}

}  // namespace advgpu
#else
std::unique_ptr<advgpu::MpiLink> advgpu::MpiLink::open(ompi_communicator_t* /*communicator*/) {
  throw OptionError(
      "a sharded run needs Open MPI, and this build has none; install libopenmpi-dev, delete the "
      "build folder, and build again");
}
#endif
