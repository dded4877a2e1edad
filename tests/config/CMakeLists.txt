find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

clsan_test(config_test SOURCES options_test.cpp paths_test.cpp round_trip_test.cpp
           USES clsan_config ${RAPIDCHECK_LIBRARY})
