# Lets what is built on Debian 12 run on glibc 2.34, as in RHEL 9 and Ubuntu 22.04. old_glibc.c says how.

add_library(clsan_old_glibc OBJECT cmake/old_glibc.c)
foreach(target clsan clsan_probe clsan_replay_tool clsan_builder_tool clsan_layer clsan_compiler_tool)
  target_link_libraries(${target} PRIVATE clsan_old_glibc)
endforeach()
