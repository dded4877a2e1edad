add_library(clsan_test_support STATIC process.cpp spirv.cpp)
target_include_directories(clsan_test_support PUBLIC ..)
target_compile_options(clsan_test_support PRIVATE -O0)

# Debian 12 has no translator for its newest Clang.
find_program(CLSAN_LLVM_SPIRV NAMES llvm-spirv-15 llvm-spirv-19 REQUIRED)
string(REGEX MATCH "[0-9]+$" translator_version ${CLSAN_LLVM_SPIRV})
set_property(SOURCE spirv.cpp PROPERTY COMPILE_DEFINITIONS CLSAN_TRANSLATOR_VERSION="${translator_version}")
