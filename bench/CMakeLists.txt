find_package(benchmark REQUIRED)

# One binary, so that its benchmarks share their large graphs and the bundle holds the kernels once.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
if(ADVGPU_HAS_CUDA)
  list(APPEND sources kernels/hogwild.cu kernels/gpu_ceilings.cu)
else()
  list(FILTER sources EXCLUDE REGEX "kernels/(hogwild|gpu)_[a-z_]*.cpp$")
endif()
add_executable(advgpu_bench ${sources})
target_link_libraries(advgpu_bench PRIVATE advgpu_host advgpu_cpu advgpu_cuda benchmark::benchmark)
set_target_properties(advgpu_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
# Highway includes this source once for each instruction set.
set_source_files_properties(kernels/cpu_ceilings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
