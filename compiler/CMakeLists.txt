find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

clsan_room(compiler
  SOURCES analysis.cpp cache.cpp eviction.cpp file.cpp location.cpp process.cpp stored_facts.cpp twin_maker.cpp
  USES clsan_compiler_protocol clsan_report)
target_include_directories(clsan_compiler SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

# Apart from the room, because clsan-compiler links it and needs neither options nor reports.
add_library(clsan_compiler_protocol STATIC common_facts.cpp protocol.cpp)
target_include_directories(clsan_compiler_protocol PUBLIC ${PROJECT_BINARY_DIR}/rooms/compiler)
target_link_libraries(clsan_compiler_protocol PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(tool)
