# Real jobs of mpirun. They stay on shared memory and the loopback, and run as root and on few cores.
find_program(MPIRUN NAMES mpirun.openmpi mpirun)
find_package(PkgConfig REQUIRED)
pkg_check_modules(linked_mpi QUIET IMPORTED_TARGET ompi-c)
if(NOT MPIRUN OR NOT linked_mpi_FOUND)
  message(STATUS "advgpu: the tests of sharding are left out, because Open MPI was not found")
  return()
endif()
set(launcher ${MPIRUN} --allow-run-as-root --oversubscribe --bind-to none --quiet --timeout 300
    --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1
    --mca odls_base_sigkill_timeout 0)
list(JOIN launcher " " launcher_line)

add_executable(sharded_command_tests command_test.cpp)
target_link_libraries(sharded_command_tests PRIVATE advgpu_test_options)
target_compile_definitions(sharded_command_tests PRIVATE ADVGPU_MPIRUN="${launcher_line}")
add_dependencies(sharded_command_tests advgpu_cli advgpu_simulated)
advgpu_add_tests(sharded_command_tests sharded)

# Every worker of one job runs all of these.
add_executable(sharded_library_tests library_test.cpp)
target_link_libraries(sharded_library_tests PRIVATE advgpu_host advgpu_cpu advgpu_cuda
                      advgpu_test_options PkgConfig::linked_mpi)
target_compile_definitions(sharded_library_tests PRIVATE OMPI_SKIP_MPICXX)
add_test(NAME sharded.library COMMAND ${launcher} -n 3 $<TARGET_FILE:sharded_library_tests>)
# Open MPI does not free all its memory at the end, so a job is not checked for leaks.
set_tests_properties(sharded.library PROPERTIES LABELS sharded ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
