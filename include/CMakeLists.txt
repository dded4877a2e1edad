add_library(clsan_header INTERFACE)
add_library(clsan::header ALIAS clsan_header)
target_include_directories(clsan_header INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
set_target_properties(clsan_header PROPERTIES EXPORT_NAME header)
install(TARGETS clsan_header EXPORT clsan)
install(FILES clsan.h DESTINATION include)
