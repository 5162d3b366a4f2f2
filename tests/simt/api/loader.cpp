// The linker sends the library's dlopen, dlsym and dlerror here, so that it finds the stand-ins.
#include <cublas_v2.h>
#include <cuda.h>
#include <cusparse.h>

#include <map>
#include <string>

#include "tests/simt/machine.hpp"

#define ADVGPU_EXPORT(function) {#function, reinterpret_cast<void*>(&(function))}

namespace {

struct StandInLibrary {
  const char* missing_fault;
  std::map<std::string, void*> symbols;
};

StandInLibrary* find_stand_in(const std::string& name) {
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
      {"libcusparse.so.0",
       {"no-cusparse",
        {ADVGPU_EXPORT(cusparseCreate), ADVGPU_EXPORT(cusparseCreateConstCoo),
         ADVGPU_EXPORT(cusparseCreateConstDnMat), ADVGPU_EXPORT(cusparseCreateDnMat),
         ADVGPU_EXPORT(cusparseDestroyDnMat), ADVGPU_EXPORT(cusparseDestroySpMat),
         ADVGPU_EXPORT(cusparseGetErrorString), ADVGPU_EXPORT(cusparseSetStream),
         ADVGPU_EXPORT(cusparseSpMM), ADVGPU_EXPORT(cusparseSpMM_bufferSize)}}}};
  const auto found = libraries.find(name);
  return found != libraries.end() ? &found->second : nullptr;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" {

void* __wrap_dlopen(const char* name, int /*flags*/) {
  StandInLibrary* const library = find_stand_in(name);
  const bool missing = library == nullptr || advgpu::simulated::has_fault(library->missing_fault);
  return missing ? nullptr : library;
}

void* __wrap_dlsym(void* library, const char* name) {
  const auto& symbols = static_cast<StandInLibrary*>(library)->symbols;
  const auto found = symbols.find(name);
  return found != symbols.end() ? found->second : nullptr;
}

const char* __wrap_dlerror() { return "no such file"; }
}
// NOLINTEND(bugprone-reserved-identifier)
