clsan_test(compiler_test SOURCES analysis_test.cpp cache_test.cpp process_test.cpp
           USES clsan_compiler_client clsan_test_support)
target_compile_definitions(compiler_test PRIVATE CLSAN_RELEASED_CACHE="${CMAKE_CURRENT_SOURCE_DIR}/released_cache")
add_executable(fake_compiler fake_compiler.cpp)
target_link_libraries(fake_compiler PRIVATE clsan_compiler_protocol clsan_test_support)
add_dependencies(compiler_test fake_compiler)

# A tree of their own, in which the tests find the fake as the layer finds the real tool.
set_target_properties(compiler_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
set_target_properties(fake_compiler PROPERTIES OUTPUT_NAME clsan-compiler RUNTIME_OUTPUT_DIRECTORY libexec/clsan)
