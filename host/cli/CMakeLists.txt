find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(advgpu_cli ${sources})
target_link_libraries(advgpu_cli PRIVATE advgpu::advgpu CLI11::CLI11 fmt::fmt
                      nlohmann_json::nlohmann_json)
target_compile_definitions(advgpu_cli PRIVATE ADVGPU_VERSION="${PROJECT_VERSION}")
# CLI11 and nlohmann-json take most of a file's compile time, and nothing here is hot.
target_compile_options(advgpu_cli PRIVATE -Og)
set_target_properties(advgpu_cli PROPERTIES OUTPUT_NAME advgpu UNITY_BUILD ON
                      UNITY_BUILD_BATCH_SIZE 0)
