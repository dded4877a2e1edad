# find_package(clsan) gives the executable target clsan::clsan, the target clsan::header for clsan.h, and the function
# clsan_add_test.

if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "clsan's CMake package needs CMake 3.18 or later")
endif()
cmake_policy(VERSION 3.18)
include("${CMAKE_CURRENT_LIST_DIR}/clsanTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddTest.cmake")
