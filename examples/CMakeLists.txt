foreach(name address_space_cast doubles_as_floats lockstep_sum overflow packed_float3 size_t_parameter struct_layout)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(example_${name} PRIVATE -g)
  target_link_libraries(example_${name} PRIVATE OpenCL::OpenCL)
endforeach()

# The tests find everything in the build tree, so that it can be taken to a GPU machine.
foreach(name address_space_cast packed_float3)
  configure_file(${name}.py ${name}.py COPYONLY)
endforeach()

if(CLSAN_BUILD_TESTS)
  find_package(GTest REQUIRED)
  add_executable(squares_test gtest/squares_test.cpp)
  target_compile_options(squares_test PRIVATE -O0 -g1)
  target_link_libraries(squares_test PRIVATE clsan::header GTest::gtest OpenCL::OpenCL)
endif()
