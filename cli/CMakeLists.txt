find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

clsan_room(cli
  SOURCES check.cpp check_line.cpp child.cpp command_line.cpp diagnostic.cpp environment.cpp help.cpp layer_list.cpp
          linker.cpp loader.cpp logs.cpp program.cpp run.cpp scratch.cpp source_file.cpp unchecked.cpp
  USES clsan_compiler clsan_config clsan_report)
target_link_libraries(clsan_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(clsan_cli PRIVATE
  CLSAN_VERSION="${PROJECT_VERSION}" CLSAN_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")

add_executable(clsan main.cpp)
target_link_libraries(clsan PRIVATE clsan_cli)
# Other distributions have older C++ runtimes.
target_link_options(clsan PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(clsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS clsan RUNTIME DESTINATION bin)
