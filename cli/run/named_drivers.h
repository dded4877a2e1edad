#pragma once

#include <filesystem>

/// Drivers in OCL_ICD_FILENAMES, which loaders from Khronos load before all others, and ocl-icd not at all.
namespace clsan::cli {

inline constexpr const char* kIcdFilenames = "OCL_ICD_FILENAMES";

/// Where ocl-icd looks for the .icd files that register drivers.
std::filesystem::path vendors_folder();

bool reads_icd_filenames(const std::filesystem::path& loader);

/// Call it once the loader is swapped. The original loader loads these drivers when the layer starts, which is enough
/// unless the replacement finds no platform, and so starts no layer, or loads a driver whose libraries shut them out.
/// Only then, since any other copy of ocl-icd in the run will see it too, this lists them in a vendors folder that it
/// makes.
void register_named_drivers_if_needed(const std::filesystem::path& folder);

}  // namespace clsan::cli
