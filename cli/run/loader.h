#pragma once

#include <filesystem>
#include <optional>

namespace clsan::cli {

/// The ICD loader that the program links or would open by its usual name. Empty if there is none.
std::filesystem::path loader_linked_or_opened_by(const std::filesystem::path& program);

/// Changes the environment so that the program and its children get an ICD loader that loads layers, where they would
/// otherwise get one that ignores them, such as the CUDA toolkit's. Their platforms stay the same; see
/// config/loader_swap.h. It makes its links under `scratch`.
/// Returns the loader that ignores layers if it could not be replaced.
std::optional<std::filesystem::path> arrange_loader(const std::filesystem::path& program,
                                                    const std::filesystem::path& scratch);

}  // namespace clsan::cli
