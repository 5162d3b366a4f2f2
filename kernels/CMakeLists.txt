find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_library(advgpu_kernel_options INTERFACE)
target_include_directories(advgpu_kernel_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(advgpu_kernel_options INTERFACE fmt::fmt)

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(advgpu_cpu OBJECT ${cpu_sources})
target_link_libraries(advgpu_cpu PUBLIC advgpu_kernel_options PkgConfig::highway Threads::Threads)
# These let the shared scalar formulas vectorise; none of them reorders arithmetic.
target_compile_options(advgpu_cpu PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math
                       -ffp-contract=fast)
target_compile_definitions(advgpu_cpu PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)")
# Highway includes a source once for each instruction set, so no two can share a unit.
set_target_properties(advgpu_cpu PROPERTIES UNITY_BUILD OFF)

# The tests compile these as host C++ too, for the simulator.
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu cuda/*.cpp)
list(FILTER cuda_sources EXCLUDE REGEX "/absent\\.cpp$")
set(ADVGPU_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

# Walks compare sums with random numbers, so the back ends agree only if no product is fused.
set_source_files_properties(cpu/walk.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(cuda/walks.cu PROPERTIES COMPILE_OPTIONS --fmad=false)

if(ADVGPU_HAS_CUDA)
  # A spill or any other use of local memory fails the build under ADVGPU_WERROR. CUB's kernels are
  # not ours to mend, and some versions do spill.
  set(own_kernels ${cuda_sources})
  list(FILTER own_kernels INCLUDE REGEX "\\.cu$")
  list(FILTER own_kernels EXCLUDE REGEX "/sort\\.cu$")
  set_property(SOURCE ${own_kernels} APPEND PROPERTY COMPILE_OPTIONS
               -Xptxas=-warn-spills,-warn-lmem-usage)
  add_library(advgpu_cuda OBJECT ${cuda_sources})
  target_link_libraries(advgpu_cuda PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
  if(ADVGPU_TESTS)
    add_library(advgpu_walks_ptx OBJECT cuda/walks.cu)
    target_link_libraries(advgpu_walks_ptx PRIVATE advgpu_kernel_options)
    set_target_properties(advgpu_walks_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 80-virtual)
  endif()
else()
  add_library(advgpu_cuda OBJECT cuda/absent.cpp)
endif()
target_link_libraries(advgpu_cuda PUBLIC advgpu_kernel_options)
