find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

clsan_test(checks_test SOURCES rules_test.cpp USES clsan_checks ${RAPIDCHECK_LIBRARY})
