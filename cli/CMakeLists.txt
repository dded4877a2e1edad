find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
find_library(PUGIXML_ARCHIVE libpugixml.a REQUIRED)

clsan_module(cli USES clsan_compiler_client clsan_capture_format EXCEPT main.cpp doctor/probe.cpp)
target_include_directories(clsan_cli SYSTEM PRIVATE ${PUGIXML_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(clsan_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${PUGIXML_ARCHIVE} ${CMAKE_DL_LIBS})
clsan_embed(clsan_cli replay/support.c)
target_compile_definitions(clsan_cli PRIVATE
  CLSAN_VERSION="${PROJECT_VERSION}" CLSAN_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")

add_executable(clsan main.cpp)
add_executable(clsan::clsan ALIAS clsan)
target_link_libraries(clsan PRIVATE clsan_cli)
set_target_properties(clsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS clsan EXPORT clsan RUNTIME DESTINATION bin)

add_executable(clsan_probe doctor/probe.cpp)
clsan_expose(clsan_probe PRIVATE)
target_compile_definitions(clsan_probe PRIVATE
  CL_HPP_ENABLE_EXCEPTIONS CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
clsan_embed(clsan_probe doctor/barriers.cl)
target_link_libraries(clsan_probe PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
# The system's C++ runtime, once loaded, would shut out a driver that brings a newer one.
target_link_options(clsan_probe PRIVATE -static-libstdc++ -static-libgcc)
# It must get the loader that other programs get, wherever the build found one.
set_target_properties(clsan_probe PROPERTIES
  OUTPUT_NAME clsan-probe RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clsan SKIP_BUILD_RPATH ON)
install(TARGETS clsan_probe RUNTIME DESTINATION libexec/clsan)
add_dependencies(clsan clsan_probe clsan_replay_tool)

# Other distributions have older C++ runtimes.
target_link_options(clsan PRIVATE -static-libstdc++ -static-libgcc)
