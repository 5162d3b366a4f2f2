find_package(Python3 3.10 COMPONENTS Interpreter)
add_test(NAME report.page COMMAND ${Python3_EXECUTABLE} -B -m tests.report.page_test
         $<TARGET_FILE:advgpu_cli> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(report.page PROPERTIES LABELS report SKIP_RETURN_CODE 77 TIMEOUT 300)
# The page is the same under the sanitizers.
if(ADVGPU_SANITIZE OR NOT Python3_FOUND)
  set_tests_properties(report.page PROPERTIES DISABLED ON)
endif()
