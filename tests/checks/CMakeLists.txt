find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
clsan_test(checks_test SOURCES ${sources} USES clsan_interceptors ${RAPIDCHECK_LIBRARY})
# The test reads its own debug information.
set_source_files_properties(source/layouts_test.cpp PROPERTIES COMPILE_OPTIONS -g2)
