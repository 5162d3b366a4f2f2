# The real kernel sources as host C++, with the executor in place of the hardware. Never shipped.
find_package(Boost REQUIRED CONFIG COMPONENTS context)

set_source_files_properties(${ADVGPU_PORTABLE_CUDA_SOURCES} ${test_kernels} PROPERTIES LANGUAGE CXX)
add_library(advgpu_simt OBJECT ${ADVGPU_PORTABLE_CUDA_SOURCES} ${test_kernels} device_memory.cpp
            executor.cpp runtime.cpp traffic.cpp vendor.cpp)
target_include_directories(advgpu_simt BEFORE PUBLIC shadow)
target_compile_options(advgpu_simt PRIVATE -O2)
target_link_libraries(advgpu_simt PUBLIC advgpu_kernel_options Boost::context)

add_executable(simt_tests executor_test.cpp faults_test.cpp traffic_test.cpp)
target_link_libraries(simt_tests PRIVATE advgpu_simt backend_suite cuda_only_suite advgpu_host
                      advgpu_cpu advgpu_test_options)
advgpu_add_tests(simt_tests simt TEST_FILTER cuda/*:Executor.*)
add_test(NAME simt.reverse_order COMMAND simt_tests --gtest_filter=cuda/*)
set_tests_properties(simt.reverse_order PROPERTIES LABELS simt COST 100
                     ENVIRONMENT "ADVGPU_SIMT_REVERSE=1;RC_PARAMS=seed=2")
# The other order touches the same memory, so the sanitizers have nothing more to find in it.
set_tests_properties(simt.reverse_order PROPERTIES DISABLED ${ADVGPU_SANITIZE})
