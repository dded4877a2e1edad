clsan_module(replay USES clsan_capture_format clsan_config clsan_header EXCEPT main.cpp)

add_executable(clsan_replay_tool main.cpp)
target_link_libraries(clsan_replay_tool PRIVATE clsan_replay OpenCL::OpenCL ${CMAKE_DL_LIBS})
# Like clsan-probe, it must get the loader that other programs get, and leave each driver its own C++ runtime.
target_link_options(clsan_replay_tool PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(clsan_replay_tool PROPERTIES
  OUTPUT_NAME clsan-replay RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clsan SKIP_BUILD_RPATH ON)
install(TARGETS clsan_replay_tool RUNTIME DESTINATION libexec/clsan)
