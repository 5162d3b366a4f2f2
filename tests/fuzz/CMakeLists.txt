# A project of its own, since libFuzzer needs Clang. `make fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(advgpu_fuzz LANGUAGES CXX)

find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
file(GLOB readers CONFIGURE_DEPENDS ${root}/host/src/graph/*.cpp ${root}/host/src/io/*.cpp
     ${root}/host/src/system/*.cpp)
# No reader calls the writers, one of which needs the workers of a sharded run.
list(FILTER readers EXCLUDE REGEX "(vector|walk)_writer")
add_executable(fuzz_readers fuzz_readers.cpp ${readers} ${root}/kernels/cpu/team.cpp
               ${root}/kernels/cpu/watched_word.cpp)
set_target_properties(fuzz_readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_features(fuzz_readers PRIVATE cxx_std_20)
target_compile_options(fuzz_readers PRIVATE -O1 -gline-tables-only -Wno-pass-failed ${sanitizers})
target_compile_definitions(fuzz_readers PRIVATE _GLIBCXX_ASSERTIONS)
target_include_directories(fuzz_readers PRIVATE ${root} ${root}/host/include)
target_link_options(fuzz_readers PRIVATE ${sanitizers})
target_link_libraries(fuzz_readers PRIVATE FastFloat::fast_float fmt::fmt ZLIB::ZLIB minizip)
