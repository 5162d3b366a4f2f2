# Reading the headers, and starting nvcc, take most of one source's compile time. So the library
# compiles its sources in a few large units. CMake's own UNITY_BUILD cannot do that for CUDA before
# version 3.31.

# Generated sources have the same path in every build, a parent project's included, so that ccache
# can share their objects.
set(ADVGPU_GENERATED ${CMAKE_BINARY_DIR}/advgpu_generated)

# Replaces the sources in the list named `sources` with one file called `name` that includes them.
function(advgpu_unite sources name)
  if(ADVGPU_UNITY)
    list(TRANSFORM ${sources} REPLACE "^(.+)$" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
    list(JOIN lines "" text)
    file(CONFIGURE OUTPUT ${ADVGPU_GENERATED}/${name} CONTENT "@text@" @ONLY)
    set(${sources} ${ADVGPU_GENERATED}/${name} PARENT_SCOPE)
  endif()
endfunction()
