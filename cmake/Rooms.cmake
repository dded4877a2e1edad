# Settings that all targets share, and the function that declares a room (a top-level source folder).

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

# clsan_room(<name> SOURCES <file>... [USES <target>...]) makes the static library clsan_<name>.
# Its headers are reached as "<name>/x.h" through a folder that holds only this room,
# so including a room that is not linked fails to compile.
function(clsan_room name)
  cmake_parse_arguments(ROOM "" "" "SOURCES;USES" ${ARGN})
  set(root ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  add_library(clsan_${name} STATIC ${ROOM_SOURCES})
  target_include_directories(clsan_${name} PUBLIC ${root})
  target_link_libraries(clsan_${name} PUBLIC ${ROOM_USES})
endfunction()

# clsan_embed(<target> <file>) lets the target's sources `#include "<file>.inc"` to get the file as a string literal.
function(clsan_embed target file)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT embedded/${file}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
