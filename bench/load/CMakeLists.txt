add_executable(clsan-load main.cpp scenarios.cpp threads.cpp trial.cpp)
clsan_embed(clsan-load kernels.cl)
target_compile_definitions(clsan-load PRIVATE
  CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
# The time goes into the driver and the layer.
target_compile_options(clsan-load PRIVATE -O0)
target_link_libraries(clsan-load PRIVATE clsan_config OpenCL::OpenCL Threads::Threads)
set_target_properties(clsan-load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
