add_executable(clsan_builder_tool main.cpp)
target_link_libraries(clsan_builder_tool PRIVATE clsan_compiler_protocol clsan_driver ${CMAKE_DL_LIBS})
# It leaves the driver its own C++ runtime.
target_link_options(clsan_builder_tool PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(clsan_builder_tool PROPERTIES
  OUTPUT_NAME clsan-builder RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clsan SKIP_BUILD_RPATH ON)
install(TARGETS clsan_builder_tool RUNTIME DESTINATION libexec/clsan)
