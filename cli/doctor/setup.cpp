#include "cli/doctor/setup.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/environment.h"
#include "cli/failure.h"
#include "cli/layer_list.h"
#include "cli/linker.h"
#include "cli/loader.h"
#include "compiler/location.h"

namespace clsan::cli::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInstallLoader = "install ocl-icd 2.3 or later (Debian and Ubuntu: ocl-icd-libopencl1)";
constexpr const char* kNvidiaDriver = "libnvidia-opencl.so.1";

bool can_load(const fs::path& library) {
  const auto libraries = libraries_of("/proc/self/exe", library);
  return std::ranges::any_of(libraries, [&](const fs::path& path) { return path.filename() == library.filename(); });
}

fs::path vendors_folder() {
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    if (!variable(name).empty()) return variable(name);
  }
  return "/etc/OpenCL/vendors";
}

}  // namespace

fs::path probe_path() { return install_prefix() / "libexec/clsan/clsan-probe"; }

Verdict examine_installation() {
  const std::string fix = "reinstall clsan, keeping bin/, lib/ and libexec/ together";
  try {
    find_layer();
  } catch (const Failure& failure) {
    return {failure.what(), fix};
  }
  for (const fs::path& tool : {compiler::tool_path(), probe_path()}) {
    if (::access(tool.c_str(), X_OK) != 0) return {"cannot execute " + tool.string(), fix};
  }
  return {"clsan " CLSAN_VERSION " in " + install_prefix().string()};
}

Verdict examine_loader(const fs::path& program, const fs::path& scratch) {
  const fs::path loader = loader_linked_or_opened_by(program);
  if (loader.empty()) return {"libOpenCL.so.1 is not found", kInstallLoader};
  const auto unfit = arrange_loader(program, scratch);
  if (loads_layers(loader)) return {loader.string() + " takes layers"};
  if (unfit) {
    return {loader.string() + " ignores layers, and clsan cannot replace it",
            std::string(kInstallLoader) + ", and name its libOpenCL.so.1 first in LD_PRELOAD"};
  }
  return {.text = loader.string() + " ignores layers, so the clsan command replaces it with " +
                  fs::weakly_canonical(loader_linked_or_opened_by(program)).string(),
          .evidence = {"To use OPENCL_LAYERS without the command, name the latter in LD_PRELOAD."}};
}

std::vector<std::string> unusable_drivers() {
  const fs::path folder = vendors_folder();
  std::vector<std::string> notes;
  bool has_nvidia = false;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".icd") continue;
    std::string library;
    std::getline(std::ifstream(entry.path()), library);
    has_nvidia |= library.find("libnvidia-opencl") != std::string::npos;
    if (fits_linker_list(library) ? can_load(library) : fs::exists(library, missing)) continue;
    notes.push_back(entry.path().string() + " names '" + library +
                    "', which cannot be loaded; reinstall that driver or remove the file");
  }
  // NVIDIA's container runtime mounts the driver without registering it.
  if (!has_nvidia && can_load(kNvidiaDriver)) {
    notes.push_back(std::string("NVIDIA's driver is not registered; write the line ") + kNvidiaDriver + " to " +
                    (folder / "nvidia.icd").string());
  }
  return notes;
}

}  // namespace clsan::cli::doctor
