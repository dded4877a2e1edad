find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

clsan_module(compiler_client USES clsan_compiler_protocol clsan_report)
target_include_directories(clsan_compiler_client SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
