target_sources(advgpu_host PRIVATE control_groups.cpp threads.cpp)
