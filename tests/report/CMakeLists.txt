find_package(nlohmann_json 3 REQUIRED)

# The reporter's tests have a program of their own, whose parent process never touches the reporter.
clsan_test(reporter_test SOURCES reporter_test.cpp USES clsan_report clsan_test_support nlohmann_json::nlohmann_json)

add_library(report_optimized OBJECT optimized.cpp)
target_compile_options(report_optimized PRIVATE -O2 -g)
target_link_libraries(report_optimized PRIVATE clsan_report)

clsan_test(report_test
  SOURCES format_test.cpp duplicates_test.cpp gaps_test.cpp journal_test.cpp stack_test.cpp
  USES report_optimized clsan_report clsan_test_support nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_options(report_test PRIVATE -g1)
target_compile_options(reporter_test PRIVATE -g1)
target_compile_definitions(report_test PRIVATE PLUGIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  LIMITS_PAGE="${PROJECT_SOURCE_DIR}/docs/limits.md")

function(report_plugin name)
  add_library(report_plugin_${name} MODULE plugin.cpp)
  set_target_properties(report_plugin_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(report_plugin_${name} PRIVATE $<TARGET_PROPERTY:clsan_report,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(report_plugin_${name} PRIVATE ${ARGN})
  target_link_options(report_plugin_${name} PRIVATE LINKER:--build-id)
  add_dependencies(report_test report_plugin_${name})
endfunction()

report_plugin(first ENTRY=first)
report_plugin(second ENTRY=second)
report_plugin(OpenCL-0a1b2c3d ENTRY=first)
report_plugin(other_layer ENTRY=first IS_LAYER)
report_plugin(stripped ENTRY=first)
target_link_options(report_plugin_stripped PRIVATE -s)
