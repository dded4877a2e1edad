find_package(nlohmann_json REQUIRED)
find_path(CEREAL_INCLUDE_DIR cereal/cereal.hpp REQUIRED)

clsan_module(compiler_protocol)
target_include_directories(clsan_compiler_protocol SYSTEM PRIVATE ${CEREAL_INCLUDE_DIR})
target_link_libraries(clsan_compiler_protocol PRIVATE nlohmann_json::nlohmann_json)
