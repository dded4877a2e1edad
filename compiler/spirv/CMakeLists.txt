find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)

clsan_module(compiler_spirv USES clsan_compiler_protocol clsan_device clsan_support)
target_include_directories(clsan_compiler_spirv SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR})
target_compile_definitions(clsan_compiler_spirv PRIVATE SPV_ENABLE_UTILITY_CODE)
# The driver's build of a twin takes far longer than its rewriting.
target_compile_options(clsan_compiler_spirv PRIVATE -O1)
