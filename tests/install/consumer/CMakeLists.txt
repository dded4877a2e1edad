# A project that uses clsan, installed or from CLSAN_GIT_URL. RUN_KERNEL names tests/cli's program of that name.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)
enable_testing()

if(CLSAN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(clsan GIT_REPOSITORY ${CLSAN_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(clsan)
else()
  find_package(clsan 0.1 REQUIRED)
endif()

add_executable(run_kernel IMPORTED)
set_target_properties(run_kernel PROPERTIES IMPORTED_LOCATION ${RUN_KERNEL})

file(WRITE ${PROJECT_BINARY_DIR}/calls.c "#include <clsan.h>\nint main(void) { return !clsan_is_active(); }\n")
add_executable(calls ${PROJECT_BINARY_DIR}/calls.c)
target_link_libraries(calls PRIVATE clsan::header)

clsan_add_test(NAME correct COMMAND run_kernel correct.cl WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
clsan_add_test(NAME faulty MODE fast OPTIONS --json=log --leaks=0 COMMAND run_kernel ${PROJECT_SOURCE_DIR}/faulty.cl)
clsan_add_test(NAME words COMMAND printf "<%s>" "a b" "" "c;d" "\${e}\"" --help)
