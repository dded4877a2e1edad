add_library(clsan_mock_driver MODULE arguments.cpp driver.cpp extensions.cpp fault.cpp identity.cpp late_upload.cpp
  leniency.cpp memory.cpp miscompile.cpp order.cpp processes.cpp programs.cpp settings.cpp sub_groups.cpp)
target_link_libraries(clsan_mock_driver PRIVATE clsan_opencl_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(clsan_mock_driver PRIVATE -O0)

foreach(name counting_layer never_running_layer slow_compiler_layer tracing_layer)
  add_library(clsan_${name} MODULE ${name}.cpp layer.cpp)
  target_link_libraries(clsan_${name} PRIVATE clsan_opencl_headers)
endforeach()

add_library(clsan_plugin MODULE plugin.cpp)
