# LLVM's own CMake package would bring in z3, libedit and libxml2, which the machines that run this may lack.
find_program(CLSAN_LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${CLSAN_LLVM_CONFIG} --includedir --libdir
  OUTPUT_VARIABLE llvm_folders OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" llvm_folders ${llvm_folders})
list(POP_FRONT llvm_folders llvm_includes llvm_libraries)
execute_process(
  COMMAND ${CLSAN_LLVM_CONFIG} --link-static --libfiles frontendopenmp frontendhlsl frontenddriver option profiledata
          windowsdriver
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
set(clang_archives Frontend Driver Parse Serialization Sema APINotes Edit Analysis ASTMatchers AST Lex Basic Support)
list(TRANSFORM clang_archives REPLACE "(.+)" "${llvm_libraries}/libclang\\1.a")
find_library(CLSAN_ZLIB_ARCHIVE libz.a REQUIRED)
find_library(CLSAN_ZSTD_ARCHIVE libzstd.a REQUIRED)

file(READ ${llvm_libraries}/clang/19/include/opencl-c-base.h text)
file(CONFIGURE OUTPUT embedded/opencl-c-base.h.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
# The last part of opencl-c.h declares vendors' built-ins, which Clang's own table lacks. The rest is too slow to parse.
file(READ ${llvm_libraries}/clang/19/include/opencl-c.h text)
string(FIND "${text}" "#if defined(cl_intel_subgroups)\n" from REVERSE)
string(FIND "${text}" "#pragma OPENCL EXTENSION all : disable" to REVERSE)
if(from EQUAL -1 OR to LESS from)
  message(FATAL_ERROR "Clang's opencl-c.h does not end with the vendors' built-ins")
endif()
math(EXPR length "${to} - ${from}")
string(SUBSTRING "${text}" ${from} ${length} text)
file(CONFIGURE OUTPUT embedded/opencl-c-vendors.h.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)

add_library(clsan_compiler_tool_settings INTERFACE)
clsan_expose(clsan_compiler_tool_settings INTERFACE)
target_include_directories(clsan_compiler_tool_settings SYSTEM INTERFACE
  ${llvm_includes} ${CMAKE_CURRENT_BINARY_DIR}/embedded)
# The time goes into Clang's own code, which is optimised already. Its archives have no sanitizer's instrumentation,
# and its inline allocators must agree with them.
target_compile_options(clsan_compiler_tool_settings INTERFACE
  -O1 -g0 -fno-sanitize=all $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
target_link_libraries(clsan_compiler_tool_settings INTERFACE clsan_compiler_protocol clsan_compiler_spirv clsan_device)

# Clang's headers take longer to compile than most files here, so the files are compiled in two batches. A name in an
# unnamed namespace must therefore be unique in its batch.
file(GLOB reading CONFIGURE_DEPENDS *.cpp frontend/*.cpp facts/*.cpp)
file(GLOB rewriting CONFIGURE_DEPENDS analysis/*.cpp rewrite/*.cpp passes/*.cpp)
set_source_files_properties(${reading} PROPERTIES UNITY_GROUP reading)
set_source_files_properties(${rewriting} PROPERTIES UNITY_GROUP rewriting)
add_executable(clsan_compiler_tool ${reading} ${rewriting})
set_target_properties(clsan_compiler_tool PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
clsan_embed(clsan_compiler_tool frontend/vendor_built_ins.cl)

# This is not built by default. It gives each file a command of its own in compile_commands.json, for linters and editors.
add_library(clsan_compiler_tool_files OBJECT EXCLUDE_FROM_ALL ${reading} ${rewriting})
target_link_libraries(clsan_compiler_tool_files PRIVATE clsan_compiler_tool_settings)

target_link_libraries(clsan_compiler_tool PRIVATE
  clsan_compiler_tool_settings ${clang_archives} ${llvm_archives} ${CLSAN_ZLIB_ARCHIVE} ${CLSAN_ZSTD_ARCHIVE}
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(clsan_compiler_tool PRIVATE -Wl,--gc-sections -s -static-libstdc++ -static-libgcc)
set_target_properties(clsan_compiler_tool PROPERTIES
  OUTPUT_NAME clsan-compiler RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clsan)
install(TARGETS clsan_compiler_tool RUNTIME DESTINATION libexec/clsan)
