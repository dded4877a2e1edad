find_package(nlohmann_json REQUIRED)

clsan_module(capture_format USES clsan_driver)
target_link_libraries(clsan_capture_format PRIVATE nlohmann_json::nlohmann_json)
