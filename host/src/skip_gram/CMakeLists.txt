file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(advgpu_host PRIVATE ${sources})
