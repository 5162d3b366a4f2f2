// The linker sends the library's dlopen, dlsym and dlerror here, so that it finds the stand-ins.
// Open MPI alone is the real one.
#include <cublas_v2.h>
#include <cuda.h>
#include <cusparse.h>
#include <nccl.h>

#include <algorithm>
#include <map>
#include <string>

#include "tests/simt/machine.hpp"

#define ADVGPU_EXPORT(function) {#function, reinterpret_cast<void*>(&(function))}

namespace {

struct StandInLibrary {
  const char* missing_fault;
  std::map<std::string, void*> symbols;
};

std::map<std::string, StandInLibrary>& stand_ins() {
  static std::map<std::string, StandInLibrary> libraries{
      {"libcuda.so.1",
       {"no-card",
        {ADVGPU_EXPORT(cuCtxGetCurrent), ADVGPU_EXPORT(cuCtxGetId),
         ADVGPU_EXPORT(cuCtxSetCurrent)}}},
      {"libcublas.so.0",
       {"no-cublas",
        {ADVGPU_EXPORT(cublasCreate_v2), ADVGPU_EXPORT(cublasDestroy_v2),
         ADVGPU_EXPORT(cublasGetStatusString), ADVGPU_EXPORT(cublasSetStream_v2),
         ADVGPU_EXPORT(cublasSetWorkspace_v2), ADVGPU_EXPORT(cublasSgemm_v2)}}},
      {"libnccl.so.0",
       {"no-nccl",
        {ADVGPU_EXPORT(ncclCommAbort), ADVGPU_EXPORT(ncclCommDestroy),
         ADVGPU_EXPORT(ncclCommGetAsyncError), ADVGPU_EXPORT(ncclCommInitRank),
         ADVGPU_EXPORT(ncclGetErrorString), ADVGPU_EXPORT(ncclGetUniqueId),
         ADVGPU_EXPORT(ncclGroupEnd), ADVGPU_EXPORT(ncclGroupStart), ADVGPU_EXPORT(ncclRecv),
         ADVGPU_EXPORT(ncclSend)}}},
      {"libcusparse.so.0",
       {"no-cusparse",
        {ADVGPU_EXPORT(cusparseCreate), ADVGPU_EXPORT(cusparseCreateConstCoo),
         ADVGPU_EXPORT(cusparseDnMatSetValues), ADVGPU_EXPORT(cusparseCreateDnMat),
         ADVGPU_EXPORT(cusparseDestroyDnMat), ADVGPU_EXPORT(cusparseDestroySpMat),
         ADVGPU_EXPORT(cusparseGetErrorString), ADVGPU_EXPORT(cusparseSetStream),
         ADVGPU_EXPORT(cusparseSpMM), ADVGPU_EXPORT(cusparseSpMM_bufferSize)}}}};
  return libraries;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" {

void* __real_dlopen(const char* name, int flags);
void* __real_dlsym(void* library, const char* name);

void* __wrap_dlopen(const char* name, int flags) {
  using advgpu::simulated::has_fault;
  if (std::string_view(name).starts_with("libmpi.")) {
    return has_fault("no-mpi") ? nullptr : __real_dlopen(name, flags);
  }
  const auto found = stand_ins().find(name);
  return found == stand_ins().end() || has_fault(found->second.missing_fault) ? nullptr
                                                                              : &found->second;
}

void* __wrap_dlsym(void* library, const char* name) {
  if (std::ranges::none_of(stand_ins(),
                           [&](const auto& entry) { return &entry.second == library; })) {
    return __real_dlsym(library, name);
  }
  const auto& symbols = static_cast<StandInLibrary*>(library)->symbols;
  const auto found = symbols.find(name);
  return found != symbols.end() ? found->second : nullptr;
}

const char* __wrap_dlerror() { return "no such file"; }
}
// NOLINTEND(bugprone-reserved-identifier)
