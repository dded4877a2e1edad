find_package(benchmark REQUIRED)

add_executable(clsan-bench comparison.cpp device.cpp libraries.cpp main.cpp service.cpp table.cpp worker.cpp workloads.cpp)
clsan_embed(clsan-bench kernels.cl)
target_compile_definitions(clsan-bench PRIVATE
  CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120 CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(clsan-bench PRIVATE clsan_config benchmark::benchmark clblast clFFT OpenCL::OpenCL)
set_target_properties(clsan-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The build tree should run on a machine that has a GPU but none of the build's packages.
get_target_property(benchmark_type benchmark::benchmark TYPE)
if(benchmark_type STREQUAL STATIC_LIBRARY)
  target_link_options(clsan-bench PRIVATE -static-libstdc++ -static-libgcc)
else()
  # Debian's Google Benchmark is shared only. It needs the shared libstdc++, so a static one would be a second copy.
  set(carried ${PROJECT_BINARY_DIR}/lib/clsan-bench)
  add_custom_command(TARGET clsan-bench POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${carried}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:benchmark::benchmark>
            ${carried}/$<TARGET_SONAME_FILE_NAME:benchmark::benchmark>
    VERBATIM)
  set_target_properties(clsan-bench PROPERTIES BUILD_RPATH $ORIGIN/../lib/clsan-bench)
endif()

add_subdirectory(load)
