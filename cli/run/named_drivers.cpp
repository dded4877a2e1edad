#include "cli/run/named_drivers.h"

#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "cli/command_output.h"
#include "cli/doctor/probe.h"
#include "cli/environment.h"
#include "cli/run/layer_list.h"
#include "cli/run/linker.h"
#include "config/loader_swap.h"

namespace clsan::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsualVendors = "/etc/OpenCL/vendors";

bool load_after_the_registered_ones(const std::vector<std::string>& drivers) {
  std::vector<char*> without_layers;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("OPENCL_LAYERS=")) without_layers.push_back(*entry);
  }
  without_layers.push_back(nullptr);
  std::vector<std::string> command{probe_path(), probe::kLoadDrivers};
  command.insert(command.end(), drivers.begin(), drivers.end());
  return output_of(command, without_layers.data(), Errors::dropped).ending.status == 0;
}

void append_registered(std::vector<std::string>& drivers) {
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(vendors_folder(), missing)) {
    std::string driver;
    if (file.extension() == ".icd" && std::getline(std::ifstream(file), driver)) drivers.push_back(driver);
  }
}

// Loaders take a folder's files in the file system's order, which is known only once they all exist.
void write_vendors(const fs::path& folder, const std::vector<std::string>& drivers) {
  fs::create_directory(folder);
  for (std::size_t index = 0; index < drivers.size(); ++index) {
    std::ofstream(folder / (std::to_string(index) + ".icd")).close();
  }
  auto driver = drivers.begin();
  for (const fs::path& file : fs::directory_iterator(folder)) std::ofstream(file) << *driver++ << '\n';
}

void point_loaders_at(const fs::path& folder) {
  const std::string chosen = variable("OCL_ICD_VENDORS");
  // Only ocl-icd reads this variable, and only if the other is not set.
  if (chosen.empty()) return set_variable("OPENCL_VENDOR_PATH", folder);
  // The CUDA toolkit's loader finds no file in a folder whose name lacks the slash.
  set_variable("OCL_ICD_VENDORS", chosen.ends_with('/') ? folder / "" : folder);
}

}  // namespace

fs::path vendors_folder() {
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    if (!variable(name).empty()) return variable(name);
  }
  return kUsualVendors;
}

bool reads_icd_filenames(const fs::path& loader) { return config::binary_holds(loader, kIcdFilenames); }

void register_named_drivers_if_needed(const fs::path& folder) {
  std::vector<std::string> drivers = split_list(variable(kIcdFilenames));
  std::erase_if(drivers, [](const std::string& driver) { return driver.empty() || !can_load(driver); });
  // The loader that is replaced may have ignored a folder in which ocl-icd finds no driver.
  const bool has_own_folder = variable("OCL_ICD_VENDORS").empty() && !variable("OPENCL_VENDOR_PATH").empty();
  if (drivers.empty() && has_own_folder && !load_after_the_registered_ones({})) return point_loaders_at(kUsualVendors);
  if (drivers.empty() || load_after_the_registered_ones(drivers)) return;
  append_registered(drivers);
  write_vendors(folder, drivers);
  point_loaders_at(folder);
}

}  // namespace clsan::cli
