# What the build itself promises.
function(advgpu_add_toolchain_test check)
  add_test(NAME toolchain.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${ARGN})
  set_tests_properties(toolchain.${check} PROPERTIES LABELS toolchain)
endfunction()

advgpu_add_toolchain_test(no_library_comes_from_the_current_folder $<TARGET_FILE:advgpu_cli>
                      $<TARGET_FILE:advgpu>)
advgpu_add_toolchain_test(an_nvcc_that_rejects_the_compiler_is_named ${CMAKE_COMMAND}
                      ${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
if(ADVGPU_HAS_CUDA)
  advgpu_add_toolchain_test(walks_fuse_no_product $<TARGET_OBJECTS:advgpu_walks_ptx>)
endif()
