find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(minizip REQUIRED minizip)
pkg_check_modules(open_mpi QUIET ompi-c)

# Folders that use the same headers share a unit. A new folder goes with the models.
file(GLOB_RECURSE models CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE files src/graph/*.cpp src/io/*.cpp src/system/*.cpp)
file(GLOB_RECURSE analysis src/eval/*.cpp src/links/*.cpp src/report/*.cpp
     src/autoencoder/feature_*.cpp src/plans/truncated_svd.cpp
     src/skip_gram/rotation.cpp src/skip_gram/spectral_start.cpp src/shard/router.cpp)
set(mpi_link ${CMAKE_CURRENT_SOURCE_DIR}/src/shard/mpi_link.cpp)
list(REMOVE_ITEM models ${files} ${analysis} ${mpi_link})
foreach(unit models files analysis)
  advgpu_unite(${unit} host_${unit}.cpp)
endforeach()
# The models leave their arithmetic to the kernels, apart from the files named above.
set_source_files_properties(${models} PROPERTIES COMPILE_OPTIONS -O1
                            COMPILE_DEFINITIONS ADVGPU_VERSION="${PROJECT_VERSION}")
advgpu_embed_report_page(src/report)
# The build uses only Open MPI's header. A sharded run loads the library itself.
if(open_mpi_FOUND)
  list(TRANSFORM open_mpi_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_options)
  set_source_files_properties(${mpi_link} PROPERTIES COMPILE_OPTIONS "${mpi_options};-DADVGPU_OPEN_MPI")
else()
  message(STATUS "advgpu: this build cannot shard, because Open MPI was not found")
endif()

# Everything above the kernels. The tests link these objects to the simulated CUDA back end too.
add_library(advgpu_host OBJECT ${models} ${files} ${analysis} ${mpi_link})
target_include_directories(advgpu_host PUBLIC include ${PROJECT_SOURCE_DIR} PRIVATE ${ADVGPU_GENERATED})
target_link_libraries(advgpu_host PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
                      PRIVATE Eigen3::Eigen FastFloat::fast_float ZLIB::ZLIB ${minizip_LINK_LIBRARIES}
                      ${CMAKE_DL_LIBS})
target_compile_options(advgpu_host PRIVATE -fopenmp-simd)
set_target_properties(advgpu_host PROPERTIES UNITY_BUILD OFF) # It has units of its own.

add_library(advgpu SHARED)
add_library(advgpu::advgpu ALIAS advgpu)
target_include_directories(advgpu PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(advgpu PUBLIC cxx_std_20)
target_link_libraries(advgpu PRIVATE advgpu_host advgpu_cpu advgpu_cuda)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(advgpu PRIVATE LINKER:--version-script=${exports})
set_target_properties(advgpu PROPERTIES LINK_DEPENDS ${exports} VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(ADVGPU_COMMAND OR ADVGPU_TESTS)
  add_subdirectory(cli)
endif()
if(ADVGPU_PYTHON)
  add_subdirectory(python)
endif()
