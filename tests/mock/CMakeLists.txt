add_library(clsan_mock_driver MODULE driver.cpp fault.cpp identity.cpp late_upload.cpp memory.cpp programs.cpp settings.cpp)
target_link_libraries(clsan_mock_driver PRIVATE clsan_opencl_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(clsan_mock_driver PRIVATE -O0)

add_library(clsan_counting_layer MODULE counting_layer.cpp)
target_link_libraries(clsan_counting_layer PRIVATE clsan_opencl_headers)

add_library(clsan_never_running_layer MODULE never_running_layer.cpp)
target_link_libraries(clsan_never_running_layer PRIVATE clsan_opencl_headers)
