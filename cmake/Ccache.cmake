# Compiles through ccache if it is installed when the tree is first configured. Turning CLSAN_CCACHE on or off later
# changes every command, and so compiles everything again.

find_program(ccache_program ccache NO_CACHE)
if(ccache_program AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(ccache_by_default ON)
else()
  set(ccache_by_default OFF)
endif()
option(CLSAN_CCACHE "Compile through ccache" ${ccache_by_default})

if(CLSAN_CCACHE AND ccache_program)
  # ccache takes precompiled headers only with this sloppiness. Its depend mode hashes the headers themselves, so it
  # still sees a changed macro, and it spares each miss a run of the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${ccache_program})
  # Clang would refuse a cached precompiled header whose inputs have other dates by now.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
