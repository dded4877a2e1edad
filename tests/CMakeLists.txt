find_package(GTest REQUIRED)
include(GoogleTest)

# clsan_test(<name> SOURCES <file>... [USES <target>...]) makes the GoogleTest executable <name>, one CTest test a case.
function(clsan_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_USES} GTest::gmock_main)
  # Tests take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

# clsan_pytest(<name> <file>) makes one CTest test of a pytest file. Debian's pytest belongs to Debian's Python.
function(clsan_pytest name file)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT "CLSAN_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endfunction()

add_subdirectory(support)
add_subdirectory(mock)
add_subdirectory(config)
add_subdirectory(report)
add_subdirectory(compiler)
add_subdirectory(shadow)
add_subdirectory(checks)
add_subdirectory(launch)
add_subdirectory(cli)
add_subdirectory(install)
add_subdirectory(python)
add_subdirectory(layer)
add_subdirectory(fuzz)
