clsan_test(twin_test SOURCES escape_test.cpp llvm_ir.cpp USES clsan_compiler_protocol clsan_test_support)
target_compile_definitions(twin_test PRIVATE CLSAN_COMPILER="$<TARGET_FILE:clsan_compiler_tool>")
clsan_embed(twin_test accesses.cl)
add_dependencies(twin_test clsan_compiler_tool)
