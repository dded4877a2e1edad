# What a wheel holds beside the package and the installation inside it.

set(python ${CMAKE_CURRENT_LIST_DIR}/../python)
install(FILES ${python}/clsan.pth ${python}/_clsan_imports.py DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT python)
