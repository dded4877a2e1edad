add_library(clsan_layer MODULE crash_site.cpp dispatch_table.cpp driver_abort.cpp ending.cpp ending_thread.cpp
  entry.cpp fatal_signals.cpp generated_code.cpp interrupts.cpp memory_calls.cpp original_loader.cpp process.cpp
  python_interrupt.cpp report_calls.cpp)
clsan_expose(clsan_layer PRIVATE)
clsan_precompile(clsan_layer)
target_link_libraries(clsan_layer PRIVATE clsan_header clsan_interceptors ${CMAKE_DL_LIBS})
# The program may bring an older C++ library of its own. The layer stays loaded for its exit and signal handlers.
target_link_options(clsan_layer PRIVATE
  -static-libstdc++ LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(clsan_layer PROPERTIES
  OUTPUT_NAME clsan
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(clsan_layer clsan_builder_tool)
install(TARGETS clsan_layer LIBRARY DESTINATION lib)
