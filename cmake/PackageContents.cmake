# CPack reads this once for each generator. The .deb depends on the system's elfutils instead of holding a copy.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_tree)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_tree}" clsan elfutils /)
endif()
