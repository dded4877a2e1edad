clsan_test(compiler_tool_test
  SOURCES accesses_test.cpp completeness_test.cpp dialects_test.cpp flaws_test.cpp frontend_test.cpp parameters_test.cpp
          escape_test.cpp expected_twins_test.cpp growth_test.cpp proofs_test.cpp uninitialised_test.cpp llvm_ir.cpp
          obliviousness_test.cpp
  USES clsan_compiler_protocol clsan_test_support)
target_compile_definitions(compiler_tool_test PRIVATE
  CLSAN_COMPILER="$<TARGET_FILE:clsan_compiler_tool>" CLSAN_TWINS="${CMAKE_CURRENT_SOURCE_DIR}/twins")
target_precompile_headers(compiler_tool_test PRIVATE <gmock/gmock.h>)
clsan_embed(compiler_tool_test accesses.cl)
add_dependencies(compiler_tool_test clsan_compiler_tool)
