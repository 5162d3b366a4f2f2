find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_library(advgpu_kernel_options INTERFACE)
target_include_directories(advgpu_kernel_options INTERFACE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/host/include)
target_link_libraries(advgpu_kernel_options INTERFACE fmt::fmt)

# Highway includes a source once for each instruction set, so those sources cannot share a unit.
# Neither can walk.cpp, which has a flag of its own.
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
set(plain_sources "")
foreach(source ${cpu_sources})
  file(STRINGS ${source} uses_highway REGEX "HWY_TARGET_INCLUDE")
  if(NOT uses_highway AND NOT source MATCHES "/walk\\.cpp$")
    list(APPEND plain_sources ${source})
  endif()
endforeach()
list(REMOVE_ITEM cpu_sources ${plain_sources})
advgpu_unite(plain_sources cpu_plain.cpp)
add_library(advgpu_cpu OBJECT ${cpu_sources} ${plain_sources})
target_link_libraries(advgpu_cpu PUBLIC advgpu_kernel_options PkgConfig::highway Threads::Threads)
# These let the shared scalar formulas vectorise; none of them reorders arithmetic.
target_compile_options(advgpu_cpu PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math
                       -ffp-contract=fast)
set_target_properties(advgpu_cpu PROPERTIES UNITY_BUILD OFF)

# A native build has this CPU's best instruction set, and the scalar code that any CPU can run.
set(left_out "HWY_SSSE3|HWY_AVX3_DL")
if(ADVGPU_NATIVE AND EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
  if(cpu_flags MATCHES " avx512bw")
    string(APPEND left_out "|HWY_SSE4|HWY_AVX2")
  elseif(cpu_flags MATCHES " avx2")
    string(APPEND left_out "|HWY_SSE4|HWY_AVX3")
  endif()
endif()
target_compile_definitions(advgpu_cpu PUBLIC "HWY_DISABLED_TARGETS=(${left_out})")

# The tests compile these as host C++ too, for the simulator.
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu cuda/*.cpp)
list(FILTER cuda_sources EXCLUDE REGEX "/absent\\.cpp$")
set(ADVGPU_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

# Walks compare sums with random numbers, so the back ends agree only if no product is fused.
set_source_files_properties(cpu/walk.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(cuda/walks.cu PROPERTIES COMPILE_OPTIONS --fmad=false)

if(ADVGPU_HAS_CUDA)
  file(GLOB cuda_kernels cuda/*.cu)
  list(REMOVE_ITEM cuda_sources ${cuda_kernels})
  list(FILTER cuda_kernels EXCLUDE REGEX "/(algorithms|sort|walks)\\.cu$") # These have flags of their own.
  # Thrust is built on CUB, so one unit reads their headers once.
  set(cuda_libraries ${CMAKE_CURRENT_SOURCE_DIR}/cuda/algorithms.cu ${CMAKE_CURRENT_SOURCE_DIR}/cuda/sort.cu)
  advgpu_unite(cuda_libraries cuda_libraries.cu)
  advgpu_unite(cuda_kernels cuda_kernels.cu)
  advgpu_unite(cuda_sources cuda_host.cpp)
  # A spill or any other use of local memory fails the build under ADVGPU_WERROR. Thrust's and
  # CUB's kernels are not ours to mend, and some versions do spill.
  set_property(SOURCE ${cuda_kernels} cuda/walks.cu APPEND PROPERTY COMPILE_OPTIONS
               -Xptxas=-warn-spills,-warn-lmem-usage)
  add_library(advgpu_cuda OBJECT ${cuda_kernels} ${cuda_libraries} cuda/walks.cu ${cuda_sources})
  target_link_libraries(advgpu_cuda PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
  # The build uses only NCCL's header. A sharded run loads the library itself.
  find_path(ADVGPU_NCCL nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV CPATH)
  if(ADVGPU_NCCL)
    target_include_directories(advgpu_cuda SYSTEM PRIVATE ${ADVGPU_NCCL})
  else()
    target_compile_definitions(advgpu_cuda PRIVATE ADVGPU_NO_NCCL)
    message(STATUS "advgpu: this build cannot shard over GPUs, because nccl.h was not found")
  endif()
  if(ADVGPU_TESTS)
    add_library(advgpu_walks_ptx OBJECT cuda/walks.cu)
    target_link_libraries(advgpu_walks_ptx PRIVATE advgpu_kernel_options)
    set_target_properties(advgpu_walks_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 80-virtual)
  endif()
else()
  add_library(advgpu_cuda OBJECT cuda/absent.cpp)
endif()
target_link_libraries(advgpu_cuda PUBLIC advgpu_kernel_options)
