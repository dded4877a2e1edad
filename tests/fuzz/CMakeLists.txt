# clsan_fuzzer(<name> [SOURCES <file>...] USES <target>...) makes fuzz_<name>, a part of the target `fuzzers`.
# It links only with Clang's libFuzzer, as in the preset `fuzz`; other builds know it for the linter's sake.
add_custom_target(fuzzers)
function(clsan_fuzzer name)
  cmake_parse_arguments(FUZZER "" "" "SOURCES;USES" ${ARGN})
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${FUZZER_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE ${FUZZER_USES})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

clsan_fuzzer(options USES clsan_config)
clsan_fuzzer(build_options SOURCES ${PROJECT_SOURCE_DIR}/compiler/tool/frontend/build_options.cpp
  USES clsan_compiler_protocol clsan_support)
target_include_directories(fuzz_build_options PRIVATE ${PROJECT_BINARY_DIR}/modules/compiler_tool)
clsan_fuzzer(protocol USES clsan_compiler_protocol)
clsan_fuzzer(spirv USES clsan_compiler_spirv)

# The rest of the module takes minutes to compile with sanitizers.
set(report ${PROJECT_SOURCE_DIR}/report)
clsan_fuzzer(suppressions SOURCES ${report}/kinds.cpp ${report}/rules.cpp USES clsan_config)
target_include_directories(fuzz_suppressions PRIVATE $<TARGET_PROPERTY:clsan_report,INTERFACE_INCLUDE_DIRECTORIES>)
