add_executable(example_overflow overflow.c)
set_target_properties(example_overflow PROPERTIES OUTPUT_NAME overflow)
target_compile_options(example_overflow PRIVATE -g)
target_link_libraries(example_overflow PRIVATE OpenCL::OpenCL)
