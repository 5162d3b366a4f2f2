# Everything above the kernels. The tests link these objects to the simulated CUDA back end too.
add_library(advgpu_host OBJECT)
target_include_directories(advgpu_host PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(advgpu_host PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_library(advgpu SHARED)
add_library(advgpu::advgpu ALIAS advgpu)
target_include_directories(advgpu PUBLIC include)
target_compile_features(advgpu PUBLIC cxx_std_20)
target_link_libraries(advgpu PRIVATE advgpu_host advgpu_cpu advgpu_cuda)
set_target_properties(advgpu PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(cli)
