find_package(nlohmann_json REQUIRED)

clsan_test(cli_test
  SOURCES check_test.cpp command_line_test.cpp launch_test.cpp loader_test.cpp logs_test.cpp session_test.cpp
          signals_test.cpp
  USES clsan_config clsan_test_support nlohmann_json::nlohmann_json util)
target_compile_definitions(cli_test PRIVATE
  CLSAN_COMMAND="$<TARGET_FILE:clsan>" HELPERS="${CMAKE_CURRENT_BINARY_DIR}"
  OPTIONS_PAGE="${PROJECT_SOURCE_DIR}/docs/options.md" TOOL_TREE="${PROJECT_BINARY_DIR}/libexec")

add_executable(announce programs/announce.cpp)
target_link_libraries(announce PRIVATE clsan_config)
add_dependencies(cli_test clsan clsan_compiler_tool announce)

add_executable(run_kernel programs/run_kernel.c)
add_executable(faults released/faults.c)
add_executable(leave_main programs/leave_main.c)
target_link_libraries(leave_main PRIVATE clsan_opencl_headers OpenCL::OpenCL Threads::Threads)
add_library(fake_sycl SHARED programs/fake_sycl.c)
set_target_properties(fake_sycl PROPERTIES OUTPUT_NAME sycl COMPILE_DEFINITIONS IS_RUNTIME C_VISIBILITY_PRESET default)
add_executable(uses_fake_sycl programs/fake_sycl.c)
target_link_libraries(uses_fake_sycl PRIVATE fake_sycl)
foreach(program run_kernel faults fake_sycl)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_compile_options(${program} PRIVATE -g)
  target_link_libraries(${program} PRIVATE OpenCL::OpenCL)
endforeach()

clsan_pytest(Command.Baseline baseline_test.py)
clsan_pytest(Command.Doctor doctor_test.py)
clsan_pytest(Command.Loaders loaders_test.py)
clsan_pytest(Command.ManyProcesses processes_test.py)
clsan_pytest(Command.ReleasedFiles released_test.py)
clsan_pytest(Command.Replay replay_test.py)
clsan_pytest(Command.Report report_test.py)
clsan_pytest(Command.ReportFormats report_formats_test.py)
clsan_pytest(Command.Runtimes runtimes_test.py)
clsan_pytest(Command.Scopes scopes_test.py)
clsan_pytest(Command.StandardError standard_error_test.py)
clsan_pytest(Command.SuppressedPlaces suppressed_places_test.py)

function(fake_loader folder name)
  add_library(loader_${folder} SHARED programs/fake_loader.c)
  set_target_properties(loader_${folder} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_compile_definitions(loader_${folder} PRIVATE ${ARGN})
  add_dependencies(cli_test loader_${folder})
endfunction()

fake_loader(without_layers OpenCL)
fake_loader(with_layers OpenCL WITH_LAYERS)
fake_loader(bundled OpenCL-1a2b3c WITH_LAYERS)

# which_loader(<name> <link item>...) makes a program that finds its loader in one particular way.
function(which_loader name)
  add_executable(which_${name} programs/which_loader.c)
  set_target_properties(which_${name} PROPERTIES SKIP_BUILD_RPATH ON)
  target_link_libraries(which_${name} PRIVATE -Wl,--no-as-needed ${ARGN} ${CMAKE_DL_LIBS})
  add_dependencies(cli_test which_${name})
endfunction()

set(rpath -Wl,--disable-new-dtags,-rpath,${CMAKE_CURRENT_BINARY_DIR})
which_loader(linked loader_without_layers)
which_loader(runpath loader_without_layers -Wl,--enable-new-dtags,-rpath,${CMAKE_CURRENT_BINARY_DIR}/without_layers)
which_loader(rpath loader_without_layers ${rpath}/without_layers)
which_loader(own_rpath loader_with_layers ${rpath}/with_layers)
which_loader(opened)
which_loader(opened_rpath ${rpath}/without_layers)
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  which_loader(asan loader_without_layers ${rpath}/without_layers -fsanitize=address)
endif()

add_library(khronos_like_loader SHARED programs/khronos_like_loader.c)
set_target_properties(khronos_like_loader PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY khronos_like)
target_link_libraries(khronos_like_loader PRIVATE clsan_opencl_headers ${CMAKE_DL_LIBS})

function(fake_driver name gpus)
  add_library(driver_${name} MODULE programs/fake_driver.c)
  target_compile_definitions(driver_${name} PRIVATE NAME="${name}" GPUS=${gpus})
  target_link_libraries(driver_${name} PRIVATE clsan_opencl_headers)
endfunction()

fake_driver(none 0)
fake_driver(one 1)
fake_driver(two 2)

# opencl_program(<name> <source> <link item>...) makes a program with no search path but what the items give it.
function(opencl_program name source)
  add_executable(${name} programs/${source})
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  target_link_libraries(${name} PRIVATE clsan_opencl_headers ${ARGN})
endfunction()

opencl_program(attach_layer attach_layer.c ${CMAKE_DL_LIBS})
opencl_program(close_loader close_loader.c ${CMAKE_DL_LIBS})
opencl_program(list_platforms list_platforms.c khronos_like_loader)
opencl_program(list_platforms_rpath list_platforms.c khronos_like_loader ${rpath}/khronos_like)
opencl_program(list_platforms_runpath list_platforms.c khronos_like_loader
  -Wl,--enable-new-dtags,-rpath,${CMAKE_CURRENT_BINARY_DIR}/khronos_like)

# Two drivers that each bring a version of one library. The old version lacks what the other driver needs.
foreach(age old new)
  add_library(runtime_${age} SHARED programs/fake_runtime.c)
  set_target_properties(runtime_${age} PROPERTIES OUTPUT_NAME runtime LIBRARY_OUTPUT_DIRECTORY runtime_${age})
  fake_driver(${age} 1)
  target_compile_definitions(driver_${age} PRIVATE NEEDS=${age}_feature)
  target_link_libraries(driver_${age} PRIVATE runtime_${age})
endforeach()
target_compile_definitions(runtime_new PRIVATE IS_NEW)
