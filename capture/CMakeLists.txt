add_subdirectory(format)
add_subdirectory(record)
add_subdirectory(replay)
