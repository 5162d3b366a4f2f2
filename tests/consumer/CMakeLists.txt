# A user's project, which takes libadvgpu from a folder (-DFOLDER=) or from git (-DURL= -DTAG=).
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
enable_testing()

if(FOLDER)
  add_subdirectory(${FOLDER} advgpu)
else()
  include(FetchContent)
  FetchContent_Declare(advgpu GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(advgpu)
endif()

configure_file(../../examples/file_to_vectors.cpp main.cpp COPYONLY)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE advgpu::advgpu)
