clsan_room(shadow
  SOURCES allocation.cpp device.cpp dialect.cpp driver_macros.cpp host_located_buffer.cpp objects.cpp program.cpp red_zones.cpp signature.cpp source.cpp workshop.cpp
  USES clsan_compiler clsan_report clsan_opencl_headers)
# Painting and inspecting are worth vectorising, which GCC does from -O3.
set_source_files_properties(red_zones.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
