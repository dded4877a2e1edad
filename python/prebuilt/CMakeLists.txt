# scripts/wheel gives this project to scikit-build-core in place of the top one. It compiles nothing, and installs what
# the build tree CLSAN_BUILD has made.
cmake_minimum_required(VERSION 3.25)
project(clsan_prebuilt LANGUAGES NONE)

add_custom_target(clsan_product)
install(SCRIPT ${CLSAN_BUILD}/cmake_install.cmake ALL_COMPONENTS)
include(../../cmake/Wheel.cmake)
