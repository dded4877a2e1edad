find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

clsan_test(checks_test
  SOURCES interval_test.cpp layouts_test.cpp order_test.cpp precision_test.cpp rules_test.cpp witness_test.cpp
  USES clsan_checks ${RAPIDCHECK_LIBRARY})
# The test reads its own debug information.
set_source_files_properties(layouts_test.cpp PROPERTIES COMPILE_OPTIONS -g2)
