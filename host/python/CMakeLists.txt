# The extension module, and what a wheel holds beside it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN advgpu ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE advgpu::advgpu)
target_compile_definitions(_core PRIVATE ADVGPU_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES UNITY_BUILD ON INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core>
                    DEPENDS _core)
  install(TARGETS _core LIBRARY DESTINATION advgpu)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION advgpu)

  # A wheel holds no links, so the library is one file, under its soname.
  set_property(TARGET advgpu PROPERTY VERSION)
  set_target_properties(advgpu PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS advgpu LIBRARY DESTINATION advgpu/lib NAMELINK_SKIP)
  advgpu_carry_libraries(advgpu/lib advgpu/licences)
  file(GLOB licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  advgpu_carry_licence("${licence}" advgpu/licences nanobind)
  # The hash map inside nanobind has its licence only at the head of its source.
  file(STRINGS ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h notice REGEX "^ \\*" LIMIT_COUNT 22)
  list(JOIN notice "\n" notice)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map "${notice}\n")
  advgpu_carry_licence(${CMAKE_CURRENT_BINARY_DIR}/robin-map advgpu/licences robin-map)
endif()
