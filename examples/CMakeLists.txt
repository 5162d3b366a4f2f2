# A project of its own, against an installed libadvgpu. The library's tests build it too.
cmake_minimum_required(VERSION 3.22)
project(advgpu_examples LANGUAGES CXX)

if(NOT TARGET advgpu::advgpu)
  find_package(advgpu 0.1 REQUIRED)
  find_package(CUDAToolkit QUIET)
endif()

foreach(example file_to_vectors custom_loop)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE advgpu::advgpu)
endforeach()

if(TARGET CUDA::cudart_static)
  foreach(example gpu_service recorded_loop)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE advgpu::advgpu CUDA::cudart_static)
  endforeach()
endif()
