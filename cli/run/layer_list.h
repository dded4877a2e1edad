#pragma once

#include <filesystem>
#include <string>

namespace clsan::cli {

/// The folder above this executable's bin/.
std::filesystem::path install_prefix();

/// The OpenCL program that belongs to this executable; see doctor/probe.cpp.
std::filesystem::path probe_path();

/// The libclsan.so that belongs to this executable. Throws Failure.
std::filesystem::path find_layer();

/// A value for OPENCL_LAYERS. The layer goes first because ocl-icd hands child processes only the first entry.
std::string layer_list(const std::filesystem::path& layer, const std::string& inherited);

}  // namespace clsan::cli
