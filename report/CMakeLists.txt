# Only the headers of fmt and spdlog are used: the program may have loaded other versions of their libraries.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_path(SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)

clsan_room(report
  SOURCES
    debug_info.cpp
    fmt.cpp
    focus.cpp
    host_structs.cpp
    json.cpp
    kinds.cpp
    ledger.cpp
    log.cpp
    module.cpp
    output.cpp
    python.cpp
    reporter.cpp
    rules.cpp
    stack.cpp
    struct_search.cpp
    suppressions.cpp
    symbolizer.cpp
    text.cpp
  USES clsan_config Threads::Threads)
target_include_directories(clsan_report SYSTEM
  PUBLIC ${FMT_INCLUDE_DIR}
  PRIVATE ${SPDLOG_INCLUDE_DIR} ${LIBDW_INCLUDE_DIR})
target_link_libraries(clsan_report PRIVATE nlohmann_json::nlohmann_json ${LIBDW_LIBRARY})
