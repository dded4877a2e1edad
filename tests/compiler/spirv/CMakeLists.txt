clsan_test(compiler_spirv_test SOURCES front_end_test.cpp USES clsan_compiler_spirv clsan_test_support)
target_compile_definitions(compiler_spirv_test PRIVATE CLSAN_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/sample.cl")
