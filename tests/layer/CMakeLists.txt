find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp harness/*.cpp)
clsan_test(layer_tests
  SOURCES ${sources}
  USES clsan_test_support clsan_opencl_headers OpenCL::OpenCL nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(layer_tests PRIVATE .)
# The system's C++ runtime, once loaded, would shut out a driver that brings a newer one.
target_link_options(layer_tests PRIVATE -static-libstdc++ -static-libgcc)
target_precompile_headers(layer_tests PRIVATE harness/harness.h)
# Reports are expected to give lines of these tests in every build type.
target_compile_options(layer_tests PRIVATE -g1)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
  OUTPUT_VARIABLE asan_library OUTPUT_STRIP_TRAILING_WHITESPACE)
set_property(SOURCE api/host_array_test.cpp PROPERTY COMPILE_DEFINITIONS CLSAN_ASAN_LIBRARY="${asan_library}")
set_property(SOURCE calls/pool_test.cpp calls/scope_test.cpp extensions/command_buffer_test.cpp twins/deep_repeat_test.cpp
  PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)
clsan_embed(layer_tests harness/kernels.cl)
add_dependencies(layer_tests clsan clsan_layer clsan_compiler_tool clsan_mock_driver clsan_counting_layer
  clsan_never_running_layer clsan_plugin clsan_slow_compiler_layer clsan_tracing_layer)
# The tests find everything relative to their executable, so that the build tree can be taken to a GPU machine.
configure_file(${PROJECT_SOURCE_DIR}/examples/overflow.py overflow.py COPYONLY)
