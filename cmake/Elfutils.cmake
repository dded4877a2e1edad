# Copies of libdw and libelf in lib/clsan, for machines that lack them. They are not linked statically because Debian's
# archives cannot go into a shared library, and because the LGPL lets users replace them.

find_library(LIBELF_LIBRARY elf REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/lib/clsan)
file(MAKE_DIRECTORY ${folder})
file(COPY_FILE ${LIBDW_LIBRARY} ${folder}/libdw.so.1 ONLY_IF_DIFFERENT)
file(COPY_FILE ${LIBELF_LIBRARY} ${folder}/libelf.so.1 ONLY_IF_DIFFERENT)
install(FILES ${folder}/libdw.so.1 ${folder}/libelf.so.1 DESTINATION lib/clsan COMPONENT elfutils EXCLUDE_FROM_ALL)

foreach(target clsan clsan_layer)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/clsan" BUILD_WITH_INSTALL_RPATH ON)
  # DT_RUNPATH would not serve libdw's own need for libelf.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
