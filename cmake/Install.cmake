# What is installed beside the programs. The folders are fixed, because each part finds the others relative to itself.

include(CMakePackageConfigHelpers)

set(version_file ${PROJECT_BINARY_DIR}/clsanConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
install(EXPORT clsan NAMESPACE clsan:: FILE clsanTargets.cmake DESTINATION lib/cmake/clsan)
install(FILES cmake/clsanConfig.cmake cmake/AddTest.cmake ${version_file} DESTINATION lib/cmake/clsan)

set(man_page ${PROJECT_BINARY_DIR}/clsan.1)
add_custom_command(OUTPUT ${man_page}
  COMMAND ${CMAKE_COMMAND} -E env --unset=CLSAN_OPTIONS $<TARGET_FILE:clsan> --help-man > ${man_page}
  DEPENDS clsan VERBATIM)

# Everything that `cmake --install` copies.
add_custom_target(clsan_product ALL DEPENDS ${man_page})
add_dependencies(clsan_product clsan clsan_layer clsan_compiler_tool)
install(FILES ${man_page} DESTINATION share/man/man1)

set(documents share/doc/clsan)
install(FILES LICENSE NOTICE README.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
install(FILES NOTICE DESTINATION ${documents} RENAME copyright)

# The terms of what NOTICE lists, as the distribution states them for the versions that were linked.
foreach(package libcereal-dev libclang-19-dev libcli11-dev libdw-dev libfmt-dev libpugixml-dev libspdlog-dev
                libxxhash-dev libzstd-dev nlohmann-json3-dev opencl-clhpp-headers zlib1g-dev libstdc++6
                libbz2-1.0 liblzma5)
  file(REAL_PATH /usr/share/doc/${package}/copyright terms)
  install(FILES ${terms} DESTINATION ${documents}/third-party RENAME ${package} OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-3
  DESTINATION ${documents}/third-party OPTIONAL)
