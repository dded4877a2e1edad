add_library(clsan_test_support STATIC process.cpp)
target_include_directories(clsan_test_support PUBLIC ..)
target_compile_options(clsan_test_support PRIVATE -O0)
