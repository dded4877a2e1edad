# Only spdlog's headers are used: the program may have loaded another version of its library.
find_path(SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)

clsan_module(report USES clsan_config)
target_include_directories(clsan_report SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR} ${LIBDW_INCLUDE_DIR})
target_link_libraries(clsan_report PRIVATE clsan_header nlohmann_json::nlohmann_json ${LIBDW_LIBRARY})
