find_package(FastFloat REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(minizip REQUIRED minizip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(advgpu_host PRIVATE ${sources})
target_link_libraries(advgpu_host PRIVATE FastFloat::fast_float ZLIB::ZLIB ${minizip_LINK_LIBRARIES})
