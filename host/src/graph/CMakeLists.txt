target_sources(advgpu_host PRIVATE edge_records.cpp generate.cpp graph.cpp name_index.cpp names.cpp)
