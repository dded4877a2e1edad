find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

clsan_test(checks_test
  SOURCES precision_test.cpp rules_test.cpp witness_test.cpp
  USES clsan_checks ${RAPIDCHECK_LIBRARY})
