# Settings that all targets share, and the function that declares a module (a source folder with its own library).

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)

# The OpenCL headers without the loader: the layer reaches the driver only through its dispatch table.
add_library(clsan_opencl_headers INTERFACE)
target_include_directories(clsan_opencl_headers SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(clsan_opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(clsan_opencl_headers INTERFACE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()

# Only fmt's headers are used: the program may have loaded another version of its library.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
add_library(clsan_library_headers INTERFACE)
target_include_directories(clsan_library_headers SYSTEM INTERFACE ${FMT_INCLUDE_DIR})

file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(clsan_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(clsan_precompiled PRIVATE clsan_library_headers)
target_precompile_headers(clsan_precompiled PRIVATE
  <algorithm> <array> <atomic> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory> <mutex> <optional>
  <set> <span> <sstream> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>)

# clsan_expose(<target> <scope>) lets the target reach the current folder's headers by their path from the top, as in
# "checks/bounds/proof.h", and no other folder's. Including a module that is not linked therefore fails to compile.
function(clsan_expose target scope)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name ${folder})
  set(link ${PROJECT_BINARY_DIR}/modules/${name}/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)
  target_include_directories(${target} ${scope} ${PROJECT_BINARY_DIR}/modules/${name})
endfunction()

# clsan_module(<name> [USES <target>...] [EXCEPT <file>...]) makes the static library clsan_<name> of the .cpp files in
# the current folder and below.
function(clsan_module name)
  cmake_parse_arguments(MODULE "" "" "USES;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${MODULE_EXCEPT})
  add_library(clsan_${name} STATIC ${sources})
  clsan_expose(clsan_${name} PUBLIC)
  target_link_libraries(clsan_${name} PUBLIC ${MODULE_USES})
  clsan_precompile(clsan_${name})
  clsan_batch(clsan_${name})
endfunction()

# clsan_precompile(<target>) shares one precompiled header of the standard library and fmt among the product's targets.
function(clsan_precompile target)
  target_link_libraries(${target} PRIVATE clsan_library_headers)
  target_precompile_headers(${target} REUSE_FROM clsan_precompiled)
endfunction()

# clsan_batch(<target>) compiles the target's files twenty at a time, which halves the time where they share heavy
# headers. A name in an unnamed namespace must then be unique in the target. <target>_files is not built by default: it
# gives each file a command of its own in compile_commands.json, for linters and editors.
function(clsan_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
  get_target_property(sources ${target} SOURCES)
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target}_files PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target}_files PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
endfunction()

# clsan_embed(<target> <file>) lets the target's sources `#include "<file>.inc"` to get the file as a string literal.
function(clsan_embed target file)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT embedded/${file}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
