cmake_minimum_required(VERSION 3.25)
project(clsan VERSION 0.1.0 DESCRIPTION "Sanitizer for OpenCL programs" LANGUAGES C CXX)

option(CLSAN_BUILD_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Rooms.cmake)

# A room sees the headers of the rooms that it links, and those come before it here.
add_subdirectory(config)
add_subdirectory(report)
add_subdirectory(compiler)
add_subdirectory(shadow)
add_subdirectory(launch)
add_subdirectory(checks)
add_subdirectory(interceptors)
add_subdirectory(layer)
add_subdirectory(cli)

include(cmake/AddTest.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Elfutils.cmake)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
else()
  # The enclosing project names only the command, which is of no use without the rest.
  add_dependencies(clsan clsan_layer clsan_compiler_tool)
endif()

if(CLSAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
