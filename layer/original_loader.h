#pragma once

#include <filesystem>

namespace clsan::layer {

/// If the clsan command put this loader in the place of one that ignores layers, the file of that one; otherwise empty.
/// It takes the loader's path as the dynamic linker found it. See config/loader_swap.h.
std::filesystem::path original_loader(const std::filesystem::path& loader);

/// Whether the program, or a library that it has loaded, is linked to libOpenCL.so.1.
bool is_linked_to_common_loader();

}  // namespace clsan::layer
