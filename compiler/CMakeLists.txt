find_package(nlohmann_json REQUIRED)

clsan_room(compiler SOURCES analysis.cpp USES clsan_compiler_protocol clsan_report)

# Apart from the room, because clsan-compiler links it and needs neither options nor reports.
add_library(clsan_compiler_protocol STATIC protocol.cpp)
target_include_directories(clsan_compiler_protocol PUBLIC ${PROJECT_BINARY_DIR}/rooms/compiler)
target_link_libraries(clsan_compiler_protocol PRIVATE nlohmann_json::nlohmann_json)
