# The page's style and scripts take the place of the tags that name them, and the whole becomes a
# string. This happens at configure time, so that clang-tidy finds the header without a build.
function(advgpu_embed_report_page folder)
  file(GLOB parts CONFIGURE_DEPENDS ${folder}/page/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  file(READ ${folder}/page/page.html page)
  foreach(part ${parts})
    get_filename_component(name ${part} NAME)
    file(READ ${part} text)
    string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>" page "${page}")
    string(REPLACE "<script src=\"${name}\"></script>" "<script>\n${text}</script>" page "${page}")
  endforeach()
  configure_file(${folder}/page_text.hpp.in ${ADVGPU_GENERATED}/page_text.hpp @ONLY)
endfunction()
