# Every path in what is installed is relative, so the folder can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME advgpu)

if(ADVGPU_NATIVE)
  install(CODE [[message(WARNING "advgpu: this build's kernels are made for this machine only. Run \
`make`, or configure with -DADVGPU_NATIVE=OFF, and install again before you use it on another.")]])
endif()

# To change a run path when it installs, CMake pads the build's with empty entries, which the loader
# takes for the current folder. So the build has the final paths, which suit its own layout too.
function(advgpu_set_run_path target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ARGN}" BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# In a folder of their own, the carried libraries hide none of the system's from other programs.
advgpu_set_run_path(advgpu $ORIGIN/advgpu)
advgpu_carry_libraries(${CMAKE_INSTALL_LIBDIR}/advgpu ${CMAKE_INSTALL_DATADIR}/doc/advgpu/licences)
install(TARGETS advgpu EXPORT advgpu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY host/include/advgpu TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/advgpu)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/advgpu)

if(TARGET advgpu_cli)
  file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  advgpu_set_run_path(advgpu_cli $ORIGIN/${to_lib} $ORIGIN/${to_lib}/advgpu $ORIGIN/../lib)
  install(TARGETS advgpu_cli)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/advgpu)
install(EXPORT advgpu NAMESPACE advgpu:: FILE advgpuTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(advgpuConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/advgpuConfig.cmake ${PROJECT_BINARY_DIR}/advgpuConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/advgpu.pc.in advgpu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/advgpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR}-cpu)
  if(ADVGPU_HAS_CUDA)
    set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR}-cuda${CUDAToolkit_VERSION_MAJOR})
  endif()
  include(CPack)
endif()
