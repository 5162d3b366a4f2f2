# Installs the shared libraries that libadvgpu needs and a bare Linux lacks, and the licences of
# all the code that is shipped. They are the component "carried", which a distribution leaves out.
function(advgpu_carry_libraries library_folder licence_folder)
  string(CONFIGURE [[
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES "$<TARGET_FILE:advgpu>" RESOLVED_DEPENDENCIES_VAR needed
         PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|z|gcc_s|stdc\\+\\+)\\.so")
    foreach(library ${needed})
      cmake_path(GET library FILENAME soname)
      file(REAL_PATH "${library}" library)
      set(folder "@library_folder@")
      cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
      file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME "${soname}" FILES "${library}")
    endforeach()
  ]] code @ONLY)
  install(CODE "${code}" COMPONENT carried)

  foreach(package libcli11-dev libeigen3-dev libfast-float-dev libfmt-dev libhwy-dev
                  libminizip-dev librandom123-dev nlohmann-json3-dev)
    advgpu_carry_licence(/usr/share/doc/${package}/copyright ${licence_folder} ${package})
  endforeach()
  # Debian's notices refer to these texts.
  foreach(licence Apache-2.0 MPL-2.0)
    advgpu_carry_licence(/usr/share/common-licenses/${licence} ${licence_folder} ${licence})
  endforeach()
  if(ADVGPU_HAS_CUDA) # Its runtime is linked statically.
    file(GLOB terms ${CUDAToolkit_LIBRARY_ROOT}/EULA.txt /usr/share/doc/cuda-cudart-*/copyright
         ${CUDAToolkit_LIBRARY_ROOT}/*/nvidia_cuda_runtime-*/licenses/*)
    list(POP_FRONT terms first)
    advgpu_carry_licence("${first}" ${licence_folder} cuda-runtime)
  endif()
endfunction()

function(advgpu_carry_licence path folder name)
  if(EXISTS "${path}")
    install(FILES ${path} DESTINATION ${folder} RENAME ${name}.txt COMPONENT carried)
  else()
    install(CODE "message(NOTICE \"advgpu: add the licence of ${name} before you pass this on\")"
            COMPONENT carried)
  endif()
endfunction()
